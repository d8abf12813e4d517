//! Typed resources: state that an extension shares with the calls that users make on the [`App`].

use std::any::{Any, TypeId};
use std::collections::HashMap;

use crate::App;

/// At most one value of each type.
#[derive(Debug, Default)]
pub struct Resources(HashMap<TypeId, Box<dyn Any>>);

impl Resources {
    /// The value of this type, if there is one.
    pub fn get<T: 'static>(&self) -> Option<&T> {
        self.0.get(&TypeId::of::<T>())?.downcast_ref()
    }

    /// The value of this type, to change.
    pub fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.0.get_mut(&TypeId::of::<T>())?.downcast_mut()
    }

    /// The value of this type. If there is none, `make` gives it.
    pub fn get_or_insert_with<T: 'static>(&mut self, make: impl FnOnce() -> T) -> &mut T {
        let value = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(make()));
        value.downcast_mut().expect("each value is stored under its own type")
    }

    /// Adds a value, in place of any other of its type.
    pub fn insert<T: 'static>(&mut self, value: T) {
        self.0.insert(TypeId::of::<T>(), Box::new(value));
    }

    /// Takes the value of this type out.
    pub fn remove<T: 'static>(&mut self) -> Option<T> {
        self.0.remove(&TypeId::of::<T>())?.downcast().ok().map(|value| *value)
    }
}

impl App {
    /// The app's one value of this type. It starts as the type's default.
    pub fn resource<T: Default + 'static>(&mut self) -> &mut T {
        self.resources.get_or_insert_with(T::default)
    }

    /// The app's one value of this type. The first call makes it with `install`, which can also add the extensions and
    /// passes that use it. So a feature needs no set-up call, and costs nothing until it is used.
    pub fn resource_or_else<T: 'static>(&mut self, install: impl FnOnce(&mut Self) -> T) -> &mut T {
        if self.resources.get::<T>().is_none() {
            let value = install(self);
            self.resources.insert(value);
        }
        self.resources.get_mut().expect("it has just been inserted")
    }
}
