//! Immutable values that entities and threads share.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

/// Names one [`Asset`]. No other asset of the process ever has the same id, so a cache can be keyed on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(u64);

/// A shared, immutable value. Clones are cheap and have the same id.
///
/// To change how a scene draws one, see [`Scene::material_mut`](crate::Scene::material_mut) and its neighbours.
pub struct Asset<T> {
    id: AssetId,
    value: Arc<T>,
}

/// Tells a cache when an [`Asset`] is gone, without keeping it.
pub struct WeakAsset<T>(Weak<T>, AssetId);

impl<T> Asset<T> {
    /// Shares `value` under a new id.
    pub fn new(value: T) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { id: AssetId(NEXT.fetch_add(1, Ordering::Relaxed)), value: Arc::new(value) }
    }

    /// The id that all its clones have.
    pub fn id(&self) -> AssetId {
        self.id
    }

    /// A handle that does not keep the value.
    pub fn downgrade(&self) -> WeakAsset<T> {
        WeakAsset(Arc::downgrade(&self.value), self.id)
    }
}

impl<T> WeakAsset<T> {
    /// Whether any clone of the asset is left.
    pub fn is_alive(&self) -> bool {
        self.holders() > 0
    }

    /// How many clones of the asset, and results of [`upgrade`](Self::upgrade), are left.
    pub fn holders(&self) -> usize {
        self.0.strong_count()
    }

    /// The value, if any clone of the asset is left.
    pub fn upgrade(&self) -> Option<Asset<T>> {
        self.0.upgrade().map(|value| Asset { id: self.1, value })
    }
}

impl<T> From<T> for Asset<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, value: Arc::clone(&self.value) }
    }
}

impl<T> PartialEq for Asset<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Deref for Asset<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

// The value can be many megabytes of pixels.
impl<T> fmt::Debug for Asset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl<T> fmt::Debug for WeakAsset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
