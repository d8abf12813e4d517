//! What a standalone headset has to be told: the picture's colour space, the loop's thread, and the clocks that it needs.

use openxr::{self as xr, sys};

use crate::error::{checked, describe};

type Session = xr::Session<xr::Vulkan>;

/// Call it on the loop's thread, once the session has begun. A refusal costs only that setting.
pub fn apply(session: &Session) {
    let answers = [
        ("xrSetColorSpaceFB", set_color_space(session)),
        ("xrPerfSettingsSetPerformanceLevelEXT", set_performance_levels(session)),
        #[cfg(target_os = "android")]
        ("xrSetAndroidApplicationThreadKHR", declare_thread(session)),
    ];
    for (call, answer) in answers {
        answer.unwrap_or_else(|code| tracing::warn!("{}", describe(call, code)));
    }
}

/// Meta's runtimes take a picture to have the Rift's wider primaries unless they are told, which oversaturates it.
fn set_color_space(session: &Session) -> xr::Result<()> {
    let has_choice = session.instance().exts().fb_color_space.is_some();
    if has_choice && session.enumerate_color_spaces()?.contains(&sys::ColorSpaceFB::REC709) {
        session.set_color_space(sys::ColorSpaceFB::REC709)?;
    }
    Ok(())
}

/// The highest clocks that the headset can hold without overheating.
#[allow(unsafe_code)]
fn set_performance_levels(session: &Session) -> xr::Result<()> {
    let Some(calls) = session.instance().exts().ext_performance_settings else { return Ok(()) };
    for domain in [sys::PerfSettingsDomainEXT::CPU, sys::PerfSettingsDomainEXT::GPU] {
        let level = sys::PerfSettingsLevelEXT::SUSTAINED_HIGH;
        // SAFETY: the extension is enabled, and the session lives.
        checked(unsafe { (calls.perf_settings_set_performance_level)(session.as_raw(), domain, level) })?;
    }
    Ok(())
}

/// The runtime then keeps the thread on a fast core, at a high priority.
#[cfg(target_os = "android")]
#[allow(unsafe_code)]
fn declare_thread(session: &Session) -> xr::Result<()> {
    let Some(calls) = session.instance().exts().khr_android_thread_settings else { return Ok(()) };
    let kind = sys::AndroidThreadTypeKHR::RENDERER_MAIN;
    // SAFETY: the extension is enabled, the session lives, and `gettid` has no conditions.
    checked(unsafe { (calls.set_android_application_thread)(session.as_raw(), kind, libc::gettid().cast_unsigned()) })
        .map(drop)
}

pub fn log_warning(notice: xr::PerfSettingsEXT<'_>) {
    let (domain, cause, level) = (notice.domain(), notice.sub_domain(), notice.to_level());
    if level == sys::PerfSettingsNotificationLevelEXT::NORMAL {
        tracing::info!("the headset's {domain:?} is back to normal ({cause:?})");
    } else {
        tracing::warn!("the headset's {domain:?} is at the level {level:?} ({cause:?}), so its clocks may fall");
    }
}
