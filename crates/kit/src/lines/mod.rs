//! Immediate-mode lines: drawn for one frame, with no entity.

mod pass;
mod trail;

use std::ops::Range;

use glam::{Vec3, Vec4};
use steadyframe_engine::core::FrameTime;
use steadyframe_engine::scene::{Entity, Scene, SceneError};
use steadyframe_engine::{App, Extension, LateInput, Result};

use self::pass::{LinePass, Segment, Segments};
pub use self::trail::Trail;

/// About two pixels of a headset, at a distance of 2 m.
const DEFAULT_WIDTH: f32 = 0.004;

/// Lines and trails, on [`App`]. A line is drawn in the frame whose update asks for it. It is unlit, has round ends, and
/// is hidden by what is in front of it.
///
/// ```
/// # use steadyframe_engine::prelude::*;
/// # use steadyframe_kit::Lines;
/// App::new("Axis").on_update(|app, _| {
///     app.line(Vec3::ZERO, Vec3::X).color([1.0, 0.0, 0.0, 1.0]).width(0.01);
///     Ok(())
/// });
/// ```
pub trait Lines {
    /// Draws a line between two points of the world. If they are the same, it is a dot.
    fn line(&mut self, from: Vec3, to: Vec3) -> &mut Line;

    /// Draws a line through points of the world. Colour and width change by equal steps from point to point.
    fn polyline(&mut self, points: impl IntoIterator<Item = Vec3>) -> &mut Line;

    /// Draws a line in an entity's space. It is latched and hidden with the entity, so one on a hand does not lag.
    fn line_on(&mut self, entity: Entity, from: Vec3, to: Vec3) -> &mut Line;

    /// Gives an entity a trail, in place of any that it has.
    fn add_trail(&mut self, entity: Entity, trail: Trail) -> Result<(), SceneError>;

    /// Starts to compile the lines' shader. Call it before the run, or the first frame that has a line waits for that.
    fn preload_lines(&mut self);

    /// The points in the world of each line and trail of the last frame, for a test.
    fn lines(&self) -> Vec<Vec<Vec3>>;
}

impl Lines for App {
    fn line(&mut self, from: Vec3, to: Vec3) -> &mut Line {
        self.polyline([from, to])
    }

    fn polyline(&mut self, points: impl IntoIterator<Item = Vec3>) -> &mut Line {
        state(self).coming.add_evenly(points, None)
    }

    fn line_on(&mut self, entity: Entity, from: Vec3, to: Vec3) -> &mut Line {
        state(self).coming.add_evenly([from, to], Some(entity))
    }

    fn add_trail(&mut self, entity: Entity, trail: Trail) -> Result<(), SceneError> {
        self.preload_lines();
        self.scene.insert(entity, (trail,))
    }

    fn preload_lines(&mut self) {
        state(self);
    }

    fn lines(&self) -> Vec<Vec<Vec3>> {
        let Some(State { drawn, .. }) = self.resources.get() else { return Vec::new() };
        let points =
            |line: &Line| drawn.points[line.points.clone()].iter().filter_map(|point| point.in_world(&self.scene));
        drawn.lines.iter().map(|line| points(line).collect()).collect()
    }
}

/// A line of this frame. It starts white and 4 mm wide.
#[derive(Debug)]
pub struct Line {
    points: Range<usize>,
    color: Vec4,
    end_color: Option<Vec4>,
    width: f32,
    end_width: Option<f32>,
}

impl Line {
    /// Its colour: linear sRGB and alpha.
    pub fn color(&mut self, color: impl Into<Vec4>) -> &mut Self {
        self.color = color.into();
        self
    }

    /// The colour that it changes to along its length.
    pub fn end_color(&mut self, color: impl Into<Vec4>) -> &mut Self {
        self.end_color = Some(color.into());
        self
    }

    /// Its width in metres. Where that is less than a pixel, the line is drawn fainter.
    pub fn width(&mut self, width: f32) -> &mut Self {
        self.width = width;
        self
    }

    /// The width that it changes to along its length.
    pub fn end_width(&mut self, width: f32) -> &mut Self {
        self.end_width = Some(width);
        self
    }

    fn radius_at(&self, along: f32) -> f32 {
        (self.width + (self.end_width.unwrap_or(self.width) - self.width) * along).max(0.0) / 2.0
    }

    fn premultiplied_at(&self, along: f32) -> [f32; 4] {
        let premultiplied = |color: Vec4| color.with_w(1.0) * color.w.clamp(0.0, 1.0);
        premultiplied(self.color).lerp(premultiplied(self.end_color.unwrap_or(self.color)), along).into()
    }
}

#[derive(Clone, Copy)]
struct Point {
    position: Vec3,
    /// From 0 at the line's start to 1 at its end.
    along: f32,
    /// The entity in whose space the position is, or the world's.
    space: Option<Entity>,
}

impl Point {
    fn in_world(&self, scene: &Scene) -> Option<Vec3> {
        match self.space {
            Some(entity) if !scene.is_visible(entity) => None,
            Some(entity) => scene.world_transform(entity).map(|space| space.transform_point3(self.position)),
            None => Some(self.position),
        }
    }
}

#[derive(Default)]
struct LineList {
    lines: Vec<Line>,
    points: Vec<Point>,
}

impl LineList {
    fn add(&mut self, points: impl IntoIterator<Item = Point>) -> &mut Line {
        let first = self.points.len();
        self.points.extend(points);
        let points = first..self.points.len();
        self.lines.push_mut(Line { points, color: Vec4::ONE, end_color: None, width: DEFAULT_WIDTH, end_width: None })
    }

    fn add_evenly(&mut self, positions: impl IntoIterator<Item = Vec3>, space: Option<Entity>) -> &mut Line {
        let added =
            self.add(positions.into_iter().map(|position| Point { position, along: 0.0, space })).points.clone();
        let steps = added.len().max(2) - 1;
        for (step, point) in self.points[added].iter_mut().enumerate() {
            point.along = step as f32 / steps as f32;
        }
        let last = self.lines.len() - 1;
        &mut self.lines[last]
    }

    /// A line gives one segment for each point after its first, so the count is the same before and after the latch.
    fn write_segments(&self, line: &Line, scene: &Scene, segments: &mut [Segment]) {
        let points = &self.points[line.points.clone()];
        let mut ends = points
            .iter()
            .filter_map(|point| Some((point.in_world(scene).filter(|position| position.is_finite())?, point.along)));
        segments.fill(bytemuck::Zeroable::zeroed());
        let Some(mut start) = ends.next() else { return };
        let segment = |before, [start, end]: [(Vec3, f32); 2]| Segment {
            before,
            after: end.0,
            ends: [start, end].map(|(position, along)| position.extend(line.radius_at(along)).into()),
            colors: [start, end].map(|(_, along)| line.premultiplied_at(along)),
        };
        // It stays a dot unless a later point is somewhere else.
        segments[0] = segment(start.0, [start; 2]);
        let (mut before, mut count) = (start.0, 0);
        for end in ends {
            if end.0 != start.0 {
                segments[count] = segment(before, [start, end]);
                if count > 0 {
                    segments[count - 1].after = end.0;
                }
                (before, count) = (start.0, count + 1);
            }
            start = end;
        }
    }

    /// Writes the segments of the lines that pass a test, at their places among those of all lines.
    fn write(&self, scene: &Scene, segments: &mut Vec<Segment>, is_wanted: impl Fn(&Point) -> bool) {
        let count = |line: &Line| line.points.len().max(2) - 1;
        segments.resize(self.lines.iter().map(count).sum(), bytemuck::Zeroable::zeroed());
        let mut first = 0;
        for line in &self.lines {
            if self.points[line.points.clone()].first().is_none_or(&is_wanted) {
                self.write_segments(line, scene, &mut segments[first..][..count(line)]);
            }
            first += count(line);
        }
    }
}

#[derive(Default)]
struct State {
    coming: LineList,
    drawn: LineList,
}

fn state(app: &mut App) -> &mut State {
    app.resource_or_else(|app| {
        let segments = Segments::default();
        app.add_pass(LinePass::new(segments.clone()));
        app.add_extension(HandOver(segments));
        State::default()
    })
}

/// Hands each frame's lines to the pass.
struct HandOver(Segments);

impl Extension for HandOver {
    fn after_update(&mut self, app: &mut App, time: FrameTime) -> Result {
        let Some(State { coming, drawn }) = app.resources.get_mut() else { return Ok(()) };
        trail::draw(&mut app.scene, time.game_time, coming);
        std::mem::swap(coming, drawn);
        coming.lines.clear();
        coming.points.clear();
        drawn.write(&app.scene, &mut self.0.lock(), |_| true);
        Ok(())
    }

    fn late(&mut self, late: &mut LateInput<'_>) {
        if let Some(State { drawn, .. }) = late.resources.get() {
            drawn.write(late.scene(), &mut self.0.lock(), |first| first.space.is_some());
        }
    }
}
