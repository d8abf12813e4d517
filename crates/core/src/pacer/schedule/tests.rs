//! Each schedule alone, on a display of 100 Hz. All numbers are milliseconds.

use super::*;
use crate::{ClockInput, FrameClock, ShownTimes, WakeUp};

fn ms(millis: f64) -> Span {
    Span::from_millis_f64(millis)
}

fn at(millis: f64) -> Instant {
    Instant::ZERO + ms(1000.0 + millis)
}

/// A cost that is within `room` of `expected`, either way.
fn cost(expected: f64, room: f64) -> Cost {
    let (expected, room) = (ms(expected), ms(room));
    Cost {
        expected,
        usual: expected,
        deviation: room / 3,
        needed: room,
        often_needed: room,
        wanted: room,
        shortfall: room,
    }
}

struct Rig {
    schedule: Schedule,
    context: Context,
    clock: FrameClock,
    frame: u64,
    /// How long the host blocks before it gives a frame.
    waits: Span,
}

impl Rig {
    fn new(schedule: Schedule, cpu: Cost, gpu: Cost) -> Self {
        let forecast = Forecast {
            before_latch: cpu,
            after_latch: gpu,
            gpu: gpu.expected,
            handover: Span::ZERO,
            is_measured: true,
        };
        let context = Context {
            now: at(0.0),
            asked: at(0.0),
            period: ms(10.0),
            slot: ms(10.0),
            forecast,
            gpu_free: Instant::ZERO,
            is_cautious: false,
            is_unmeasured: false,
            is_on_trial: false,
            can_land: true,
            settings: PacerSettings::default(),
            last: None,
        };
        Self { schedule, context, clock: FrameClock::default(), frame: 0, waits: ms(1.0) }
    }

    /// Places a frame, and gives its posed time, latch and present, counted from the take.
    fn place(&mut self, taken: f64, lead: f64, deadline: Option<f64>) -> (f64, Option<f64>, Option<f64>) {
        let (now, predicted) = (at(taken), at(taken + lead));
        let offer = Offer {
            deadline: deadline.map(|after| now + ms(after)),
            display_period: Some(ms(10.0)),
            ..Offer::at(predicted)
        };
        let reading =
            self.clock.observe(&ClockInput { display_period: offer.display_period, ..ClockInput::at(predicted) });
        self.frame += 1;
        (self.context.now, self.context.asked) = (now, now - self.waits);
        let placement = self.schedule.place(&self.context, &Situation { frame: self.frame, now, offer, reading });
        self.context.last = Some(Planned { frame: self.frame, taken: now, predicted, placement });
        let since = |instant: Instant| ((instant - now).as_millis_f64() * 10.0).round() / 10.0;
        (since(placement.posed), placement.latch_at.map(since), placement.present_at.map(since))
    }

    /// The same for the last of 300 frames that each take `length`, with a wake-up `lead` before each refresh.
    fn settle(&mut self, lead: f64, length: f64) -> (f64, Option<f64>, Option<f64>) {
        let mut placed = (0.0, None, None);
        for frame in 0..300 {
            let taken = 10.0 * f64::from(frame);
            if self.context.last.is_some_and(|last| self.schedule.next_take(&self.context, &last) > at(taken + 1.0)) {
                continue;
            }
            placed = self.place(taken, lead, None);
            let record = FrameRecord { taken: at(taken), end: Some(at(taken + length)), ..FrameRecord::default() };
            self.schedule.finished(&record, &Flight { due: at(taken + lead), ..Flight::default() }, ms(10.0));
        }
        placed
    }
}

fn deadline(cpu: Cost, gpu: Cost) -> Rig {
    Rig::new(Schedule::Deadline(DeadlineSchedule::default()), cpu, gpu)
}

#[test]
fn a_frame_that_fits_its_deadline_is_latched_just_in_time() {
    assert_eq!(deadline(cost(2.0, 0.0), cost(6.0, 1.0)).place(0.0, 30.0, Some(15.0)), (30.0, Some(8.0), None));
}

#[test]
fn a_frame_that_does_not_fit_lands_later_and_aims_close_to_that_deadline() {
    assert_eq!(deadline(cost(7.0, 0.0), cost(9.0, 1.0)).place(0.0, 30.0, Some(15.0)), (40.0, Some(15.0), None));
}

#[test]
fn a_landed_frame_with_wide_noise_has_its_present_held_if_the_thread_has_time() {
    let mut rig = deadline(cost(2.0, 0.0), cost(14.0, 4.0));
    rig.context.slot = ms(20.0);
    assert_eq!(rig.place(0.0, 30.0, Some(15.0)), (40.0, Some(7.0), Some(24.0)));
}

#[test]
fn noise_that_is_wider_than_the_window_limits_the_gpus_time() {
    let limit = |room| {
        let mut rig = deadline(cost(4.0, 0.0), cost(9.0, room));
        rig.place(0.0, 30.0, Some(15.0));
        rig.schedule.gpu_time_limit(&rig.context).unwrap()
    };
    assert!(limit(1.0) > ms(9.0));
    assert_eq!(limit(3.0), ms(8.0));
}

#[test]
fn a_swapchains_queue_gives_room_beyond_a_period() {
    let host = HostTraits { shown: ShownTimes::Reported, ..HostTraits::named("window") };
    let mut rig = Rig::new(Schedule::new(&host), cost(1.0, 0.0), cost(4.0, 12.0));
    // The first frame is held, to start the queue. Those behind it have their whole margin.
    assert_eq!(rig.place(0.0, 10.0, None), (30.0, None, Some(25.0)));
    assert_eq!(rig.place(10.0, 10.0, None), (30.0, Some(6.6), None));
}

#[test]
fn an_adaptive_runtime_gets_no_wait_a_later_latch_a_held_present_or_a_landing_as_the_noise_grows() {
    // The runtime's compositor takes 7 ms, and its margin is 2 ms.
    let runtime = RuntimeTraits { wake_up: WakeUp::Adaptive { margin: Some(ms(2.0)) }, ..RuntimeTraits::MONADO };
    let settled =
        |cpu, gpu, length: f64| Rig::new(Schedule::for_runtime(runtime), cpu, gpu).settle(length + 9.0, length);
    assert_eq!(settled(cost(2.0, 0.5), cost(3.0, 0.5), 5.0), (14.0, None, None));
    assert_eq!(settled(cost(3.0, 4.0), cost(3.0, 0.0), 8.0), (17.0, Some(5.0), None));
    assert_eq!(settled(cost(2.0, 0.0), cost(3.0, 4.0), 7.0), (16.0, Some(2.0), Some(7.0)));
    assert_eq!(settled(cost(3.0, 0.0), cost(7.0, 4.0), 10.0), (29.0, None, None));
}

#[test]
fn a_runtime_that_may_not_hold_a_frame_gets_fewer_pixels_and_no_landing() {
    let mut rig = Rig::new(Schedule::for_runtime(RuntimeTraits::STANDALONE), cost(3.0, 0.0), cost(7.0, 4.0));
    assert_eq!(rig.settle(19.0, 10.0).0, 19.0);
    assert!(rig.schedule.gpu_time_limit(&rig.context) < Some(ms(5.0)));
}

#[test]
fn a_fixed_wake_up_leaves_one_period_and_a_longer_frame_is_latched_for_the_next() {
    let settled =
        |gpu| Rig::new(Schedule::for_runtime(RuntimeTraits::FIXED_WAKE), cost(3.0, 0.0), gpu).settle(25.0, 10.0);
    assert_eq!(settled(cost(4.0, 1.0)), (25.0, Some(5.0), None));
    assert_eq!(settled(cost(8.0, 1.0)), (35.0, Some(11.0), None));
}

#[test]
fn variable_refresh_holds_a_noisy_frame_until_its_posed_time() {
    let place =
        |gpu| Rig::new(Schedule::Variable(VariableSchedule::default()), cost(2.0, 0.0), gpu).place(0.0, 10.0, None);
    assert_eq!(place(cost(14.0, 3.0)), (19.0, Some(2.0), Some(19.0)));
    assert_eq!(place(cost(14.0, 0.2)), (16.0, Some(2.0), None));
}

#[test]
fn a_skip_after_a_wait_shortens_the_waits_and_a_skip_after_a_stall_does_not() {
    let latch_after_skip = |busy_for: f64| {
        let mut rig = Rig::new(Schedule::for_runtime(RuntimeTraits::STANDALONE), cost(5.0, 7.0), cost(3.0, 0.0));
        let before = rig.settle(21.0, 12.0).1;
        rig.waits = ms(20.0 - busy_for);
        (before, rig.place(3010.0, 21.0, None).1)
    };
    assert_eq!(latch_after_skip(10.0), (Some(9.6), Some(8.9)));
    assert_eq!(latch_after_skip(15.0), (Some(9.6), Some(9.6)));
}
