//! Closures as extensions.

use hecs::Query;
use steadyframe_core::{Event, FrameRecord, FrameTime, JobError, JobHandle};

use crate::{App, Extension, FixedTime, LateInput, Result, Subscription};

/// Declares an extension that passes one of its methods on to a closure.
macro_rules! closure_extension {
    ($name:ident, $method:ident $(, $argument:ident: $type:ty)?) => {
        struct $name<F>(F);

        impl<F: FnMut(&mut App $(, $type)?) -> Result + 'static> Extension for $name<F> {
            fn $method(&mut self, app: &mut App $(, $argument: $type)?) -> Result {
                (self.0)(app $(, $argument)?)
            }
        }
    };
}

closure_extension!(OnStart, start);
closure_extension!(OnPrepare, prepare, time: FrameTime);
closure_extension!(OnFixedStep, fixed_step, step: FixedTime);
closure_extension!(OnUpdate, update, time: FrameTime);
closure_extension!(OnFocus, focus, has_focus: bool);
closure_extension!(OnEvent, event, event: Event);
closure_extension!(OnRecord, record, record: &FrameRecord);
closure_extension!(OnFinish, finish);

struct OnLate<F>(F);

impl<F: FnMut(&mut LateInput<'_>) + 'static> Extension for OnLate<F> {
    fn late(&mut self, late: &mut LateInput<'_>) {
        (self.0)(late);
    }
}

/// Callbacks. Each is the method of [`Extension`] that has its name.
impl App {
    /// Calls `update` in each frame, with the instant at which that frame will be shown.
    pub fn on_update(&mut self, update: impl FnMut(&mut App, FrameTime) -> Result + 'static) -> Subscription {
        self.add_extension(OnUpdate(update))
    }

    /// Like [`on_update`](Self::on_update), with only the seconds from the last frame's showing to this one's.
    pub fn on_delta(&mut self, mut update: impl FnMut(&mut App, f32) -> Result + 'static) -> Subscription {
        self.on_update(move |app, time| update(app, time.delta.as_secs_f32()))
    }

    /// Calls `system` in each frame for every entity that has the components in `Q`.
    ///
    /// ```
    /// # use steadyframe_engine::prelude::*;
    /// struct Velocity(Vec3);
    ///
    /// App::new("Drift").add_system::<(&mut Transform, &Velocity)>(|(transform, velocity), time| {
    ///     transform.translation += velocity.0 * time.delta.as_secs_f32();
    /// });
    /// ```
    pub fn add_system<Q: Query>(&mut self, mut system: impl FnMut(Q::Item<'_>, FrameTime) + 'static) -> Subscription {
        self.on_update(move |app, time| {
            app.scene.query_mut::<Q>().into_iter().for_each(|item| system(item, time));
            Ok(())
        })
    }

    /// Calls `step` at the rate of [`fixed_step`](Self::fixed_step). Make what it moves
    /// [`Interpolated`](crate::Interpolated).
    pub fn on_fixed_step(&mut self, step: impl FnMut(&mut App, FixedTime) -> Result + 'static) -> Subscription {
        self.add_extension(OnFixedStep(step))
    }

    /// Calls `hook` after the wait, as the head is latched, so that what follows a hand is as fresh as the head. Keep it
    /// short: the GPU waits for it.
    pub fn on_late_input(&mut self, hook: impl FnMut(&mut LateInput<'_>) + 'static) -> Subscription {
        self.add_extension(OnLate(hook))
    }

    /// Calls `hear` with `false` when the system's menu takes the input, and with `true` when it gives it back.
    pub fn on_focus(&mut self, hear: impl FnMut(&mut App, bool) -> Result + 'static) -> Subscription {
        self.add_extension(OnFocus(hear))
    }

    /// Calls `hear` once for each change of the lifecycle, the origin or the refresh rate.
    pub fn on_event(&mut self, hear: impl FnMut(&mut App, Event) -> Result + 'static) -> Subscription {
        self.add_extension(OnEvent(hear))
    }

    /// Calls `read` with each frame's finished record, which is what a trace is written from.
    pub fn on_record(&mut self, read: impl FnMut(&mut App, &FrameRecord) -> Result + 'static) -> Subscription {
        self.add_extension(OnRecord(read))
    }

    /// Calls `start` when the app has a host, before the first frame.
    pub fn on_start(&mut self, start: impl FnOnce(&mut App) -> Result + 'static) -> Subscription {
        self.add_extension(OnStart(once(start)))
    }

    /// Calls `finish` when the run ends with no error, while a [`screenshot`](Self::screenshot) can still be taken.
    pub fn on_finish(&mut self, finish: impl FnOnce(&mut App) -> Result + 'static) -> Subscription {
        self.add_extension(OnFinish(once(finish)))
    }

    /// Calls `done` at the start of the first frame after a job has ended. Cancelling the subscription cancels the job.
    pub fn on_done<T: 'static>(
        &mut self,
        job: JobHandle<T>,
        done: impl FnOnce(&mut App, Result<T, JobError>) -> Result + 'static,
    ) -> Subscription {
        let (subscription, job, mut done) = (Subscription::default(), CancelOnDrop(job), Some(done));
        let own = subscription.clone();
        let check = move |app: &mut App, _| {
            let Some((result, done)) = job.take().and_then(|result| Some((result, done.take()?))) else {
                return Ok(());
            };
            own.cancel();
            done(app, result)
        };
        self.subscribe(subscription, OnPrepare(check))
    }
}

fn once(callback: impl FnOnce(&mut App) -> Result) -> impl FnMut(&mut App) -> Result {
    let mut callback = Some(callback);
    move |app| callback.take().map_or(Ok(()), |callback| callback(app))
}

/// A job that nobody else waits for.
pub(crate) struct CancelOnDrop<T>(pub JobHandle<T>);

impl<T> CancelOnDrop<T> {
    pub fn take(&self) -> Option<Result<T, JobError>> {
        self.0.take()
    }
}

impl<T> Drop for CancelOnDrop<T> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
