//! The layer between a scripted program and a scripted runtime.
#![cfg(unix)]

mod runtime;

use std::ptr::null;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use steadyframe_layer::{FOLDER_VARIABLE, Frame, Message, STEADY_VARIABLE};

use crate::runtime::{CONVERTS, ENDED_FOR, OFFSET, PERIOD, Program, set_variable};

/// The folder that the layer writes to. The environment is the process's, so the tests take turns.
struct Folder {
    folder: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Folder {
    fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = tempfile::tempdir().expect("a temporary folder");
        set_variable(FOLDER_VARIABLE, folder.path());
        set_variable(STEADY_VARIABLE, "1");
        CONVERTS.store(true, Relaxed);
        Self { folder, _turn }
    }

    /// Each session's messages, oldest first.
    fn sessions(&self) -> Vec<Vec<Message>> {
        let mut paths: Vec<_> =
            self.folder.path().read_dir().expect("it exists").flatten().map(|it| it.path()).collect();
        paths.sort();
        let parse = |text: String| text.lines().map(|line| serde_json::from_str(line).expect("a message")).collect();
        paths.iter().map(|path| parse(std::fs::read_to_string(path).expect("it is text"))).collect()
    }
}

fn frames(messages: &[Message]) -> Vec<Frame> {
    messages
        .iter()
        .filter_map(|message| if let Message::Frame(frame) = message { Some(*frame) } else { None })
        .collect()
}

#[test]
fn two_threads_with_two_frames_in_flight_leave_every_frame_though_nothing_is_destroyed() {
    let folder = Folder::new();
    let program = Program::start(true, null());
    let (to_render, from_update) = mpsc::sync_channel(0);
    std::thread::scope(|scope| {
        let program = &program;
        scope.spawn(move || (0..50).for_each(|_| to_render.send(program.wait()).unwrap()));
        for predicted in from_update {
            program.begin();
            program.draw(predicted, predicted - PERIOD);
            program.end(predicted);
            assert_eq!(ENDED_FOR.load(Relaxed), predicted);
        }
    });
    let frames = frames(&folder.sessions()[0]);
    assert!(frames.iter().map(|frame| frame.number).eq(1..=50));
    assert_eq!(frames[49].predicted, ENDED_FOR.load(Relaxed) - OFFSET);
    for frame in frames {
        assert_eq!([frame.display_time, frame.head], [Some(frame.predicted); 2]);
        assert_eq!(frame.hands, Some(frame.predicted - PERIOD));
    }
}

#[test]
fn a_refused_frame_gives_the_runtimes_error_and_is_discarded_by_the_next() {
    let folder = Folder::new();
    let program = Program::start(true, null());
    program.wait();
    program.begin();
    assert_eq!(program.end(i64::MIN), openxr_sys::Result::ERROR_TIME_INVALID);
    program.frame();
    program.destroy();
    let messages = &folder.sessions()[0];
    assert_eq!(frames(messages).iter().map(|frame| frame.end.is_some()).collect::<Vec<_>>(), [false, true]);
    assert_eq!(messages.last(), Some(&Message::Closed));
}

#[test]
fn each_instance_is_recorded_and_one_whose_runtime_lacks_the_clock_says_so() {
    let folder = Folder::new();
    let first = Program::start(true, null());
    CONVERTS.store(false, Relaxed);
    let second = Program::start(true, null());
    [&first, &second, &first].into_iter().for_each(Program::frame);
    first.destroy();
    (0..2).for_each(|_| second.frame());
    let has_one_clock = |messages: &[Message]| matches!(&messages[0], Message::Opened(info) if info.has_one_clock);
    let seen: Vec<_> = folder.sessions().iter().map(|it| (has_one_clock(it), frames(it).len())).collect();
    assert_eq!(seen, [(true, 2), (false, 3)]);
}

#[test]
fn the_program_goes_on_when_the_folder_is_gone() {
    let folder = Folder::new();
    set_variable(FOLDER_VARIABLE, folder.folder.path().join("gone"));
    let program = Program::start(true, null());
    program.frame();
    program.destroy();
    assert!(folder.sessions().is_empty());
}
