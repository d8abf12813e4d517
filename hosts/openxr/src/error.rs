//! What the runtime's result codes mean for the app.

use openxr::sys::Result as Code;
use steadyframe_core::HostError;

/// Stands for a call that was given up. It is one of OpenXR's successes, so no runtime gives it as an error.
pub(crate) const NO_ANSWER: Code = Code::TIMEOUT_EXPIRED;

/// The error of `call` in a running host.
pub(crate) fn failure(call: &str, code: Code) -> HostError {
    let text = describe(call, code);
    match code {
        NO_ANSWER => HostError::Lost("the OpenXR runtime has stopped answering".into()),
        // A runtime whose service dies inside a call reports a plain failure, and only a new session gets past it.
        Code::ERROR_SESSION_LOST | Code::ERROR_INSTANCE_LOST | Code::ERROR_RUNTIME_FAILURE => HostError::Lost(text),
        _ => HostError::Failed(text),
    }
}

/// Turns a failure of `call` during the set-up into what to do about it.
pub(crate) fn unavailable(call: &'static str) -> impl Fn(Code) -> HostError {
    move |code| {
        let advice = match code {
            Code::ERROR_RUNTIME_UNAVAILABLE => {
                "no OpenXR runtime answers: start one, such as Monado, WiVRn or SteamVR, and make it the active \
                 runtime or name its manifest in XR_RUNTIME_JSON (on Debian or Ubuntu: apt install monado-service \
                 libopenxr1-monado)"
            }
            Code::ERROR_FORM_FACTOR_UNAVAILABLE | Code::ERROR_FORM_FACTOR_UNSUPPORTED => {
                "the OpenXR runtime has no headset: connect one and wake it"
            }
            Code::ERROR_LIMIT_REACHED => {
                "OpenXR allows no more of these: drop the last host before making another, and close other XR apps"
            }
            Code::ERROR_API_LAYER_NOT_PRESENT => "an OpenXR layer is missing: check XR_ENABLE_API_LAYERS",
            _ => {
                "the OpenXR runtime could not be used: install and start its service (such as monado-service, WiVRn \
                 or SteamVR), or look in its log"
            }
        };
        HostError::Unavailable(format!("{advice}; {}", describe(call, code)))
    }
}

pub(crate) fn describe(call: &str, code: Code) -> String {
    format!("{call} gave XR_{code:?}")
}

/// Splits a raw call's code into success, of whichever kind, and failure.
pub(crate) fn checked(code: Code) -> openxr::Result<Code> {
    if code.into_raw() >= 0 { Ok(code) } else { Err(code) }
}
