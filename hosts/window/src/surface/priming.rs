//! Shows a few blank frames before the app's first. On Wayland, nothing else gives the grid or tests the declared period.

use steadyframe_core::{HostError, Span, Take, system_clock};

use crate::presenter::Presenter;
use crate::{Swapchain, WindowSurface};

/// The shown frames that confirm a declared period, and that it takes to prove another one.
const TO_CONFIRM: usize = 4;
const TO_OVERRULE: usize = 12;
/// The longest that this may delay the start. A window that opens hidden waits this long; shorter, and a slow
/// compositor's period would stay unproven.
const PATIENCE: Span = Span::from_millis(600);

pub fn prime(presenter: &mut Presenter<WindowSurface>) -> Result<(), HostError> {
    let Ok(permit) = presenter.swapchain.gpu.permit() else { return Ok(()) };
    let (give_up, mut shown, mut needed) = (system_clock::now() + PATIENCE, 0, TO_CONFIRM);
    while shown < needed && system_clock::now() < give_up {
        match presenter.next_refresh()? {
            Take::Frame(offer) => {
                shown += std::iter::from_fn(|| presenter.vsync.next_shown()).filter(|frame| frame.at.is_some()).count();
                if offer.reported_period.is_some_and(|period| Some(period) != offer.display_period) {
                    needed = TO_OVERRULE;
                }
                // wgpu clears an image that nothing was drawn to.
                if presenter.swapchain.acquire(&permit)?.is_some() {
                    // The app's frames count from 1.
                    presenter.present(0, &permit)?;
                }
            }
            Take::NotBefore(instant) | Take::Busy(instant) => system_clock::sleep_until(instant),
            Take::Cancelled => {}
        }
    }
    Ok(())
}
