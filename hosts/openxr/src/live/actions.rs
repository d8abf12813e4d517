//! The action set for both hands, its bindings together with the app's own, and the hand trackers.

use openxr::{self as xr, Action, sys};
use steadyframe_core::{Buttons, Hand, Input, Joint, Pose, Pulse, Side, Velocity};

use super::app_actions::{AppActions, to_path};
use super::bindings::{Binding, Control, LIKE_TOUCH, POSES, PROFILES};
use super::gaze::Gaze;
use super::pose;
use crate::Headset;
use crate::error::{checked, describe};
use crate::runtime;

const HANDS: [&str; 2] = [xr::USER_HAND_LEFT, xr::USER_HAND_RIGHT];

type Session = xr::Session<xr::Vulkan>;

pub struct Actions {
    hands: [Tracked; 2],
    controls: Controls,
    own: Option<AppActions>,
    pub gaze: Option<Gaze>,
}

struct Controls {
    set: xr::ActionSet,
    grip: Action<xr::Posef>,
    aim: Action<xr::Posef>,
    select: Action<f32>,
    squeeze: Action<f32>,
    stick: Action<xr::Vector2f>,
    stick_click: Action<bool>,
    primary: Action<bool>,
    secondary: Action<bool>,
    menu: Action<bool>,
    haptic: Action<xr::Haptic>,
}

struct Tracked {
    path: xr::Path,
    grip: xr::Space,
    aim: xr::Space,
    skeleton: Option<xr::HandTracker>,
}

impl Actions {
    pub fn attach(Headset { instance, system, config, .. }: &Headset, session: &Session) -> xr::Result<Self> {
        let paths = [instance.string_to_path(HANDS[0])?, instance.string_to_path(HANDS[1])?];
        let controls = Controls::new(instance, &paths)?;
        let own = AppActions::new(instance, &config.actions)?;
        let known = PROFILES.iter().filter(|profile| (profile.is_enabled)(instance.exts()));
        let others =
            own.iter().flat_map(AppActions::profiles).filter(|name| PROFILES.iter().all(|known| known.name != *name));
        for (name, parts) in known.map(|known| (known.name, known.parts)).chain(others.map(|name| (name, LIKE_TOUCH))) {
            suggest(instance, name, controls.bindings(instance, parts)?, own.as_ref());
        }
        let warn = |code: &_| tracing::warn!("the eyes are not tracked: {}", describe("binding the gaze", *code));
        let gaze = Gaze::add_to(&controls.set, session).inspect_err(warn).ok().flatten();
        let sets: Vec<_> = [&controls.set].into_iter().chain(own.as_ref().map(|own| &own.set)).collect();
        session.attach_action_sets(&sets)?;
        let tracks_hands = instance.supports_hand_tracking(*system).unwrap_or(false);
        let track = |path, hand| {
            xr::Result::Ok(Tracked {
                path,
                grip: controls.grip.create_space(session, path, xr::Posef::IDENTITY)?,
                aim: controls.aim.create_space(session, path, xr::Posef::IDENTITY)?,
                // The user may have denied the permission, and the controllers work without it.
                skeleton: tracks_hands.then(|| session.create_hand_tracker(hand).ok()).flatten(),
            })
        };
        Ok(Self { hands: [track(paths[0], xr::Hand::LEFT)?, track(paths[1], xr::Hand::RIGHT)?], controls, own, gaze })
    }

    /// An action that is not bound, or whose session has no focus, reads as zero.
    pub fn read(&self, session: &Session) -> xr::Result<runtime::Controls> {
        let controls = &self.controls;
        let lacks_focus = self.sync(session)? == sys::Result::SESSION_NOT_FOCUSED;
        let read = |Tracked { path, .. }: &Tracked| {
            let down = |button: &Action<bool>| button.state(session, *path).map(|state| state.current_state);
            let stick = controls.stick.state(session, *path)?.current_state;
            xr::Result::Ok(Hand {
                select: controls.select.state(session, *path)?.current_state,
                squeeze: controls.squeeze.state(session, *path)?.current_state,
                stick: [stick.x, stick.y],
                buttons: Buttons {
                    primary: down(&controls.primary)?,
                    secondary: down(&controls.secondary)?,
                    stick: down(&controls.stick_click)?,
                    menu: down(&controls.menu)?,
                },
                ..Hand::default()
            })
        };
        let hands = Input { hands: [read(&self.hands[0])?, read(&self.hands[1])?] };
        let actions = self.own.as_ref().map(|own| own.read(session)).transpose()?.unwrap_or_default();
        Ok(runtime::Controls { hands, actions, lacks_focus })
    }

    /// The call is made raw, since the openxr crate drops the code that says that the focus is gone.
    #[allow(unsafe_code)]
    fn sync(&self, session: &Session) -> xr::Result<sys::Result> {
        let sets = [&self.controls.set, self.own.as_ref().map_or(&self.controls.set, |own| &own.set)];
        let sets = sets.map(|set| sys::ActiveActionSet { action_set: set.as_raw(), subaction_path: xr::Path::NULL });
        let info = sys::ActionsSyncInfo {
            ty: sys::ActionsSyncInfo::TYPE,
            next: std::ptr::null(),
            count_active_action_sets: 1 + u32::from(self.own.is_some()),
            active_action_sets: sets.as_ptr(),
        };
        // SAFETY: the session and the sets live, and the count is at most the array's length.
        checked(unsafe { (session.instance().fp().sync_actions)(session.as_raw(), &info) })
    }

    /// Starts a pulse at once. It can be called from any thread.
    pub fn vibrator(&self, session: &Session) -> impl FnMut(Side, Pulse) + Send + 'static {
        let (action, session) = (self.controls.haptic.clone(), session.clone());
        let (paths, mut has_warned) = (self.hands.each_ref().map(|hand| hand.path), false);
        move |side, Pulse { amplitude, duration }| {
            let nanos = duration.as_nanos();
            let duration = if nanos > 0 { xr::Duration::from_nanos(nanos) } else { xr::Duration::MIN_HAPTIC };
            let vibration = xr::HapticVibration::new().amplitude(amplitude.min(1.0)).duration(duration);
            let played = match amplitude > 0.0 {
                true => action.apply_feedback(
                    &session,
                    paths[side as usize],
                    &vibration.frequency(xr::FREQUENCY_UNSPECIFIED),
                ),
                false => action.stop_feedback(&session, paths[side as usize]),
            };
            match played {
                Ok(()) => tracing::debug!("the runtime has accepted a pulse of {amplitude} for the {side:?} hand"),
                Err(code) if !std::mem::replace(&mut has_warned, true) => {
                    tracing::warn!("{}; more of this kind go unlogged", describe("xrApplyHapticFeedback", code));
                }
                Err(_) => {}
            }
        }
    }

    pub fn locate(&self, world: &xr::Space, time: xr::Time, input: &mut Input) {
        // Each call may fail alone, as when the wearer has denied hand tracking, and must not take the others with it.
        let locate = |space| locate(self.controls.set.instance(), space, world, time).ok().flatten();
        for (hand, tracked) in input.hands.iter_mut().zip(&self.hands) {
            let (grip, aim) = (locate(&tracked.grip), locate(&tracked.aim));
            [hand.grip, hand.aim] = [grip, aim].map(|found| found.map(|(pose, _)| pose));
            hand.velocity = grip.or(aim).and_then(|(_, velocity)| velocity);
            hand.joints = (tracked.skeleton.as_ref())
                .and_then(|skeleton| world.locate_hand_joints(skeleton, time).ok().flatten())
                .filter(|joints| joints.iter().all(|joint| is_valid(joint.location_flags)))
                .map(|joints| joints.map(|joint| Joint { pose: pose(joint.pose), radius: joint.radius }));
        }
    }
}

fn is_valid(flags: xr::SpaceLocationFlags) -> bool {
    flags.contains(xr::SpaceLocationFlags::POSITION_VALID | xr::SpaceLocationFlags::ORIENTATION_VALID)
}

/// A space's pose and velocity. The call is made raw: the openxr crate leaves the velocity's flags uninitialised, and the
/// validation layer then fails it.
#[allow(unsafe_code)]
fn locate(
    instance: &xr::Instance,
    space: &xr::Space,
    world: &xr::Space,
    time: xr::Time,
) -> xr::Result<Option<(Pose, Option<Velocity>)>> {
    let mut motion = sys::SpaceVelocity {
        ty: sys::SpaceVelocity::TYPE,
        next: std::ptr::null_mut(),
        velocity_flags: xr::SpaceVelocityFlags::EMPTY,
        linear_velocity: xr::Vector3f::default(),
        angular_velocity: xr::Vector3f::default(),
    };
    let mut place = sys::SpaceLocation {
        ty: sys::SpaceLocation::TYPE,
        next: (&raw mut motion).cast(),
        location_flags: xr::SpaceLocationFlags::EMPTY,
        pose: xr::Posef::IDENTITY,
    };
    // SAFETY: both spaces live and are of one session, and both structures are whole and outlive the call.
    checked(unsafe { (instance.fp().locate_space)(space.as_raw(), world.as_raw(), time, &mut place) })?;
    let [linear, angular] = [motion.linear_velocity, motion.angular_velocity].map(|rate| [rate.x, rate.y, rate.z]);
    let valid = xr::SpaceVelocityFlags::LINEAR_VALID | xr::SpaceVelocityFlags::ANGULAR_VALID;
    let velocity = motion.velocity_flags.contains(valid).then_some(Velocity { linear, angular });
    Ok(is_valid(place.location_flags).then(|| (pose(place.pose), velocity)))
}

/// Suggests one profile's bindings. A runtime refuses all if one is wrong, so they are then added one by one: a mistake
/// in the app's paths must not cost the hands their controls.
fn suggest(instance: &xr::Instance, profile: &str, standard: Vec<xr::Binding<'_>>, own: Option<&AppActions>) {
    let path = to_path(instance, &format!("/interaction_profiles/{profile}"));
    let suggest = |bindings: &[xr::Binding<'_>]| instance.suggest_interaction_profile_bindings(path?, bindings);
    let own = own.map(|own| own.bindings(instance, profile)).unwrap_or_default();
    let all: Option<Vec<_>> = standard.iter().copied().map(Some).chain(own.iter().map(|own| own.0)).collect();
    if all.is_some_and(|all| suggest(&all).is_ok()) {
        return;
    }
    let mut accepted = Vec::new();
    let mut add = |binding| {
        accepted.push(binding);
        suggest(&accepted).inspect_err(|_| accepted.truncate(accepted.len() - 1))
    };
    if standard.into_iter().filter(|binding| add(*binding).is_ok()).count() == 0 {
        tracing::warn!("the runtime does not know the interaction profile {profile}, so it has no controls");
    }
    for (binding, description) in own {
        if let Err(code) = binding.map_or(Err(sys::Result::ERROR_PATH_FORMAT_INVALID), &mut add) {
            tracing::warn!("the runtime refuses {description} ({code}): check its spelling and its type");
        }
    }
}

impl Controls {
    fn new(instance: &xr::Instance, hands: &[xr::Path]) -> xr::Result<Self> {
        let set = instance.create_action_set("hands", "Hands", 0)?;
        Ok(Self {
            grip: set.create_action("grip", "Grip pose", hands)?,
            aim: set.create_action("aim", "Aim pose", hands)?,
            select: set.create_action("select", "Select", hands)?,
            squeeze: set.create_action("squeeze", "Squeeze", hands)?,
            stick: set.create_action("stick", "Stick", hands)?,
            stick_click: set.create_action("stick_click", "Stick click", hands)?,
            primary: set.create_action("primary", "Primary button", hands)?,
            secondary: set.create_action("secondary", "Secondary button", hands)?,
            menu: set.create_action("menu", "Menu", hands)?,
            haptic: set.create_action("haptic", "Vibration", hands)?,
            set,
        })
    }

    fn bindings(&self, instance: &xr::Instance, parts: &[&[Binding]]) -> xr::Result<Vec<xr::Binding<'_>>> {
        let mut bindings = Vec::new();
        for &(control, components) in POSES.iter().chain(parts.iter().copied().flatten()) {
            let direction = if matches!(control, Control::Haptic) { "output" } else { "input" };
            for (hand, component) in HANDS.into_iter().zip(components).filter(|(_, component)| !component.is_empty()) {
                bindings.push(self.bind(control, instance.string_to_path(&format!("{hand}/{direction}/{component}"))?));
            }
        }
        Ok(bindings)
    }

    fn bind(&self, control: Control, path: xr::Path) -> xr::Binding<'_> {
        match control {
            Control::Grip => xr::Binding::new(&self.grip, path),
            Control::Aim => xr::Binding::new(&self.aim, path),
            Control::Select => xr::Binding::new(&self.select, path),
            Control::Squeeze => xr::Binding::new(&self.squeeze, path),
            Control::Stick => xr::Binding::new(&self.stick, path),
            Control::StickClick => xr::Binding::new(&self.stick_click, path),
            Control::Primary => xr::Binding::new(&self.primary, path),
            Control::Secondary => xr::Binding::new(&self.secondary, path),
            Control::Menu => xr::Binding::new(&self.menu, path),
            Control::Haptic => xr::Binding::new(&self.haptic, path),
        }
    }
}
