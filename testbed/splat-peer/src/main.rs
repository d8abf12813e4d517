//! Draws what `steadyframe bench FILE --json` drew, with `wgpu-3dgs-viewer` at its defaults, and times it. Then it
//! scores the left eye of both pictures against a plain CPU renderer, and prints JSON.
//!
//! usage: splat-peer FILE SUMMARY.json OURS.png PEER.png

#[path = "../../../crates/splats/tests/splats/reference.rs"]
mod reference;

use std::error::Error;
use std::time::Instant;

use glam::{Affine3A, Mat4, Quat, Vec3};
use serde_json::{Value, from_value, json};
use steadyframe_splats::SplatData;
use wgpu_3dgs_viewer::core::{Gaussian, GaussianDisplayMode, GaussianMaxStdDev, GaussianShDegree, glam as their_glam};
use wgpu_3dgs_viewer::{CameraPod, Viewer};

use self::reference::Eye;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Not sRGB, so that it blends as the splats were trained.
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [file, summary, ours, theirs] = &arguments[..] else {
        return Err("usage: splat-peer FILE SUMMARY.json OURS.png PEER.png".into());
    };
    let summary: Value = serde_json::from_slice(&std::fs::read(summary)?)?;
    let [data] = &SplatData::load(file)?[..] else { return Err("the file has to hold one set of splats".into()) };
    let placements: Vec<[f32; 12]> = from_value(summary["splats"]["placements"].clone())?;
    let placements: Vec<_> = placements.iter().map(Affine3A::from_cols_array).collect();
    let eyes = eyes(&summary)?;

    let clouds: Vec<_> = placements.iter().map(|&placement| (data, placement)).collect();
    let (reference, drawn) = std::thread::scope(|scope| {
        let reference = scope.spawn(|| reference::render(&clouds, eyes[0]));
        let drawn = draw(data, &placements, eyes, &summary);
        (reference.join(), drawn)
    });
    let (reference, (frame_ms, submit_ms, picture)) = (reference.map_err(|_| "the reference has failed")?, drawn?);
    picture.save(theirs)?;
    let score = |picture: &image::RgbImage, background| {
        let width = eyes[0].size[0];
        reference::psnr(&reference, background, |index| picture[(index as u32 % width, index as u32 / width)].0)
    };
    let encode = |value: f32| if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    let our_background = Vec3::from_array(from_value(summary["splats"]["background"].clone())?).map(encode);
    let (peer_db, our_db) = (score(&picture, Vec3::ZERO), score(&image::open(ours)?.into_rgb8(), our_background));
    println!("{}", json!({ "frame_ms": frame_ms, "submit_ms": submit_ms, "peer_db": peer_db, "our_db": our_db }));
    Ok(())
}

fn eyes(summary: &Value) -> Result<[Eye; 2]> {
    let poses: [([f32; 3], [f32; 4]); 2] = from_value(summary["splats"]["eyes"].clone())?;
    let (field, size) = (from_value(summary["splats"]["field"].clone())?, from_value(summary["size"].clone())?);
    let head = Vec3::from(poses[0].0).midpoint(poses[1].0.into());
    Ok(poses.map(|(position, turn)| {
        let pose = Affine3A::from_rotation_translation(Quat::from_array(turn), position.into());
        Eye { pose, head, field, size }
    }))
}

/// The copies differ only in their places, so they go into one buffer, and the viewer sorts them together.
fn gaussians(data: &SplatData, placements: &[Affine3A]) -> Vec<Gaussian> {
    let copy = |placement: &Affine3A| {
        let shift = (placements[0].inverse() * *placement).translation.into();
        data.splats.iter().enumerate().map(move |(index, splat)| {
            let mut sh = [their_glam::Vec3::ZERO; 15];
            sh.iter_mut().zip(data.harmonics_of(index)).for_each(|(sh, given)| *sh = given.map(f32::from).into());
            let shift: Vec3 = shift;
            Gaussian {
                rot: their_glam::Quat::from_array(splat.rotation.normalize().to_array()),
                pos: (splat.position + shift).to_array().into(),
                color: splat.color.extend(splat.opacity).to_array().map(|value| (value * 255.0 + 0.5) as u8).into(),
                sh,
                scale: splat.scale.to_array().into(),
            }
        })
    };
    placements.iter().flat_map(copy).collect()
}

fn camera(eye: Eye) -> CameraPod {
    let size = their_glam::UVec2::from(eye.size).as_vec2();
    CameraPod {
        view: their_glam::Mat4::from_cols_array(&Mat4::from(eye.pose.inverse()).to_cols_array()),
        proj: their_glam::camera::rh::proj::directx::perspective(eye.field, size.x / size.y, 0.05, 1000.0),
        size,
        _padding: [0; 2],
    }
}

/// The milliseconds of a frame, those of them that the CPU spent on submitting it, and the left eye's picture.
fn draw(
    data: &SplatData,
    placements: &[Affine3A],
    eyes: [Eye; 2],
    summary: &Value,
) -> Result<(f64, f64, image::RgbImage)> {
    let (device, queue) = open(summary["adapter"].as_str().unwrap_or_default())?;
    let mut viewer = <Viewer>::new(&device, FORMAT, &gaussians(data, placements))?;
    let (scale, rotation, translation) = placements[0].to_scale_rotation_translation();
    let rotation = their_glam::Quat::from_array(rotation.to_array());
    viewer.update_model_transform(&queue, translation.to_array().into(), rotation, scale.to_array().into());
    let degree = GaussianShDegree::new(data.degree as u8).ok_or("the degree is too high")?;
    viewer.update_gaussian_transform(
        &queue,
        1.0,
        GaussianDisplayMode::Splat,
        degree,
        false,
        GaussianMaxStdDev::default(),
    );

    let [width, height] = eyes[0].size;
    let targets = eyes.map(|_| {
        device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        })
    });
    let mut time = |frames: u32| -> Result<(f64, f64)> {
        let encode = |index: u32| {
            let mut encoder = device.create_command_encoder(&Default::default());
            viewer.render(&mut encoder, &targets[index as usize % 2].create_view(&Default::default()));
            encoder.finish()
        };
        let commands: Vec<_> = (0..2 * frames).map(encode).collect();
        let start = Instant::now();
        for (commands, &eye) in commands.into_iter().zip(eyes.iter().cycle()) {
            viewer.update_camera_with_pod(&queue, &camera(eye));
            queue.submit([commands]);
        }
        let submitted = start.elapsed();
        device.poll(wgpu::PollType::wait_indefinitely())?;
        let [frame, submit] = [start.elapsed(), submitted].map(|span| span.as_secs_f64() * 1e3 / f64::from(frames));
        Ok((frame, submit))
    };
    let [frames, timed]: [u32; 2] = from_value(json!([summary["frames"], summary["timed_frames"]]))?;
    time(frames - timed)?;
    let (frame_ms, submit_ms) = time(timed)?;
    Ok((frame_ms, submit_ms, read(&device, &queue, &targets[0])?))
}

fn open(name: &str) -> Result<(wgpu::Device, wgpu::Queue)> {
    // As in ours, wgpu does not check indirect draws on the GPU.
    let flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags,
        backends: wgpu::Backends::PRIMARY,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
    let adapter = adapters.iter().find(|adapter| adapter.get_info().name == name).ok_or("that GPU is not here")?;
    let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
    Ok(pollster::block_on(adapter.request_device(&descriptor))?)
}

fn read(device: &wgpu::Device, queue: &wgpu::Queue, texture: &wgpu::Texture) -> Result<image::RgbImage> {
    let row = (4 * texture.width()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (row * texture.height()).into(),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., |_| {});
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let bytes = buffer.get_mapped_range(..)?;
    let pixel = |x: u32, y: u32| image::Rgb([0, 1, 2].map(|channel| bytes[(y * row + 4 * x + channel) as usize]));
    Ok(image::RgbImage::from_fn(texture.width(), texture.height(), pixel))
}
