//! What `bench` says of Gaussian splats. It is enough for another program to draw the same picture.

use std::fmt;

use serde::Serialize;
use steadyframe::splats::{SplatPass, Splats};
use steadyframe_render::Settings;
use steadyframe_scene::Entity;

use super::scenes::{FIELD_DEGREES, Stage};

#[derive(Serialize)]
pub struct Summary {
    count: u64,
    budget: f32,
    stored_bytes: u64,
    working_bytes: u64,
    /// From the file's space to the world's, by columns, for each copy.
    placements: Vec<[f32; 12]>,
    /// Each eye's position and quaternion.
    eyes: Vec<([f32; 3], [f32; 4])>,
    /// The whole vertical angle, in radians.
    field: f32,
    /// Linear.
    background: [f32; 3],
}

impl Summary {
    pub fn of(pass: &SplatPass, stage: &Stage, settings: &Settings) -> Option<Self> {
        let (stats, mut placements) = (pass.stats(), Vec::new());
        for (entity, splats) in &mut stage.scene.query::<(Entity, &Splats)>() {
            let transform = stage.scene.world_transform(entity)?;
            placements.extend(splats.placements().map(|placement| (transform * placement).to_cols_array()));
        }
        (stats.splats > 0).then(|| Self {
            count: stats.splats,
            budget: stats.budget,
            stored_bytes: stats.stored_bytes,
            working_bytes: stats.working_bytes,
            placements,
            eyes: stage.views.iter().map(|view| (view.pose.position, view.pose.orientation)).collect(),
            field: FIELD_DEGREES.to_radians(),
            background: settings.background.into(),
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [stored, working] = [self.stored_bytes, self.working_bytes].map(|bytes| bytes as f64 / 1e6);
        write!(formatter, "{} splats in {stored:.1} MB, and {working:.1} MB to sort and draw them", self.count)
    }
}
