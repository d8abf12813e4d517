//! Which part of each common controller drives which action. Runtimes map other controllers onto these.

use openxr::InstanceExtensions;

#[derive(Clone, Copy, Debug)]
pub enum Control {
    Grip,
    Aim,
    Select,
    Squeeze,
    Stick,
    StickClick,
    Primary,
    Secondary,
    Menu,
    /// The one output.
    Haptic,
}

/// A control and its component on the left and the right hand. An empty name means that that hand lacks it.
pub type Binding = (Control, [&'static str; 2]);

pub struct Profile {
    /// The path under `/interaction_profiles`.
    pub name: &'static str,
    pub is_enabled: fn(&InstanceExtensions) -> bool,
    pub parts: &'static [&'static [Binding]],
}

const fn both(control: Control, component: &'static str) -> Binding {
    (control, [component, component])
}

/// Every profile has these.
pub const POSES: &[Binding] = &[both(Control::Grip, "grip/pose"), both(Control::Aim, "aim/pose")];

const TRIGGER: &[Binding] = &[both(Control::Select, "trigger/value")];
const SQUEEZE: &[Binding] = &[both(Control::Squeeze, "squeeze/value")];
const SQUEEZE_CLICK: &[Binding] = &[both(Control::Squeeze, "squeeze/click")];
const THUMBSTICK: &[Binding] = &[both(Control::Stick, "thumbstick"), both(Control::StickClick, "thumbstick/click")];
const TRACKPAD: &[Binding] = &[both(Control::Stick, "trackpad"), both(Control::StickClick, "trackpad/click")];
const XYAB: &[Binding] = &[(Control::Primary, ["x/click", "a/click"]), (Control::Secondary, ["y/click", "b/click"])];
const AB: &[Binding] = &[both(Control::Primary, "a/click"), both(Control::Secondary, "b/click")];
const MENU: &[Binding] = &[both(Control::Menu, "menu/click")];
const LEFT_MENU: &[Binding] = &[(Control::Menu, ["menu/click", ""])];
const HAPTIC: &[Binding] = &[both(Control::Haptic, "haptic")];
/// Most controllers have these parts, so they are also tried on a profile that only the app names.
pub const LIKE_TOUCH: &[&[Binding]] = &[TRIGGER, SQUEEZE, THUMBSTICK, XYAB, LEFT_MENU, HAPTIC];

const fn core(name: &'static str, parts: &'static [&'static [Binding]]) -> Profile {
    Profile { name, is_enabled: |_| true, parts }
}

pub const PROFILES: &[Profile] = &[
    Profile {
        name: "khr/simple_controller",
        // Meta's runtimes pass tracked hands off as this controller, which has no squeeze. They are known by having both
        // the colour space, as Android XR does, and the metrics, as SteamVR does.
        is_enabled: |enabled| {
            let is_meta = enabled.fb_color_space.is_some() && enabled.meta_performance_metrics.is_some();
            !is_meta || enabled.ext_hand_interaction.is_none()
        },
        parts: &[&[both(Control::Select, "select/click")], MENU, HAPTIC],
    },
    core("oculus/touch_controller", LIKE_TOUCH),
    core("valve/index_controller", &[TRIGGER, SQUEEZE, THUMBSTICK, AB, HAPTIC]),
    core("htc/vive_controller", &[TRIGGER, SQUEEZE_CLICK, TRACKPAD, MENU, HAPTIC]),
    core(
        "microsoft/motion_controller",
        &[TRIGGER, SQUEEZE_CLICK, THUMBSTICK, MENU, HAPTIC, &[both(Control::Primary, "trackpad/click")]],
    ),
    Profile {
        name: "hp/mixed_reality_controller",
        is_enabled: |enabled| enabled.ext_hp_mixed_reality_controller.is_some(),
        parts: &[TRIGGER, SQUEEZE, THUMBSTICK, XYAB, MENU, HAPTIC],
    },
    Profile {
        name: "bytedance/pico4_controller",
        is_enabled: |enabled| enabled.bd_controller_interaction.is_some(),
        parts: LIKE_TOUCH,
    },
    Profile {
        name: "bytedance/pico_neo3_controller",
        is_enabled: |enabled| enabled.bd_controller_interaction.is_some(),
        parts: LIKE_TOUCH,
    },
    Profile {
        name: "htc/vive_cosmos_controller",
        is_enabled: |enabled| enabled.htc_vive_cosmos_controller_interaction.is_some(),
        parts: &[TRIGGER, SQUEEZE_CLICK, THUMBSTICK, XYAB, LEFT_MENU, HAPTIC],
    },
    Profile {
        name: "htc/vive_focus3_controller",
        is_enabled: |enabled| enabled.htc_vive_focus3_controller_interaction.is_some(),
        parts: LIKE_TOUCH,
    },
    Profile {
        name: "ext/hand_interaction_ext",
        is_enabled: |enabled| enabled.ext_hand_interaction.is_some(),
        parts: &[&[both(Control::Select, "pinch_ext/value"), both(Control::Squeeze, "grasp_ext/value")]],
    },
];
