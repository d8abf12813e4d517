//! What a program that is started from a terminal is expected to do.

use std::time::{Duration, Instant};

use steadyframe_core::Stop;

/// 128 and the number of SIGINT, as a shell reports it.
const INTERRUPTED: i32 = 130;
/// A second Ctrl-C kills the program, unless it comes sooner than this: `timeout` sends each signal twice.
const ECHO: Duration = Duration::from_millis(500);

/// Gives Ctrl-C back its usual meaning when the run is over.
pub struct Terminal(Stop);

impl Terminal {
    /// A subscriber, or a `ctrlc` handler, that the program has set stays in place.
    pub fn attach(stop: Stop) -> Self {
        drop(tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).try_init());
        let (is_over, mut first) = (Stop::default(), None);
        let guard = Self(is_over.clone());
        drop(ctrlc::set_handler(move || {
            let is_repeat = first.map(|first: Instant| first.elapsed() > ECHO);
            if is_repeat.unwrap_or(is_over.is_requested()) {
                std::process::exit(INTERRUPTED);
            }
            first.get_or_insert_with(Instant::now);
            stop.request();
        }));
        guard
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.0.request();
    }
}
