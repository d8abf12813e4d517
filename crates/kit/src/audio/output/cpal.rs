//! Output through cpal: WASAPI, Core Audio or AAudio. This is type-checked, and has not been run.

use std::sync::mpsc;
use std::time::Duration;

use cpal::ErrorKind;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use steadyframe_engine::core::{Span, system_clock};

use super::Source;

/// How soon the device is closed once the app has ended.
const CLOSE_POLL: Duration = Duration::from_millis(100);

/// Plays on the default device until the source is gone or the device fails.
pub(super) fn play(source: &Source) -> Result<(), String> {
    let text = |error: cpal::Error| error.to_string();
    let device = cpal::default_host().default_output_device().ok_or("the system names no default output")?;
    let config = device.default_output_config().map_err(text)?.config();
    let (channels, rate, mixed) = (config.channels.max(1), config.sample_rate, source.clone());
    let fill = move |out: &mut [f32], info: &cpal::OutputCallbackInfo| {
        let latency = info.timestamp().playback.saturating_duration_since(info.timestamp().callback);
        mixed.mix(out, channels, rate, system_clock::now() + Span::from(latency));
    };
    let (report, failures) = mpsc::channel();
    let hear = move |error: cpal::Error| {
        // The stream goes on after these.
        if !matches!(error.kind(), ErrorKind::DeviceChanged | ErrorKind::Xrun | ErrorKind::RealtimeDenied) {
            report.send(error).ok();
        }
    };
    let stream = device.build_output_stream(config, fill, hear, None).map_err(text)?;
    stream.play().map_err(text)?;
    while source.is_wanted() {
        match failures.recv_timeout(CLOSE_POLL) {
            Ok(error) => return Err(text(error)),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => return Err("the stream has ended".into()),
        }
    }
    Ok(())
}
