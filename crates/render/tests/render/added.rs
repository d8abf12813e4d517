//! Passes that users add.

use std::sync::{Arc, Mutex};

use glam::{Vec3, Vec4};
use steadyframe_core::View;
use steadyframe_gpu::{Gpu, TimedFrame};
use steadyframe_render::{
    Access, AntiAliasing, ComputePipeline, EffectPipeline, Pass, PassContext, ScenePipeline, Settings,
};
use steadyframe_scene::{AlphaMode, Material};
use wgpu::PrimitiveTopology::TriangleList;
use wgpu::util::DeviceExt;

use crate::rig::{Rig, assert_near, count, head, linear, plain, unlit};

const GREEN: [u8; 4] = [0, 255, 0, 255];
const RED: [u8; 4] = [255, 0, 0, 255];
/// Over the middle of the view, 2 m away.
const VERTEX: &str = "@vertex fn vertex(id: VertexId) -> @builtin(position) vec4f {
    return project(id, vec3f(f32(id.vertex & 1u) * 4.0 - 1.0, f32(id.vertex >> 1u) * 4.0 - 1.0, -2.0));
}
";
const FRAGMENT: &str = "@fragment fn fragment() -> @location(0) vec4f { return vec4f(0.0, 1.0, 0.0, 1.0); }";

pub fn heavy() -> Settings {
    Settings { anti_aliasing: AntiAliasing::MsaaTaa, foveation: true, ..plain() }
}

/// A green triangle, until frame 10,000.
pub struct Triangle {
    pipeline: ScenePipeline,
    access: Access,
    error: Arc<Mutex<Option<String>>>,
}

impl Triangle {
    pub fn new() -> Self {
        Self::of(ScenePipeline::new([VERTEX, FRAGMENT].concat(), TriangleList))
    }

    fn of(pipeline: ScenePipeline) -> Self {
        Self { pipeline, access: Access::Scene, error: Arc::default() }
    }
}

impl Pass for Triangle {
    fn name(&self) -> &'static str {
        "triangle"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        self.pipeline.prepare(context, None);
        *self.error.lock().unwrap() = self.pipeline.error().map(String::from);
        (context.time.index < 10_000).then_some(self.access)
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        self.pipeline.bind(pass);
        pass.draw(0..3, 0..1);
    }
}

/// It reads what its `Access` names, and covers the picture with its shader's colours.
pub struct Effect(pub EffectPipeline, pub Access);

impl Pass for Effect {
    fn name(&self) -> &'static str {
        "effect"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        self.0.prepare(context, None);
        Some(Access::Target | self.1)
    }

    fn encode(&mut self, context: &PassContext<'_>, encoder: &mut wgpu::CommandEncoder, timed: &mut TimedFrame) {
        self.0.draw(self.name(), context, encoder, timed, None);
    }
}

#[test]
fn an_added_pass_draws_into_the_scene_from_the_latched_camera() {
    let mut rig = Rig::stereo(192, plain());
    rig.renderer.add_pass(Triangle::new());
    rig.card([0.2, 0.2], unlit(Vec3::X), [0.0, 0.0, -1.0]);
    for settings in [plain(), heavy()] {
        (*rig.set(), rig.views) = (settings, head(0.0));
        assert_eq!(rig.passes().contains(&"triangle"), settings.tiled == Some(false));
        let picture = rig.draw();
        assert_eq!([96, 120, 192 + 120].map(|x| picture.pixel(x, 96)), [RED, GREEN, GREEN]);
        let encoded = rig.encode();
        rig.views = head(180.0);
        assert_eq!(count(&rig.show(encoded), |[_, green, ..]| green > 0), 0);
    }
    (rig.time.index, rig.views) = (10_000, head(0.0));
    assert_eq!(count(&rig.draw(), |[_, green, ..]| green > 0), 0);
}

#[test]
fn it_draws_before_or_after_what_is_transparent() {
    for (access, expected) in [(Access::Scene, [188, 188, 0, 255]), (Access::Transparent, GREEN)] {
        let mut rig = Rig::mono(16, plain());
        let pane =
            Material { base_color: Vec4::new(1.0, 0.0, 0.0, 0.5), alpha_mode: AlphaMode::Blend, ..unlit(Vec3::X) };
        rig.card([9.0, 9.0], pane, [0.0, 0.0, -3.0]);
        let pipeline = ScenePipeline::new([VERTEX, FRAGMENT].concat(), TriangleList).without_depth_writes();
        rig.renderer.add_pass(Triangle { access, ..Triangle::of(pipeline) });
        assert_near(rig.draw().pixel(8, 8), expected, 1);
    }
}

#[test]
fn an_awaited_pipeline_is_in_the_first_frame_that_needs_it_and_stalls_no_other() {
    for (first_index, green, most_stalls) in [(0, 16 * 16, 1), (10_000, 0, 0)] {
        let mut rig = Rig::mono(16, plain());
        rig.draw();
        let before = rig.renderer.stats().stalls;
        let everywhere = VERTEX.replace("4.0 - 1.0", "40.0 - 9.0") + FRAGMENT;
        rig.renderer.add_pass(Triangle::of(ScenePipeline::new(everywhere, TriangleList).awaited()));
        rig.time.index += first_index;
        assert_eq!(count(&rig.frame(), |pixel| pixel == GREEN), green);
        // A compile that ends before the frame looks is no stall.
        assert!(rig.renderer.stats().stalls - before <= most_stalls);
    }
}

#[test]
fn without_history_taa_neither_blends_nor_shakes_what_it_draws() {
    let stripes = "@fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(vec3f(f32((u32(at.x) + u32(frame.taa_weight < 0.3)) & 1u)), 1.0);
    }";
    let wgsl = ["#import steadyframe::camera::{VertexId, frame, project_unjittered}\n", VERTEX, stripes].concat();
    let pipeline = ScenePipeline::new(wgsl.replace("project(", "project_unjittered("), TriangleList);
    let mut rig = Rig::mono(32, Settings { anti_aliasing: AntiAliasing::Taa, ..plain() });
    rig.renderer.add_pass(Triangle::of(pipeline.without_history()));
    // The stripes swap in the fourth frame, as TAA's weight falls.
    let (first, swapped, later) = (rig.draw(), rig.draw_frames(3), rig.draw());
    assert_eq!([first.pixel(15, 15), swapped.pixel(15, 15)], [[255; 4], [0, 0, 0, 255]]);
    assert_eq!(swapped, later);
}

struct Corners(ScenePipeline, wgpu::Buffer);

impl Pass for Corners {
    fn name(&self) -> &'static str {
        "corners"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        self.0.prepare(context, None);
        Some(Access::Scene)
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        self.0.bind(pass);
        pass.set_vertex_buffer(0, self.1.slice(..));
        pass.draw(0..3, 0..1);
    }
}

#[test]
fn it_can_have_vertex_buffers_and_import_the_camera_itself() {
    const CORNERS: &[wgpu::VertexBufferLayout<'_>] = &[wgpu::VertexBufferLayout {
        array_stride: 12,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    }];
    let vertex = "#import steadyframe::camera::{VertexId, view_of, views}
        @vertex fn vertex(@location(0) corner: vec3f, id: VertexId) -> @builtin(position) vec4f {
            return views[view_of(id)].clip_from_world * vec4f(corner, 1.0);
        }";
    let mut rig = Rig::stereo(16, plain());
    let contents = bytemuck::cast_slice(&[[0f32, -9.0, -2.0], [9.0, 0.0, -2.0], [0.0, 9.0, -2.0]]);
    let buffer = wgpu::util::BufferInitDescriptor { label: None, contents, usage: wgpu::BufferUsages::VERTEX };
    let pipeline = ScenePipeline::new([vertex, FRAGMENT].concat(), TriangleList).with_vertex_buffers(CORNERS);
    rig.renderer.add_pass(Corners(pipeline, rig.gpu.device().create_buffer_init(&buffer)));
    assert_eq!(count(&rig.draw(), |pixel| pixel == GREEN), 16 * 16);
}

#[test]
fn its_depth_reaches_the_compositor_whatever_its_fragment_stage_takes_and_gives() {
    let takes_position = "struct In { @builtin(position) place: vec4f, @builtin(front_facing) is_front: bool }
        @fragment fn fragment(in: In) -> @location(0) vec4f { if in.place.x > 40.0 { discard; } return vec4f(1.0); }";
    let gives_depth = "struct Out { @builtin(frag_depth) depth: f32, @location(0) color: vec4f }
        @fragment fn fragment() -> Out { return Out(0.25, vec4f(1.0)); }";
    let near = View::NEAR / 2.0;
    for (fragment, expected) in [(FRAGMENT, [near; 2]), (takes_position, [near, 0.0]), (gives_depth, [0.25; 2])] {
        for anti_aliasing in [AntiAliasing::Msaa, AntiAliasing::MsaaTaa] {
            let mut rig = Rig::stereo(64, Settings { anti_aliasing, ..plain() });
            rig.target = rig.target.clone().with_offscreen_depth(&rig.gpu);
            rig.renderer.add_pass(Triangle::of(ScenePipeline::new([VERTEX, fragment].concat(), TriangleList)));
            rig.draw();
            let depths = [32, 48].map(|x| rig.depths()[(64 + 32) * 64 + x]);
            assert!(depths.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-4), "{depths:?}");
        }
    }
}

#[test]
fn a_broken_shader_is_a_message_with_its_file_and_line_and_the_frames_go_on() {
    let in_group_1 = "@group(1) @binding(0) var<uniform> color: vec4f;
        @fragment fn fragment() -> @location(0) vec4f { return color; }";
    let cases = [
        ("@fragment fn fragment() -> @location(0) vec4f {\n return vec4f(gren); }", "glow.wgsl:5:"),
        ("@fragment fn fragment() -> @location(0) vec4f {\n\n return 1u }", "glow.wgsl:6:"),
        ("fn wrong() -> f32 { }", "glow.wgsl:4:"),
        ("#import steadyframe::nothing::thing\nfn f() { thing(); }", "glow.wgsl:5:"),
        ("", "glow.wgsl: "),
        (in_group_1, "glow.wgsl: "),
    ];
    let mut rig = Rig::mono(16, plain());
    rig.card([9.0, 9.0], unlit(Vec3::X), [0.0, 0.0, -3.0]);
    for (fragment, place) in cases {
        let pass = Triangle::of(ScenePipeline::new([VERTEX, fragment].concat(), TriangleList).named("glow.wgsl"));
        let error = pass.error.clone();
        rig.renderer.add_pass(pass);
        assert_eq!(rig.draw().pixel(8, 8), RED);
        let error = error.lock().unwrap().clone().unwrap();
        assert!(error.contains(place), "{error}");
    }
    rig.renderer.add_pass(Triangle::new());
    assert_eq!(rig.draw().pixel(8, 8), GREEN);

    let unnamed = Triangle::of(ScenePipeline::new("fn", TriangleList));
    let error = unnamed.error.clone();
    rig.renderer.add_pass(unnamed);
    rig.draw();
    assert!(error.lock().unwrap().as_ref().unwrap().contains(file!()));
}

/// A compute shader keeps the right eye's place, and a draw fills the view with it as a colour.
struct EyeColor {
    compute: ComputePipeline,
    draw: ScenePipeline,
    layout: wgpu::BindGroupLayout,
    group: wgpu::BindGroup,
}

impl EyeColor {
    fn new(gpu: &Gpu) -> Self {
        let compute = "#import steadyframe::camera::views
            @group(1) @binding(0) var<storage, read_write> place: vec4f;
            @compute @workgroup_size(1) fn keep() { place = vec4f(views[1].position, 1.0); }";
        let draw = "@group(1) @binding(0) var<storage, read_write> place: vec4f;
            @vertex fn vertex(id: VertexId) -> @builtin(position) vec4f {
                return vec4f(f32(id.vertex & 1u) * 4.0 - 1.0, f32(id.vertex >> 1u) * 4.0 - 1.0, 0.5, 1.0);
            }
            @fragment fn fragment() -> @location(0) vec4f { return place; }";
        let (device, label, usage) = (gpu.device(), None, wgpu::BufferUsages::STORAGE);
        let ty = wgpu::BufferBindingType::Storage { read_only: false };
        let entries = &[wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: wgpu::ShaderStages::COMPUTE | wgpu::ShaderStages::FRAGMENT,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        }];
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
        let buffer =
            device.create_buffer(&wgpu::BufferDescriptor { label, size: 16, usage, mapped_at_creation: false });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout: &layout, entries });
        Self {
            compute: ComputePipeline::new(compute, "keep"),
            draw: ScenePipeline::new(draw, TriangleList),
            layout,
            group,
        }
    }
}

impl Pass for EyeColor {
    fn name(&self) -> &'static str {
        "eye colour"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        self.compute.prepare(context, Some(&self.layout));
        self.draw.prepare(context, Some(&self.layout));
        Some(Access::Compute | Access::Scene)
    }

    fn compute(&self, pass: &mut wgpu::ComputePass<'_>) {
        self.compute.bind(pass);
        pass.set_bind_group(1, &self.group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        self.draw.bind(pass);
        pass.set_bind_group(1, &self.group, &[]);
        pass.draw(0..3, 0..1);
    }
}

#[test]
fn a_compute_pass_runs_before_the_scene_with_the_latched_camera() {
    let mut rig = Rig::stereo(16, plain());
    rig.renderer.add_pass(EyeColor::new(&rig.gpu));
    assert!(rig.passes().contains(&"eye colour"));
    let encoded = rig.encode();
    rig.views[1].pose.position = [0.0, 1.0, 0.0];
    assert_eq!(count(&rig.show(encoded), |pixel| pixel != GREEN), 0);
}

#[test]
fn an_effect_reads_each_eyes_colour_depth_and_motion_by_every_route() {
    let wgsl = "#import steadyframe::picture::{color_at, depth_at, motion_at}
        @fragment fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f {
            return vec4f(color_at(uv).b, depth_at(uv) * 10.0, -motion_at(uv).x * 20.0, 1.0);
        }";
    let msaa = Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() };
    for (settings, pixels) in [(plain(), 1.0), (msaa, 0.5), (heavy(), 1.0)] {
        let mut rig = Rig::stereo(192, settings);
        (rig.pixels, rig.target) = (pixels, rig.target.clone().with_offscreen_depth(&rig.gpu));
        rig.renderer
            .add_pass(Effect(EffectPipeline::new(wgsl), Access::ReadColor | Access::ReadDepth | Access::ReadMotion));
        let card = rig.card([3.0, 9.0], unlit(Vec3::Z), [1.2, 0.0, -2.0]);
        rig.draw();
        // A fortieth of the view's width.
        rig.place(card).translation.x += 0.1;
        let picture = rig.draw();
        let side = picture.height;
        for left in [0, side] {
            assert_eq!(picture.pixel(left + side / 4, side / 2), [0, 0, 0, 255]);
            for x in [side / 2 + 4, side - 4] {
                let got = picture.pixel(left + x, side / 2).map(linear);
                let expected = [1.0, View::NEAR / 2.0 * 10.0, 0.5];
                assert!(
                    got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 0.02),
                    "{got:?} with {settings:?}"
                );
            }
        }
    }
}
