//! The app's own actions, in an action set beside the host's. At one priority, both sets get an input that both bind.

use openxr as xr;

use crate::Action;

/// OpenXR's names hold 63 bytes, and its labels 127. This leaves room for the number that makes each unique.
const NAME_BYTES: usize = 48;

pub struct AppActions {
    pub set: xr::ActionSet,
    actions: Vec<(Handle, Action)>,
}

enum Handle {
    Value(xr::Action<f32>),
    Axis(xr::Action<xr::Vector2f>),
}

impl AppActions {
    /// `None` if the app has no actions.
    pub fn new(instance: &xr::Instance, wanted: &[Action]) -> xr::Result<Option<Self>> {
        if wanted.is_empty() {
            return Ok(None);
        }
        let set = instance.create_action_set("app", "App", 0)?;
        let create = |(action, (name, label)): (&Action, (String, String))| {
            let handle = match action.is_axis {
                true => Handle::Axis(set.create_action(&name, &label, &[])?),
                false => Handle::Value(set.create_action(&name, &label, &[])?),
            };
            Ok((handle, action.clone()))
        };
        let actions = wanted.iter().zip(names(wanted)).map(create).collect::<xr::Result<_>>()?;
        Ok(Some(Self { set, actions }))
    }

    /// Each profile that some action names, once.
    pub fn profiles(&self) -> std::collections::BTreeSet<&str> {
        self.actions.iter().flat_map(|(_, action)| &action.paths).map(|(profile, _)| short_name(profile)).collect()
    }

    /// The bindings for one profile, each with its description. One whose path is malformed has no binding.
    pub fn bindings(&self, instance: &xr::Instance, profile: &str) -> Vec<(Option<xr::Binding<'_>>, String)> {
        let mut bindings = Vec::new();
        for (handle, action) in &self.actions {
            for (_, path) in action.paths.iter().filter(|(named, _)| short_name(named) == profile) {
                let binding = to_path(instance, path).ok().map(|path| match handle {
                    Handle::Value(action) => xr::Binding::new(action, path),
                    Handle::Axis(action) => xr::Binding::new(action, path),
                });
                bindings.push((binding, format!("{path} of {profile}, for the action {:?}", action.name)));
            }
        }
        bindings
    }

    /// `None` for an action that nothing in the user's hands is bound to.
    pub fn read(&self, session: &xr::Session<xr::Vulkan>) -> xr::Result<Vec<Option<[f32; 2]>>> {
        let read = |(handle, _): &(Handle, Action)| match handle {
            Handle::Value(action) => {
                action.state(session, xr::Path::NULL).map(|state| state.is_active.then_some([state.current_state, 0.0]))
            }
            Handle::Axis(action) => action
                .state(session, xr::Path::NULL)
                .map(|state| state.is_active.then_some([state.current_state.x, state.current_state.y])),
        };
        self.actions.iter().map(read).collect()
    }
}

/// The openxr crate panics on a zero byte.
pub fn to_path(instance: &xr::Instance, text: &str) -> xr::Result<xr::Path> {
    if text.contains('\0') { Err(xr::sys::Result::ERROR_PATH_FORMAT_INVALID) } else { instance.string_to_path(text) }
}

fn short_name(profile: &str) -> &str {
    profile.trim_start_matches("/interaction_profiles/")
}

/// A name and a label for each action, which OpenXR wants short and unique, and the name in lower-case ASCII.
fn names(actions: &[Action]) -> Vec<(String, String)> {
    let mut names = Vec::<(String, String)>::new();
    for action in actions {
        let label = action.name[..action.name.floor_char_boundary(NAME_BYTES)].replace('\0', " ");
        let legal = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '_' };
        let name: String = label.chars().map(legal).collect();
        // A legal name has no hyphen, so the numbered ones collide with no other.
        names.push(match name.is_empty() || names.iter().any(|(taken, _)| *taken == name) {
            true => (format!("{name}-{}", names.len()), format!("{label} #{}", names.len())),
            false => (name, label),
        });
    }
    names
}
