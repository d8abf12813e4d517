//! The host on a made-up camera and a screen in memory, on the virtual clock.
#![allow(clippy::unwrap_used)]

use std::cell::Cell;
use std::rc::Rc;

use glam::{Mat4, Quat, Vec3};
use steadyframe_ar::{AmbientLight, ArHost, Camera, CameraImage};
use steadyframe_core::{
    Ended, Ending, FrameLoop, Host, HostError, HostTraits, Instant, Offer, Permit, Pose, Span, Status, Step, Take,
    View, Views,
};
use steadyframe_gpu::{Gpu, Picture, Requirements, Target, wgpu};

const PERIOD: Span = Span::from_micros(16_667);
/// A lamp that the camera sees as a white spot on dark red.
const LAMP: Vec3 = Vec3::new(0.2, 0.15, -2.0);

struct Screen {
    target: Target,
    now: Instant,
    shown_at: Instant,
}

impl Host for Screen {
    type Target = Target;

    fn traits(&self) -> HostTraits {
        HostTraits::named("screen")
    }

    fn status(&mut self) -> Result<Status, HostError> {
        Ok(Status::ACTIVE)
    }

    fn take(&mut self, _: u64) -> Result<Take, HostError> {
        self.now = self.now.max(self.shown_at);
        self.shown_at = self.now + PERIOD;
        Ok(Take::Frame(Offer::at(self.shown_at)))
    }

    fn acquire(&mut self, _: &Permit) -> Result<Option<Target>, HostError> {
        Ok(Some(self.target.clone()))
    }

    fn views(&mut self, _: Instant) -> Result<Option<Views>, HostError> {
        Ok(None)
    }

    fn end(&mut self, _: Ending<'_>) -> Result<Ended, HostError> {
        Ok(Ended::default())
    }

    fn now(&self) -> Instant {
        self.now
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.now = self.now.max(instant);
    }
}

/// It has moved on each time that it is read.
#[derive(Clone, Default)]
struct Phone {
    quarter_turns: u32,
    reads: u32,
    is_lost: bool,
    lumens: Rc<Cell<f32>>,
}

impl Camera for Phone {
    fn read(&mut self, image: &mut CameraImage) -> Result<bool, HostError> {
        self.reads += 1;
        let position = Vec3::X * (self.reads % 5) as f32 * 0.08;
        // The screen is upright, so the sensor is turned the other way.
        let turn = Quat::from_rotation_z(-std::f32::consts::FRAC_PI_2 * self.quarter_turns as f32);
        let seen = turn.inverse() * (LAMP - position);
        let (focal_length, principal_point) = ([150.0, 140.0], [84.0, 57.0]);
        let x = principal_point[0] + focal_length[0] * seen.x / -seen.z;
        let y = principal_point[1] - focal_length[1] * seen.y / -seen.z;
        let is_lit = |index: u32| ((index % 160) as f32 + 0.5 - x).hypot((index / 160) as f32 + 0.5 - y) < 3.0;
        *image = CameraImage {
            size: [160, 120],
            luma: (0..160 * 120).map(|index| if is_lit(index) { 255 } else { 38 }).collect(),
            chroma: [106, 192].repeat(80 * 60),
            focal_length,
            principal_point,
            pose: Some(Pose { position: position.into(), orientation: turn.into() }).filter(|_| !self.is_lost),
            quarter_turns: self.quarter_turns,
            light: Some(AmbientLight { lumens: self.lumens.get(), kelvin: 6500.0 }),
        };
        Ok(true)
    }
}

struct Rig<C: Camera = Phone> {
    gpu: Gpu,
    frames: FrameLoop<ArHost<Screen, C>>,
}

impl<C: Camera> Rig<C> {
    fn new(size: [u32; 2], camera: C) -> Self {
        let gpu = Gpu::headless(&Requirements::default()).unwrap();
        let target = Target::offscreen(&gpu, size, 1).unwrap();
        let (format, now) = (target.format(), Instant::ZERO + Span::from_secs(1));
        let host = ArHost::new(Screen { target, now, shown_at: now }, &gpu, format, camera);
        Self { gpu, frames: FrameLoop::new(host) }
    }

    /// Draws a frame of one premultiplied colour, and gives its latched view and what the screen shows.
    fn draw(&mut self, color: wgpu::Color) -> (View, Picture) {
        loop {
            let frame = match self.frames.step().unwrap() {
                Step::Frame(frame) => frame,
                Step::Wait(wait) => {
                    wait.sleep();
                    continue;
                }
                _ => continue,
            };
            assert_eq!(frame.time().presentation, frame.host().screen().shown_at);
            let mut frame = frame.updated().unwrap().encoded().latch().unwrap();
            let (view, target) = (frame.views()[0], frame.target().clone());
            assert!(target.passthrough);
            // A later look must not replace the image that the view belongs to.
            frame.host_mut().views(Instant::ZERO).unwrap();
            let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
            let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(color), store: wgpu::StoreOp::Store };
            let color = wgpu::RenderPassColorAttachment {
                view: target.color.array_view(),
                depth_slice: None,
                resolve_target: None,
                ops,
            };
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(color)],
                ..Default::default()
            });
            self.gpu.queue(frame.permit()).submit([encoder.finish()]);
            frame.submitted();
            return (view, target.read(&self.gpu, &self.gpu.permit().unwrap()).unwrap());
        }
    }
}

#[test]
fn a_point_in_the_world_projects_onto_its_place_in_the_backdrop_however_the_phone_is_held() {
    for (quarter_turns, [width, height]) in [(0, [200, 100]), (1, [100, 200]), (2, [120, 110]), (3, [150, 160])] {
        let mut rig = Rig::new([width, height], Phone { quarter_turns, ..Phone::default() });
        for _ in 0..4 {
            let (view, picture) = rig.draw(wgpu::Color::TRANSPARENT);
            let clip = Mat4::from_cols_array_2d(&view.clip_from_world()).project_point3(LAMP);
            let expected = Vec3::new((clip.x + 1.0) * width as f32, (1.0 - clip.y) * height as f32, 0.0) / 2.0;
            let pixels = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
            let lit = pixels.filter(|&(x, y)| picture.pixel(x, y)[1] > 128);
            let lit: Vec<_> = lit.map(|(x, y)| Vec3::new(x as f32 + 0.5, y as f32 + 0.5, 0.0)).collect();
            let centre = lit.iter().sum::<Vec3>() / lit.len() as f32;
            assert!(centre.distance(expected) < 0.7, "{quarter_turns} turns: at {centre}, not {expected}");
            assert!(Quat::from_array(view.pose.orientation).angle_between(Quat::IDENTITY) < 0.01);
        }
    }
}

#[test]
fn the_picture_covers_the_image_by_its_alpha_and_only_while_the_camera_is_tracked() {
    let corner = |is_lost, color| Rig::new([64, 48], Phone { is_lost, ..Phone::default() }).draw(color).1.pixel(0, 47);
    let assert_near = |got: [u8; 4], wanted: [u8; 4]| {
        assert!(got.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(wanted) <= 2), "{got:?}, not {wanted:?}");
    };
    assert_near(corner(false, wgpu::Color::TRANSPARENT), [128, 0, 0, 255]);
    assert_near(corner(false, wgpu::Color::BLUE), [0, 0, 255, 255]);
    assert_near(corner(false, wgpu::Color { r: 0.0, g: 0.0, b: 0.5, a: 0.5 }), [92, 0, 188, 255]);
    assert_near(corner(true, wgpu::Color::BLUE), [128, 0, 0, 255]);
}

#[test]
fn the_light_is_passed_on_when_it_changes_and_at_most_once_a_second() {
    let phone = Phone::default();
    let mut rig = Rig::new([8, 8], phone.clone());
    let mut heard_in = |frames, lumens| {
        phone.lumens.set(lumens);
        let heard = (0..frames).filter_map(|_| {
            rig.draw(wgpu::Color::TRANSPARENT);
            rig.frames.host_mut().take_light()
        });
        heard.map(|light| light.lumens).collect::<Vec<_>>()
    };
    assert_eq!(heard_in(10, 1000.0), [1000.0]);
    assert_eq!(heard_in(10, 500.0), []);
    assert_eq!(heard_in(60, 400.0), [400.0]);
    assert_eq!(heard_in(90, 410.0), []);

    let [red, green, blue] = AmbientLight { lumens: 1000.0, kelvin: 2700.0 }.radiance();
    assert!(red > 1.0 && green < 1.0 && blue < 0.5);
    assert_eq!(
        AmbientLight { lumens: 500.0, kelvin: 6500.0 }.radiance().map(|channel| (channel * 1e3).round()),
        [500.0; 3]
    );
}

#[test]
fn an_image_whose_planes_do_not_fit_its_size_is_an_error() {
    struct Broken;
    impl Camera for Broken {
        fn read(&mut self, image: &mut CameraImage) -> Result<bool, HostError> {
            Phone::default().read(image)?;
            image.chroma.pop();
            Ok(true)
        }
    }
    let error = Rig::new([8, 8], Broken).frames.host_mut().views(Instant::ZERO).unwrap_err();
    assert!(error.to_string().contains("160x120"), "{error}");
}
