//! The device, targets and the timer, on whichever GPU the machine has.
#![allow(clippy::unwrap_used)]

use steadyframe_core::{Gate, Permit, Refused, Span, system_clock};
use steadyframe_gpu::{FrameTimer, Gpu, GpuError, Requirements, Target, TimedFrame, wgpu};

fn gpu() -> Gpu {
    Gpu::headless(&Requirements::default()).unwrap()
}

/// Clears the left eye to red and the right one to blue.
fn encode(gpu: &Gpu, timer: &mut FrameTimer, target: &Target, frame: u64) -> (TimedFrame, wgpu::CommandBuffer) {
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let mut timed = timer.begin(frame, &mut encoder);
    for (view, color) in target.color.layer_views().iter().zip([wgpu::Color::RED, wgpu::Color::BLUE]) {
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(color), store: wgpu::StoreOp::Store };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops,
            })],
            timestamp_writes: timed.render_pass("clear"),
            ..Default::default()
        });
    }
    let commands = timed.finish(encoder);
    (timed, commands)
}

#[test]
fn a_frame_is_reported_at_the_first_poll_after_it_ends_and_a_dropped_one_never() {
    let gpu = gpu();
    let permit = gpu.permit().unwrap();
    let (mut timer, target) = (FrameTimer::new(&gpu), Target::offscreen(&gpu, [70, 30], 2).unwrap());
    for frame in 1..=40 {
        let (timed, commands) = encode(&gpu, &mut timer, &target, frame);
        if frame % 3 == 0 {
            continue;
        }
        let before = system_clock::now();
        timer.submit(&gpu.queue(&permit), timed, [commands]);
        gpu.wait_idle().unwrap();
        let report = timer.poll().unwrap();
        assert_eq!(report.frame, frame);
        assert!(before <= report.start && report.start < report.end && report.end <= system_clock::now());
        assert!(matches!(report.passes[..], [("clear", span)] if span >= Span::ZERO));
        assert_eq!(timer.poll(), None);
    }
    let picture = target.read(&gpu, &permit).unwrap();
    assert_eq!((picture.width, picture.height), (140, 30));
    assert_eq!([picture.pixel(69, 29), picture.pixel(70, 0)], [[255, 0, 0, 255], [0, 0, 255, 255]]);
}

#[test]
fn an_error_and_a_lost_device_are_states() {
    let gpu = gpu();
    assert!(matches!(Target::offscreen(&gpu, [0, 1 << 20], 2), Err(GpuError::TargetSize { .. })));
    assert_eq!(gpu.check(), Ok(()));
    let usage = wgpu::BufferUsages::empty();
    let _ =
        gpu.device().create_buffer(&wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: false });
    assert!(matches!(gpu.check(), Err(GpuError::Rejected(_))));
    gpu.device().destroy();
    assert!(matches!(gpu.wait_idle(), Err(GpuError::Lost(_))));
}

#[test]
fn a_missing_limit_is_named() {
    let limits = wgpu::Limits { max_bind_groups: 1000, ..wgpu::Limits::downlevel_defaults() };
    let error = Gpu::headless(&Requirements { limits, ..Default::default() }).unwrap_err();
    assert!(error.to_string().contains("max_bind_groups of 1000"), "{error}");
}

fn opens(gpu: &Gpu, permit: &Permit) -> bool {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(gpu.queue(permit)))).is_ok()
}

fn loop_gate() -> Gate {
    let gate = Gate::new();
    gate.claim_loop_thread();
    gate
}

#[test]
fn a_permit_opens_only_the_queue_that_its_gate_guards() {
    let (gpu, other) = (gpu(), gpu());
    assert!(opens(&gpu, &gpu.permit().unwrap()));
    assert!(!opens(&gpu, &other.permit().unwrap()) && !opens(&gpu, &Gate::new().try_permit().unwrap()));

    let (first, second) = (loop_gate(), loop_gate());
    assert!(opens(&gpu, &first.try_permit().unwrap()) && !opens(&gpu, &second.try_permit().unwrap()));
    gpu.attach(&second);
    assert!(opens(&gpu, &first.try_permit().unwrap()) && opens(&gpu, &second.try_permit().unwrap()));
}

#[test]
fn a_loops_gate_rules_the_gpus_own_permits_and_its_probe() {
    let (gpu, gate) = (gpu(), loop_gate());
    let early = gpu.permit().unwrap();
    gpu.attach(&gate);
    gate.close();
    assert_eq!((gpu.permit().err(), gpu.multiview()), (Some(Refused::Closed), false));
    assert!(opens(&gpu, &early) && !gate.is_drained());
    drop(early);
    assert!(gate.is_drained());
    gate.shut_down();
    assert!(opens(&gpu, &gpu.permit().unwrap()));
}
