//! Installs and starts the app through adb.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::output_of;

/// The serial number of the headset that now runs the app, or `None` if none is attached.
pub fn start(adb: Option<&Path>, apk: &Path, id: &str) -> Result<Option<String>> {
    let Some(adb) = adb else {
        tracing::info!(r#"the app is not installed, since adb is missing: run sdkmanager "platform-tools""#);
        return Ok(None);
    };
    let listed = output_of(Command::new(adb).arg("devices"))?;
    let chosen = std::env::var("ANDROID_SERIAL").ok();
    let devices = listed.lines().filter_map(|line| line.trim_end().split_once('\t'));
    let devices: Vec<_> = devices.filter(|(serial, _)| chosen.as_ref().is_none_or(|chosen| chosen == serial)).collect();
    let serial = match devices[..] {
        [] => {
            tracing::info!("the app is not installed, since no headset in developer mode is attached");
            return Ok(None);
        }
        [(serial, "device")] => serial,
        [(serial, state)] => {
            bail!("{} is written, but {serial} is {state}: put the headset on and allow USB debugging", apk.display())
        }
        _ => bail!("{} is written, but several devices are attached: name one in ANDROID_SERIAL", apk.display()),
    };
    // `-g` grants the manifest's permissions, so that a first run has hands and eye tracking.
    output_of(Command::new(adb).args(["-s", serial, "install", "-r", "-g"]).arg(apk))
        .with_context(|| format!("cannot install the app. If it is there with another key, run: adb uninstall {id}"))?;
    let activity = format!("{id}/android.app.NativeActivity");
    output_of(Command::new(adb).args(["-s", serial, "shell", "am", "start", "-S", "-n", &activity]))?;
    Ok(Some(serial.into()))
}
