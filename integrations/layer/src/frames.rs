//! Pairs a session's calls into frames. A pipelined program waits for one frame while it renders the one before, so
//! waits queue until their `xrBeginFrame`. It reads no clock.

use std::collections::VecDeque;

use crate::Frame;

/// The distinct instants that are remembered for the head, and for the hands. Two frames in flight name a few each.
const REMEMBERED: usize = 32;

/// What a program locates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Head,
    Hands,
}

#[derive(Clone, Copy)]
struct Located {
    called: i64,
    instant: i64,
}

#[derive(Default)]
pub struct Frames {
    count: u64,
    /// The last frame was visible, and the session has run since.
    is_running: bool,
    waited: VecDeque<Frame>,
    begun: Option<Frame>,
    located: [VecDeque<Located>; 2],
}

impl Frames {
    /// Numbers a frame whose wait has returned.
    pub fn woke(&mut self, frame: Frame) -> Frame {
        self.count += 1;
        let was_running = std::mem::replace(&mut self.is_running, frame.is_visible);
        let frame = Frame { number: self.count, resumed: !(was_running && frame.is_visible), ..frame };
        self.waited.push_back(frame);
        frame
    }

    /// Begins the oldest frame that waits. Gives the one that this discards, if any.
    pub fn begin(&mut self) -> Option<Frame> {
        std::mem::replace(&mut self.begun, self.waited.pop_front())
    }

    pub fn begun(&mut self) -> Option<&mut Frame> {
        self.begun.as_mut()
    }

    pub fn locate(&mut self, part: Part, called: i64, instant: i64) {
        let calls = &mut self.located[part as usize];
        calls.retain(|known| known.instant != instant);
        if calls.len() == REMEMBERED {
            calls.pop_front();
        }
        calls.push_back(Located { called, instant });
    }

    /// Notes the call of `xrEndFrame`.
    pub fn submit(&mut self, called: i64, display_time: i64, is_drawn: bool) -> Option<&mut Frame> {
        let frame = self.begun.as_mut()?;
        // A call does not say which frame it is for, and a program may also locate for its physics or its next frame.
        let [head, hands] = self.located.each_ref().map(|calls| {
            let since_wake_up = calls.iter().rev().filter(|call| call.called >= frame.taken);
            since_wake_up.min_by_key(|call| call.instant.abs_diff(display_time))
        });
        (frame.latch, frame.head) = head.map(|call| (call.called, call.instant)).unzip();
        frame.hands = hands.map(|call| call.instant);
        (frame.submit, frame.display_time, frame.is_drawn) = (Some(called), Some(display_time), is_drawn);
        Some(frame)
    }

    pub fn end(&mut self, returned: i64) -> Option<Frame> {
        self.begun.take().map(|frame| Frame { end: Some(returned), ..frame })
    }

    /// The session has stopped running. Gives the frames that were never ended.
    pub fn stop(&mut self) -> Vec<Frame> {
        self.is_running = false;
        self.begun.take().into_iter().chain(self.waited.drain(..)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wake(frames: &mut Frames, taken: i64, is_visible: bool) -> Frame {
        frames.woke(Frame { taken, predicted: taken + 30, is_visible, ..Frame::default() })
    }

    fn finish(frames: &mut Frames, now: i64, display_time: i64) -> Option<Frame> {
        frames.submit(now, display_time, true);
        frames.end(now)
    }

    #[test]
    fn two_frames_in_flight_keep_their_own_poses() {
        let mut frames = Frames::default();
        wake(&mut frames, 0, true);
        frames.begin();
        frames.locate(Part::Head, 1, 30);
        wake(&mut frames, 10, true);
        frames.locate(Part::Head, 11, 40);
        frames.locate(Part::Hands, 12, 12);
        let first = finish(&mut frames, 15, 30).unwrap();
        assert_eq!(frames.begin(), None);
        let second = finish(&mut frames, 25, 40).unwrap();
        assert_eq!((first.number, first.latch, first.head), (1, Some(1), Some(30)));
        assert_eq!((second.number, second.latch, second.head, second.hands), (2, Some(11), Some(40), Some(12)));
    }

    #[test]
    fn a_second_begin_discards_a_frame_and_a_stop_gives_the_rest() {
        let mut frames = Frames::default();
        wake(&mut frames, 0, true);
        frames.begin();
        wake(&mut frames, 10, true);
        assert_eq!(frames.begin().map(|frame| (frame.number, frame.end)), Some((1, None)));
        wake(&mut frames, 20, true);
        assert_eq!(frames.stop().iter().map(|frame| frame.number).collect::<Vec<_>>(), [2, 3]);
        assert_eq!(finish(&mut frames, 30, 50), None);
        assert!(wake(&mut frames, 40, true).resumed);
    }

    #[test]
    fn a_pause_covers_the_hidden_frames_and_the_first_after_them() {
        let mut frames = Frames::default();
        let resumed = [true, true, false, true, true].map(|is_visible| wake(&mut frames, 0, is_visible).resumed);
        assert_eq!(resumed, [true, false, true, true, false]);
    }
}
