//! egui as a window's overlay. The window's thread gathers the input and paints; the app's runs the interface.

use std::sync::mpsc::{self, Receiver, Sender};

use egui::epaint::ClippedPrimitive;
use egui::{PlatformOutput, RawInput, TexturesDelta, ViewportId};
use steadyframe_core::Permit;
use steadyframe_gpu::{Gpu, Target};
use winit::event::WindowEvent;
use winit::window::Window;

use super::overlay;
use crate::{App, Overlay};

impl App {
    /// Shows an egui interface over the window's picture, or the mirror's. Set it before the run.
    ///
    /// After the window's device is lost egui starts afresh, with an empty memory.
    pub fn on_ui(&mut self, mut show: impl FnMut(&mut App, &mut egui::Ui) + 'static) {
        let (requests, inbox) = mpsc::channel();
        self.set_overlay(EguiOverlay { requests, session: None }, move |app| {
            inbox.try_iter().take(1).for_each(|request: Request| request.answer(|ui| show(app, ui)));
            Ok(())
        });
    }
}

/// Asks the app's thread for one pass of the interface.
struct Request {
    context: egui::Context,
    input: RawInput,
    reply: Sender<Answer>,
}

struct Answer {
    shapes: Vec<ClippedPrimitive>,
    textures: Textures,
    platform: PlatformOutput,
    pixels_per_point: f32,
    uncovered: egui::Rect,
}

/// Changes that may be dropped unapplied, which egui's own type asserts against.
struct Textures(TexturesDelta);

impl Drop for Textures {
    fn drop(&mut self) {
        self.0.clear();
    }
}

impl Request {
    fn answer(self, mut show: impl FnMut(&mut egui::Ui)) {
        let mut uncovered = egui::Rect::EVERYTHING;
        let output = self.context.run_ui(self.input, |ui| {
            show(ui);
            uncovered = ui.available_rect_before_wrap();
        });
        let answer = Answer {
            shapes: self.context.tessellate(output.shapes, output.pixels_per_point),
            textures: Textures(output.textures_delta),
            platform: output.platform_output,
            pixels_per_point: output.pixels_per_point,
            uncovered,
        };
        // The window may have gone meanwhile.
        self.reply.send(answer).ok();
    }
}

struct EguiOverlay {
    requests: Sender<Request>,
    session: Option<Session>,
}

/// egui on one device.
struct Session {
    gpu: Gpu,
    input: egui_winit::State,
    painter: Option<egui_wgpu::Renderer>,
    /// The pass that is under way. There is one at a time, so input never queues.
    awaited: Option<Receiver<Answer>>,
    shapes: Vec<ClippedPrimitive>,
    /// What the last pass wants of the window, such as a cursor.
    platform: Option<PlatformOutput>,
    pixels_per_point: f32,
    /// Where the pointer is, and the part of the window that no panel covers, in points.
    pointer: egui::Pos2,
    uncovered: egui::Rect,
}

impl Session {
    fn new(gpu: &Gpu, window: &Window) -> Self {
        let (context, pixels_per_point) = (egui::Context::default(), window.scale_factor() as f32);
        let side = Some(gpu.device().limits().max_texture_dimension_2d as usize);
        let input =
            egui_winit::State::new(context, ViewportId::ROOT, window, Some(pixels_per_point), window.theme(), side);
        Self {
            gpu: gpu.clone(),
            input,
            painter: None,
            awaited: None,
            shapes: Vec::new(),
            platform: None,
            pixels_per_point,
            pointer: egui::Pos2::ZERO,
            uncovered: egui::Rect::EVERYTHING,
        }
    }

    /// Takes over the awaited pass if it has come, and gives its changes to the textures.
    fn collect(&mut self) -> Option<Textures> {
        let answer = self.awaited.as_ref()?.try_recv().ok()?;
        (self.awaited, self.shapes, self.platform) = (None, answer.shapes, Some(answer.platform));
        (self.pixels_per_point, self.uncovered) = (answer.pixels_per_point, answer.uncovered);
        Some(answer.textures)
    }
}

impl Overlay for EguiOverlay {
    fn window_event(&mut self, window: &Window, event: &WindowEvent) -> bool {
        let Some(session) = &mut self.session else { return false };
        if let WindowEvent::CursorMoved { position, .. } = event {
            session.pointer = egui::pos2(position.x as f32, position.y as f32) / session.pixels_per_point;
        }
        // egui goes by where the pointer was in its last pass, which a quick click or a tap has left.
        let is_pointers = matches!(event, WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. });
        session.input.on_window_event(window, event).consumed
            || (is_pointers && !session.uncovered.contains(session.pointer))
    }

    fn update(&mut self, window: &Window, gpu: &Gpu) {
        self.session.take_if(|session| session.gpu != *gpu);
        let session = self.session.get_or_insert_with(|| Session::new(gpu, window));
        if let Some(platform) = session.platform.take() {
            session.input.handle_platform_output(window, platform);
        }
        if session.awaited.is_none() {
            let (reply, answer) = mpsc::channel();
            let (context, input) = (session.input.egui_ctx().clone(), session.input.take_egui_input(window));
            session.awaited = self.requests.send(Request { context, input, reply }).ok().map(|()| answer);
        }
    }

    fn draw(&mut self, gpu: &Gpu, target: &Target, permit: &Permit) {
        let Some(session) = self.session.as_mut().filter(|session| session.gpu == *gpu) else { return };
        let mut textures = session.collect().unwrap_or(Textures(TexturesDelta::default()));
        let (device, guard) = (gpu.device(), gpu.queue(permit));
        #[allow(unsafe_code)]
        // SAFETY: egui's painter only writes through the queue, and keeps no clone.
        let queue = unsafe { guard.as_wgpu() };
        let painter = session
            .painter
            .get_or_insert_with(|| egui_wgpu::Renderer::new(device, target.format(), Default::default()));
        for (id, changes) in textures.0.set.drain() {
            changes.iter().for_each(|change| painter.update_texture(device, queue, id, change));
        }
        let screen =
            egui_wgpu::ScreenDescriptor { size_in_pixels: target.size(), pixels_per_point: session.pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut commands = painter.update_buffers(device, queue, &mut encoder, &session.shapes, &screen);
        commands.push(encoder.finish());
        commands.push(overlay::pass(gpu, target, wgpu::LoadOp::Load, |pass| {
            painter.render(pass, &session.shapes, &screen)
        }));
        queue.submit(commands);
        textures.0.free.drain().for_each(|id| painter.free_texture(&id));
    }
}
