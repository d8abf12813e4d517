//! No server can be told to lose a surface and keep its window, so these tests change what a real one's acquire says.

#[allow(dead_code, clippy::unwrap_used)]
#[path = "../../tests/window/rig.rs"]
mod rig;

mod on_xvfb {
    use std::sync::Mutex;

    use steadyframe_core::{Event, Lifecycle};

    use super::super::*;
    use super::rig::{App, on};

    #[derive(Default)]
    struct Faults {
        /// How many of the coming acquires find their surface lost.
        losses: u32,
        /// Each surface that was acquired from. A lost one stays so.
        surfaces: Vec<(std::sync::Weak<wgpu::Surface<'static>>, bool)>,
    }

    impl Faults {
        fn is_lost(&mut self, surface: &Arc<wgpu::Surface<'static>>) -> bool {
            if self.surfaces.last().is_none_or(|(last, _)| last.as_ptr() != Arc::as_ptr(surface)) {
                self.surfaces.push((Arc::downgrade(surface), false));
            }
            let (_, is_lost) = self.surfaces.last_mut().expect("it was just added");
            *is_lost |= self.losses > 0;
            self.losses = self.losses.saturating_sub(1);
            *is_lost
        }
    }

    #[test]
    #[ignore = "needs Xvfb"]
    fn a_lost_surface_is_made_again_and_one_that_stays_lost_is_the_hosts_loss() {
        on("xvfb", 90, |desktop| {
            let (window, faults) = (desktop.window(), Arc::new(Mutex::new(Faults::default())));
            let (mut vsync, shared) = (Vsync::new(window.clone()), faults.clone());
            let mut surface =
                WindowSurface::with_own_device(window.clone(), &mut vsync, &Default::default(), Role::Queued).unwrap();
            let acquire = move |surface: Arc<wgpu::Surface<'static>>| {
                if shared.lock().unwrap().is_lost(&surface) { Fetched::Lost } else { surface.get_current_texture() }
            };
            surface.fetcher = Fetcher::new(acquire).unwrap();
            let mut app = App::over(WindowHost::over(Presenter::new(vsync, window, surface)), desktop);
            app.draw(5);

            // Twice, since the count starts again after a surface that works.
            for round in 1..=2 {
                faults.lock().unwrap().losses = MOST_LOSSES;
                app.run_until(|_| faults.lock().unwrap().losses == 0);
                app.draw(10);
                assert_eq!(faults.lock().unwrap().surfaces.len() as u32, 1 + round * MOST_LOSSES);
            }
            assert_eq!(app.events, [Event::Lifecycle(Lifecycle::Active)]);

            faults.lock().unwrap().losses = u32::MAX;
            assert!(matches!(app.try_until(|_| false), Err(HostError::Lost(cause)) if cause.contains("surface")));
            assert_eq!(app.events.last(), Some(&Event::Lifecycle(Lifecycle::Lost)));
        });
    }
}
