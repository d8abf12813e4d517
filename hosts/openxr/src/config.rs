//! What an app asks of the runtime.

use steadyframe_core::{Origin, Span, Stop};

/// How to open the session. Whatever the runtime lacks is done without, unless a field says otherwise.
#[derive(Clone, Debug)]
pub struct Config {
    /// The app's name, as the runtime shows it.
    pub name: String,
    /// One eye's width and height. `None` takes what the runtime recommends; more than it allows is an error.
    pub size: Option<[u32; 2]>,
    /// Where the world's origin is. A runtime that knows no floor gets one 1.6 m below the head's start.
    pub origin: Origin,
    /// Hand the compositor the picture's depth, with which it reprojects a moving head better. On Android it
    /// is off by default: it triples a tiled GPU's memory traffic.
    pub depth: bool,
    /// Show the real world behind the picture.
    pub passthrough: bool,
    /// Ask for the offered refresh rate that is nearest to this one, in hertz.
    pub refresh_rate: Option<f32>,
    /// Let the runtime synthesise every other frame while the pacer halves the rate. Those frames' targets have
    /// `motion`, which the renderer has to fill. It has never run on a headset.
    pub frame_synthesis: bool,
    /// Give targets the direction of the gaze, for foveation. The system may ask the wearer for permission.
    pub eye_tracking: bool,
    /// Count as hidden while the headset reports that nobody wears it, and has lain still for two seconds.
    pub pause_when_taken_off: bool,
    /// Let the colour images be copied from. Some GPUs then stop compressing them.
    pub readable: bool,
    /// More extensions to enable. One that the runtime lacks is an error.
    pub extensions: openxr::ExtensionSet,
    /// The app's own actions, which [`Host::action`](steadyframe_core::Host::action) reads by their places here.
    pub actions: Vec<Action>,
    /// When to give up on a runtime that does not answer. With `None`, the default on Android, the calls are made on
    /// the loop's own thread and a frozen runtime blocks it.
    pub timeouts: Option<Timeouts>,
    /// What `android_main` was given. The host needs it for the loader, and reads its events from then on.
    #[cfg(target_os = "android")]
    pub activity: Option<android_activity::AndroidApp>,
}

/// An input of the app's own, beside the hands' controls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Action {
    /// What the runtime's rebinding menu shows.
    pub name: String,
    /// Whether it has two values, like a stick, or one.
    pub is_axis: bool,
    /// Each is an interaction profile, such as `valve/index_controller`, and a path in it, such as
    /// `/user/hand/left/input/trackpad/force`. One that the runtime refuses is logged and left out.
    pub paths: Vec<(String, String)>,
}

/// How long the runtime gets to answer. Its calls then run on a thread of the host's, while the loop's waits.
#[derive(Clone, Debug)]
pub struct Timeouts {
    /// For each step of the set-up, after which the error is `Unavailable`. SteamVR may be starting up inside one.
    pub start: Span,
    /// For each call of a session, after which the host is `Lost`. Some runtimes wait for the GPU inside one.
    pub call: Span,
    /// Once this is requested, any call is given up after 3 s.
    pub stop: Stop,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { start: Span::from_secs(30), call: Span::from_secs(10), stop: Stop::default() }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            name: "Steadyframe".into(),
            size: None,
            origin: Origin::default(),
            depth: !cfg!(target_os = "android"),
            passthrough: false,
            refresh_rate: None,
            frame_synthesis: false,
            eye_tracking: false,
            pause_when_taken_off: true,
            readable: false,
            extensions: openxr::ExtensionSet::default(),
            actions: Vec::new(),
            // Android's runtimes schedule by the calling thread, and the system itself ends an app that hangs.
            timeouts: (!cfg!(target_os = "android")).then(Timeouts::default),
            #[cfg(target_os = "android")]
            activity: None,
        }
    }
}
