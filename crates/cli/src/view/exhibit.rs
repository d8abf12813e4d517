//! The model that is on show, and its copies in the scene.

use std::path::Path;
use std::thread::JoinHandle;

use anyhow::Context;
use steadyframe::prelude::*;
use steadyframe::scene::{Aabb, Clip, Environment, Repeat, SceneError, Tour};
use steadyframe_core::View;

use crate::loading;
use crate::model_args::{ModelArgs, model_name};

/// A change of clip is blended over this time: long enough to hide the cut, and short enough to feel at once.
const CROSS_FADE: Span = Span::from_millis(250);
/// Each of two copies has this share of the size, and stands half of that above or below the tour, so that they never touch.
const PAIRED_SCALE: f32 = 0.55;
/// The poses of a clip whose bounds are joined. With fewer, a quick swing could leave the view; more delay a load.
const CLIP_SAMPLES: i64 = 32;

pub struct Exhibit {
    pub name: String,
    pub model: Model,
    pub splats: Option<Splats>,
    /// The index of the clip that plays.
    pub clip: Option<usize>,
    pub clip_speed: f64,
    /// `None` is the file's default materials.
    pub variant: Option<String>,
    /// The index of the model's camera that is looked through.
    pub camera: Option<usize>,
    /// The one that follows the frame's time, and the wall clock's if it is shown.
    copies: Vec<Entity>,
    /// A clip, and the box that the model stays in while it plays.
    reach: Option<(Option<usize>, Aabb)>,
    /// A clip, and the thread that works out its box.
    measuring: Option<(Option<usize>, JoinHandle<Aabb>)>,
    /// The size and the field of view that the tour was laid out for, and the tour.
    track: Option<((Vec3, Vec2), TransformTrack)>,
}

impl Exhibit {
    /// With no `clip` named, the first plays.
    pub fn new(path: Option<&Path>, model: Model, splats: Option<Splats>, clip: Option<&str>) -> anyhow::Result<Self> {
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
        if model.parts().next().is_none() && splats.as_ref().is_none_or(|splats| splats.count() == 0) {
            tracing::warn!("{name} has no meshes or splats, so there is nothing to see");
        }
        if !model.variants().is_empty() {
            tracing::info!("{name} has the variants {:?}", model.variants());
        }
        let (variant, model) = (model.variant().map(String::from), model.fitted(Tour::SIZE));
        Ok(Self {
            name,
            model,
            splats: splats.map(|splats| splats.fitted(Tour::SIZE)),
            clip,
            clip_speed: 1.0,
            variant,
            camera: None,
            copies: Vec::new(),
            reach: None,
            measuring: None,
            track: None,
        })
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
            let root = loading::spawn(scene, &self.model, self.splats.as_ref(), Transform::IDENTITY)?;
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

    /// Whether the box of the chosen clip is known. Sampling a clip can take many frames, so a thread does it, and the
    /// last box is used meanwhile.
    pub fn poll_reach(&mut self) -> bool {
        if let Some((clip, thread)) = self.measuring.take_if(|(_, thread)| thread.is_finished())
            && clip == self.clip
        {
            self.reach = Some((clip, thread.join().unwrap_or(self.model.bounds())));
        }
        if self.reach.is_some_and(|(clip, _)| clip == self.clip) {
            return true;
        }
        let Some(clip) = self.clip.and_then(|clip| self.model.clips().get(clip)).cloned() else {
            self.reach = Some((self.clip, loading::bounds(&self.model, self.splats.as_ref())));
            return true;
        };
        if self.measuring.is_none() {
            let model = self.model.clone();
            self.measuring = Some((self.clip, std::thread::spawn(move || reach_in(&model, &clip))));
        }
        false
    }

    /// The box around the model, through all of its clip. Only the first model's is worked out here, as the run starts.
    fn reach(&mut self) -> Aabb {
        if let Some((_, reach)) = self.reach {
            return reach;
        }
        let clip = self.clip.and_then(|clip| self.model.clips().get(clip));
        let reach = clip.map_or(loading::bounds(&self.model, self.splats.as_ref()), |clip| reach_in(&self.model, clip));
        self.reach.insert((self.clip, reach)).1
    }

    /// Where the middle of what is shown is after so long, for these eyes.
    pub fn on_tour(&mut self, eyes: &[View], elapsed: Span) -> Transform {
        let field = eyes.iter().map(field_of).reduce(Vec2::min).unwrap_or(Vec2::splat(std::f32::consts::FRAC_PI_2));
        let size = self.size();
        self.track.take_if(|(laid_out_for, _)| *laid_out_for != (size, field));
        self.track.get_or_insert_with(|| ((size, field), Tour::framing(size, field).track())).1.sample(elapsed)
    }

    /// Of the box around all copies.
    fn size(&mut self) -> Vec3 {
        let size = self.reach().size();
        if self.copies.len() > 1 { (size + Vec3::Y * self.pair_height()) * PAIRED_SCALE } else { size }
    }

    /// Under the model. That of a flat one is lower, as it would be seen edge-on.
    pub fn ground_height(&mut self) -> f32 {
        -self.size().y.max(Tour::SIZE / 4.0) / 2.0
    }

    /// Between the middles of two copies, before they are scaled.
    fn pair_height(&mut self) -> f32 {
        self.reach().size().y.max(Tour::SIZE)
    }

    /// Puts each copy on the tour, at its own time.
    pub fn pose(&mut self, app: &mut App, elapsed: [Span; 2]) -> Result<(), SceneError> {
        for (index, side) in [1.0, -1.0].into_iter().enumerate().take(self.copies.len()) {
            let mut pose = self.on_tour(app.eyes(), elapsed[index]);
            if self.copies.len() > 1 {
                pose.translation.y += side * PAIRED_SCALE * self.pair_height() / 2.0;
                pose.scale *= PAIRED_SCALE;
            }
            pose.translation -= pose.rotation * (pose.scale * self.reach().center());
            app.scene.set_transform(self.copies[index], pose)?;
        }
        Ok(())
    }
}

/// The scene's bounds also hold what the model's own leave out, such as a far speck. So only the sides that the clip
/// moves are taken from them.
fn reach_in(model: &Model, clip: &Asset<Clip>) -> Aabb {
    let mut scene = Scene::with_environment(Environment::uniform(Vec3::ZERO));
    let root = scene.spawn_model(model, Transform::IDENTITY);
    scene.update();
    let (at_rest, mut moved) = (scene.bounds(), Aabb::EMPTY);
    if scene.play(root, Playback::new(clip).repeating(Repeat::Once)).is_ok() {
        for sample in 0..=CLIP_SAMPLES {
            scene.animate_at(clip.duration() * sample / CLIP_SAMPLES);
            scene.update();
            moved = moved.union(scene.bounds());
        }
    }
    let Aabb { min, max } = model.bounds();
    let reach = Aabb {
        min: Vec3::select(moved.min.cmplt(at_rest.min), moved.min, min),
        max: Vec3::select(moved.max.cmpgt(at_rest.max), moved.max, max),
    };
    if reach.size().is_finite() { reach } else { model.bounds() }
}

/// The widest field that is centred on an eye's axis and lies within its own.
fn field_of(eye: &View) -> Vec2 {
    2.0 * Vec2::new(eye.fov.right.min(-eye.fov.left), eye.fov.up.min(-eye.fov.down))
}
