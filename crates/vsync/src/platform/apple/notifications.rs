//! `UIApplication`'s state, from its notifications.

use objc2::rc::Retained;
use objc2::runtime::NSObject;
use objc2::{AnyThread, DefinedClass, MainThreadMarker, define_class, msg_send, sel};
use objc2_foundation::{NSNotification, NSNotificationCenter, NSNotificationName};
use objc2_ui_kit::{
    UIApplication, UIApplicationDidBecomeActiveNotification, UIApplicationDidEnterBackgroundNotification,
    UIApplicationState, UIApplicationWillEnterForegroundNotification, UIApplicationWillResignActiveNotification,
};
use steadyframe_core::{AppState, Lifecycle};

fn changes() -> [(&'static NSNotificationName, Lifecycle); 4] {
    // SAFETY: they are UIKit's constants.
    unsafe {
        [
            (UIApplicationWillResignActiveNotification, Lifecycle::Inactive),
            (UIApplicationDidEnterBackgroundNotification, Lifecycle::Background),
            (UIApplicationWillEnterForegroundNotification, Lifecycle::Inactive),
            (UIApplicationDidBecomeActiveNotification, Lifecycle::Active),
        ]
    }
}

define_class!(
    // SAFETY: `NSObject` asks nothing of a subclass, and this one has no `Drop`.
    #[unsafe(super(NSObject))]
    #[ivars = AppState]
    struct Observer;

    impl Observer {
        // SAFETY: a notification centre calls its selector with the notification.
        #[unsafe(method(changed:))]
        fn changed(&self, notification: &NSNotification) {
            if let Some((_, lifecycle)) = changes().into_iter().find(|(name, _)| **name == *notification.name()) {
                self.ivars().enter(lifecycle);
            }
        }
    }
);

pub struct Notifications(Retained<Observer>);

impl Notifications {
    pub fn observe(main: MainThreadMarker) -> Self {
        let state = AppState::new(match UIApplication::sharedApplication(main).applicationState() {
            UIApplicationState::Active => Lifecycle::Active,
            UIApplicationState::Background => Lifecycle::Background,
            _ => Lifecycle::Inactive,
        });
        // SAFETY: this is `NSObject`'s initialiser.
        let observer: Retained<Observer> = unsafe { msg_send![super(Observer::alloc().set_ivars(state)), init] };
        let centre = NSNotificationCenter::defaultCenter();
        for (name, _) in changes() {
            // SAFETY: the observer has the selector, and is removed before it is released.
            unsafe { centre.addObserver_selector_name_object(&observer, sel!(changed:), Some(name), None) };
        }
        Self(observer)
    }

    pub fn state(&self) -> &AppState {
        self.0.ivars()
    }
}

impl Drop for Notifications {
    fn drop(&mut self) {
        // SAFETY: it was added as an observer.
        unsafe { NSNotificationCenter::defaultCenter().removeObserver(&self.0) };
    }
}
