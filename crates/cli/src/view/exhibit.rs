//! The model that is on show, and its copies in the scene.

use std::path::Path;

use anyhow::Context;
use steadyframe::prelude::*;
use steadyframe::scene::{SceneError, Tour};
use steadyframe_core::View;

use crate::model_args::{ModelArgs, model_name};

/// A change of clip is blended over this time: long enough to hide the cut, and short enough to feel at once.
const CROSS_FADE: Span = Span::from_millis(250);
/// Each of two copies has this share of the size, and stands half of that above or below the tour, so that they never touch.
const PAIRED_SCALE: f32 = 0.55;

pub struct Exhibit {
    pub name: String,
    pub model: Model,
    /// The index of the clip that plays.
    pub clip: Option<usize>,
    pub clip_speed: f64,
    /// `None` is the file's default materials.
    pub variant: Option<String>,
    /// The index of the model's camera that is looked through.
    pub camera: Option<usize>,
    /// The one that follows the frame's time, and the wall clock's if it is shown.
    copies: Vec<Entity>,
    /// The tour, and the field of view that it was laid out for.
    track: Option<(Vec2, TransformTrack)>,
}

impl Exhibit {
    /// With no `clip` named, the first plays.
    pub fn new(path: Option<&Path>, model: Model, clip: Option<&str>) -> anyhow::Result<Self> {
        let name = model_name(path);
        let names: Vec<_> = model.clips().iter().map(|clip| clip.name()).collect();
        let clip = match clip {
            None => (!names.is_empty()).then_some(0),
            Some(wanted) => {
                let exact = names.iter().position(|name| *name == wanted);
                let found = exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)));
                Some(found.with_context(|| format!("{name} has no clip \"{wanted}\": its clips are {names:?}"))?)
            }
        };
        if model.parts().next().is_none() {
            tracing::warn!("{name} has no meshes, so there is nothing to see");
        }
        if !model.variants().is_empty() {
            tracing::info!("{name} has the variants {:?}", model.variants());
        }
        let (variant, model) = (model.variant().map(String::from), model.fitted(Tour::SIZE));
        Ok(Self { name, model, clip, clip_speed: 1.0, variant, camera: None, copies: Vec::new(), track: None })
    }

    /// Checks the name before the run starts, on a copy in a scene of its own.
    pub fn choose_camera(&mut self, args: &ModelArgs) -> anyhow::Result<()> {
        if args.camera.is_some() {
            let mut scene = Scene::new();
            let root = scene.spawn_model(&self.model, Transform::IDENTITY);
            let chosen = args.find_camera(&scene, root, &self.name)?;
            self.camera = scene.cameras(root).iter().position(|&(camera, _)| Some(camera) == chosen);
        }
        Ok(())
    }

    /// The entity of the chosen camera.
    pub fn camera(&self, scene: &Scene) -> Option<Entity> {
        let index = self.camera?;
        scene.cameras(self.root()?).get(index).map(|&(camera, _)| camera)
    }

    pub fn apply_variant(&self, scene: &mut Scene) -> Result<(), SceneError> {
        self.copies.iter().try_for_each(|&root| scene.set_variant(root, self.variant.as_deref()))
    }

    /// Makes the scene hold so many copies.
    pub fn set_copies(&mut self, scene: &mut Scene, count: usize) -> Result<(), SceneError> {
        while self.copies.len() > count {
            self.copies.pop().into_iter().try_for_each(|root| scene.despawn(root))?;
        }
        while self.copies.len() < count {
            let root = scene.spawn_model(&self.model, Transform::IDENTITY);
            scene.set_variant(root, self.variant.as_deref())?;
            let playing = self.copies.first().and_then(|&first| scene.playback(first));
            playing
                .or_else(|| self.playback(Span::ZERO))
                .into_iter()
                .try_for_each(|playback| scene.play(root, playback))?;
            self.copies.push(root);
        }
        Ok(())
    }

    pub fn root(&self) -> Option<Entity> {
        self.copies.first().copied()
    }

    /// Fades to `clip` from the game time `now` on.
    pub fn restart_clip(&self, scene: &mut Scene, now: Span) -> Result<(), SceneError> {
        self.copies.iter().try_for_each(|&root| match self.playback(now) {
            Some(playback) => scene.cross_fade(root, playback, CROSS_FADE),
            None => scene.stop_clips(root),
        })
    }

    pub fn apply_clip_speed(&self, scene: &mut Scene, now: Span) -> Result<(), SceneError> {
        self.copies.iter().try_for_each(|&root| scene.set_clip_speed(root, self.clip_speed, now))
    }

    fn playback(&self, start: Span) -> Option<Playback> {
        Some(Playback::new(self.model.clips().get(self.clip?)?).starting_at(start).at_speed(self.clip_speed))
    }

    /// Where the tour is after so long, for these eyes.
    pub fn on_tour(&mut self, eyes: &[View], elapsed: Span) -> Transform {
        let field = match eyes {
            // In a wide window, half of all that it shows would not fit its height.
            [only] => Vec2::splat(field_of(only).min_element()),
            [left, ..] => field_of(left),
            [] => Vec2::splat(std::f32::consts::FRAC_PI_2),
        };
        self.track.take_if(|(laid_out_for, _)| *laid_out_for != field);
        let size = self.model.bounds().size();
        self.track.get_or_insert_with(|| (field, Tour::for_field_of_view(size, field).track())).1.sample(elapsed)
    }

    /// Puts each copy on the tour, at its own time.
    pub fn pose(&mut self, app: &mut App, elapsed: [Span; 2]) -> Result<(), SceneError> {
        for (index, side) in [1.0, -1.0].into_iter().enumerate().take(self.copies.len()) {
            let mut pose = self.on_tour(app.eyes(), elapsed[index]);
            if self.copies.len() > 1 {
                pose.translation.y += side * PAIRED_SCALE * Tour::SIZE / 2.0;
                pose.scale *= PAIRED_SCALE;
            }
            app.scene.set_transform(self.copies[index], pose)?;
        }
        Ok(())
    }
}

fn field_of(eye: &View) -> Vec2 {
    Vec2::new(eye.fov.right - eye.fov.left, eye.fov.up - eye.fov.down)
}
