//! The host under the real loop, against a scripted runtime.

mod extensions;
mod frames;
mod hands;
mod lifecycle;
mod script;

use std::collections::VecDeque;

use steadyframe_core::{Event, Frame, FrameLoop, FrameTime, GpuReport, Host, HostError, Span, Step, stage};

use self::script::{ScriptedHost, Stage};

/// No test takes this many steps, so a loop that does is spinning.
const MAX_STEPS: usize = 10_000;

type Taken<'a> = Frame<'a, ScriptedHost, stage::Taken>;

/// An app that draws every frame and keeps what it heard.
struct App {
    frames: FrameLoop<ScriptedHost>,
    stage: Stage,
    events: Vec<Event>,
    drawn: Vec<FrameTime>,
    has_exited: bool,
}

fn draw(frame: Taken<'_>) -> Option<()> {
    frame.updated()?.encoded().latch()?.submitted();
    Some(())
}

impl App {
    fn on(stage: Stage) -> Self {
        Self { frames: FrameLoop::new(stage.host()), stage, events: vec![], drawn: vec![], has_exited: false }
    }

    /// One that has drawn three frames, and heard nothing since.
    fn running() -> Self {
        let mut app = Self::on(Stage::new());
        app.draw(3);
        app.events.clear();
        app
    }

    /// Steps until `done`, and hands the frames to `handle`, which says whether it drew.
    fn run(
        &mut self,
        mut handle: impl FnMut(Taken<'_>) -> Option<()>,
        done: impl Fn(&Self) -> bool,
    ) -> Result<(), HostError> {
        for _ in 0..MAX_STEPS {
            if done(self) {
                return Ok(());
            }
            match self.frames.step()? {
                Step::Frame(frame) => {
                    let time = frame.time();
                    self.drawn.extend(handle(frame).map(|()| time));
                }
                Step::Wait(wait) => wait.sleep(),
                Step::Event(event) => self.events.push(event),
                Step::Exit => self.has_exited = true,
            }
        }
        panic!("the loop spins");
    }

    fn draw(&mut self, count: usize) {
        let goal = self.drawn.len() + count;
        self.run(draw, |app| app.drawn.len() == goal).unwrap();
    }

    /// Hands the next frame to `handle`.
    fn one(&mut self, handle: impl FnOnce(Taken<'_>)) {
        let handle = std::cell::RefCell::new(Some(handle));
        let once = |frame: Taken<'_>| {
            handle.take()?(frame);
            None
        };
        self.run(once, |_| handle.borrow().is_none()).unwrap();
    }

    /// Draws for so long, on a GPU that takes `cost` over each frame and reports it once it has.
    fn draw_at_cost(&mut self, cost: Span, span: Span) {
        let (until, mut reports) = (self.frames.host().now() + span, VecDeque::<GpuReport>::new());
        while self.frames.host().now() < until {
            let now = self.frames.host().now();
            while let Some(report) = reports.pop_front_if(|report| report.end <= now) {
                self.frames.report_gpu(report);
            }
            match self.frames.step().unwrap() {
                Step::Frame(frame) => {
                    let frame = frame.updated().unwrap().encoded().latch().unwrap();
                    let start = reports.back().map_or(now, |last| last.end).max(frame.host().now());
                    reports.push_back(GpuReport {
                        frame: frame.time().index,
                        start,
                        end: start + cost,
                        ..Default::default()
                    });
                    frame.submitted();
                }
                Step::Wait(wait) => wait.sleep(),
                Step::Event(_) | Step::Exit => {}
            }
        }
    }

    fn pass(&mut self, span: Span) {
        let end = self.frames.host().now() + span;
        self.run(draw, |app| app.frames.host().now() >= end).unwrap();
    }

    /// Drops the host, and checks that the ledger balances and that no rule was broken.
    #[track_caller]
    fn finish(self) {
        assert!(self.frames.ledger().balances(), "{}", self.frames.ledger());
        drop(self.frames);
        assert_eq!(self.stage.script().breaches, [""; 0]);
    }
}
