//! The activity: what the loader needs of it, and its lifecycle.

use std::time::Duration;

use android_activity::{AndroidApp, InputStatus, MainEvent, PollEvent};
use steadyframe_core::HostError;

use crate::Config;
use crate::runtime::Notice;

/// With this the openxr crate calls `xrInitializeLoaderKHR`, and tells the instance of the activity.
pub fn platform(config: &Config) -> Result<openxr::AndroidPlatformInfo, HostError> {
    let missing =
        || HostError::Unavailable("set Config::activity to the AndroidApp that android_main was given".into());
    let app = config.activity.as_ref().ok_or_else(missing)?;
    // A request pauses the activity, so a recovery does not repeat it.
    static ASKED: std::sync::Once = std::sync::Once::new();
    ASKED.call_once(|| {
        request_permissions(app, config).unwrap_or_else(|error| tracing::warn!("no permission was asked for: {error}"));
    });
    #[allow(unsafe_code)]
    // SAFETY: both pointers are valid while an `AndroidApp` lives, and `Headset` keeps one longer than its instance.
    Ok(unsafe { openxr::AndroidPlatformInfo::new(app.vm_as_ptr(), app.activity_as_ptr()) })
}

/// Reads one of the activity's events. Java's main thread waits for each, and Android ends an app that leaves them.
pub fn poll(app: &AndroidApp) -> Option<Notice> {
    let mut notice = None;
    app.poll_events(Some(Duration::ZERO), |event| match event {
        // A paused activity may still be seen behind a system panel, and the session's state says whether it is.
        PollEvent::Main(MainEvent::Start) => notice = Some(Notice::ActivityShown(true)),
        PollEvent::Main(MainEvent::Stop) => notice = Some(Notice::ActivityShown(false)),
        PollEvent::Main(MainEvent::Destroy) => notice = Some(Notice::ActivityDestroyed),
        PollEvent::Main(MainEvent::InputAvailable) => {
            // Volume keys and the like go back to the system.
            if let Ok(mut events) = app.input_events_iter() {
                while events.next(|_| InputStatus::Unhandled) {}
            }
        }
        _ => {}
    });
    notice
}

/// Reads all of the activity's events while no host does, as during a long load or a recovery. It says whether Android is
/// destroying the activity, and the app has to return.
pub fn drain_activity_events(app: &AndroidApp) -> bool {
    // Java's main thread sends one at a time, and there are about as many in a change of the activity's state.
    const BURST: usize = 8;
    (0..BURST).any(|_| poll(app) == Some(Notice::ActivityDestroyed))
}

/// Asks for the permissions that the wearer still has to grant. A session sees the answer only if it starts after it.
fn request_permissions(app: &AndroidApp, config: &Config) -> jni::errors::Result<()> {
    use jni::objects::{JObject, JObjectArray, JString};
    use jni::{JavaVM, jni_sig, jni_str};

    const GRANTED: i32 = 0;
    /// Each after the feature of the systems that know it.
    const PERMISSIONS: [[&str; 2]; 4] = [
        ["android.software.xr.api.openxr", "android.permission.HAND_TRACKING"],
        ["android.software.xr.api.openxr", "android.permission.EYE_TRACKING_FINE"],
        ["oculus.software.eye_tracking", "com.oculus.permission.EYE_TRACKING"],
        ["android.hardware.vr.headtracking", "com.picovr.permission.EYE_TRACKING"],
    ];
    #[allow(unsafe_code)]
    // SAFETY: the machine is valid while an `AndroidApp` lives.
    let machine = unsafe { JavaVM::from_raw(app.vm_as_ptr().cast()) };
    machine.attach_current_thread(|env| {
        let raw = app.activity_as_ptr().cast();
        #[allow(unsafe_code)]
        // SAFETY: it is a global reference, which the `AndroidApp` keeps.
        let activity = unsafe { env.as_cast_raw::<JObject>(&raw) }?;
        let signature = jni_sig!("()Landroid/content/pm/PackageManager;");
        let packages = env.call_method(&*activity, jni_str!("getPackageManager"), signature, &[])?.l()?;
        let mut missing = Vec::new();
        for [feature, name] in PERMISSIONS.into_iter().filter(|[_, name]| config.eye_tracking || !name.contains("EYE"))
        {
            let (feature, name) = (env.new_string(feature)?, env.new_string(name)?);
            let signature = jni_sig!("(Ljava/lang/String;)Z");
            let is_known =
                env.call_method(&packages, jni_str!("hasSystemFeature"), signature, &[(&feature).into()])?.z()?;
            let signature = jni_sig!("(Ljava/lang/String;)I");
            let state =
                env.call_method(&*activity, jni_str!("checkSelfPermission"), signature, &[(&name).into()])?.i()?;
            missing.extend((is_known && state != GRANTED).then_some(name));
        }
        if missing.is_empty() {
            return Ok(());
        }
        let names = JObjectArray::<JString>::new(env, missing.len(), JString::null())?;
        for (index, name) in missing.into_iter().enumerate() {
            names.set_element(env, index, name)?;
        }
        let signature = jni_sig!("([Ljava/lang/String;I)V");
        env.call_method(&*activity, jni_str!("requestPermissions"), signature, &[(&names).into(), 0.into()]).map(drop)
    })
}
