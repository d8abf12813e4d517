//! Starts each pulse at its instant, from a thread of its own.
//!
//! OpenXR vibrates as soon as it is asked, which would be one to three refreshes before the frame is shown. At that later
//! instant the loop's thread is usually blocked in `xrWaitFrame`.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use steadyframe_core::{Instant, Pulse, Side, system_clock};

enum Message {
    Play(Instant, Side, Pulse),
    Cancel,
}

/// Dropping it forgets the pulses that have not started, and ends the thread.
pub struct PulseTimer(Option<(Sender<Message>, JoinHandle<()>)>);

impl PulseTimer {
    pub fn start(play: impl FnMut(Side, Pulse) + Send + 'static) -> std::io::Result<Self> {
        let (sender, messages) = mpsc::channel();
        let thread = std::thread::Builder::new().name("haptics".into()).spawn(move || run(&messages, play))?;
        Ok(Self(Some((sender, thread))))
    }

    pub fn schedule(&self, side: Side, pulse: Pulse, at: Instant) {
        self.send(Message::Play(at, side, pulse));
    }

    /// Forgets the pulses that have not started.
    pub fn cancel(&self) {
        self.send(Message::Cancel);
    }

    fn send(&self, message: Message) {
        if let Some((sender, _)) = &self.0 {
            sender.send(message).ok();
        }
    }
}

impl Drop for PulseTimer {
    fn drop(&mut self) {
        // The thread holds the session, which has to be gone before the next one opens.
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

fn run(messages: &Receiver<Message>, mut play: impl FnMut(Side, Pulse)) {
    let mut waiting = VecDeque::<(Instant, Side, Pulse)>::new();
    loop {
        let wait = waiting.front().map_or(Duration::MAX, |(at, ..)| (*at - system_clock::now()).to_duration());
        match messages.recv_timeout(wait) {
            Ok(Message::Play(at, side, pulse)) => {
                waiting.insert(waiting.partition_point(|(other, ..)| *other <= at), (at, side, pulse));
            }
            Ok(Message::Cancel) => waiting.clear(),
            Err(RecvTimeoutError::Timeout) => {
                while let Some((_, side, pulse)) = waiting.pop_front_if(|(at, ..)| *at <= system_clock::now()) {
                    play(side, pulse);
                }
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use steadyframe_core::Span;

    use super::*;

    #[test]
    fn a_pulse_never_starts_early_and_a_cancelled_one_never_starts() {
        let (sender, played) = mpsc::channel();
        let timer = PulseTimer::start(move |side, _| sender.send((side, system_clock::now())).unwrap()).unwrap();
        let (pulse, now) = (Pulse { amplitude: 1.0, duration: Span::ZERO }, system_clock::now());
        timer.schedule(Side::Left, pulse, now + Span::from_secs(3600));
        timer.schedule(Side::Right, pulse, now + Span::from_millis(30));
        let (side, started) = played.recv().unwrap();
        assert!(side == Side::Right && started >= now + Span::from_millis(30));

        // The messages are all there before the loop starts, so no stall of this thread can let the first one play.
        let (sender, messages) = mpsc::channel();
        for message in [Message::Play(now, Side::Left, pulse), Message::Cancel, Message::Play(now, Side::Right, pulse)]
        {
            sender.send(message).unwrap();
        }
        let (mut sides, mut sender) = (Vec::new(), Some(sender));
        run(&messages, |side, _| (sides.push(side), sender = None).0);
        assert_eq!(sides, [Side::Right]);
    }
}
