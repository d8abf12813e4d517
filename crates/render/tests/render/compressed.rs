//! KTX2 textures in the GPU's block format.

#[path = "../../../scene/tests/scene/ktx2_file.rs"]
mod ktx2_file;

use glam::Vec3;
use steadyframe_gpu::{Gpu, Picture, Target};
use steadyframe_render::{Renderer, ToneMap};
use steadyframe_scene::{ColorSpace, Material, Texture, TextureMap};
use wgpu::Features;

use self::ktx2_file::{texture, uastc};
use crate::rig::{Rig, assert_near, count, differing, plain, save, unlit};

const BLOCK_FORMATS: [Features; 3] =
    [Features::TEXTURE_COMPRESSION_ASTC, Features::TEXTURE_COMPRESSION_BC, Features::TEXTURE_COMPRESSION_ETC2];

/// A rig whose device has no block format but `kept`.
fn rig_with(kept: Features) -> Rig {
    let mut requirements = Renderer::requirements();
    for format in BLOCK_FORMATS {
        requirements.optional_features.set(format, kept.contains(format));
    }
    let mut rig = Rig::mono(128, plain());
    rig.gpu = Gpu::headless(&requirements).unwrap();
    rig.permit = rig.gpu.permit().unwrap();
    rig.renderer = Renderer::with_cache(&rig.gpu, plain(), None);
    rig.target = Target::offscreen(&rig.gpu, [128, 128], 1).unwrap();
    rig.set().look.tone_map = ToneMap::Linear;
    rig
}

fn show(rig: &mut Rig, texture: Texture, side: f32, [x, y]: [f32; 2]) {
    rig.card(
        [side, side],
        Material { base_color_map: Some(TextureMap::new(texture)), ..unlit(Vec3::ONE) },
        [x, y, -1.0],
    );
}

/// What the driver's allocator has given to textures.
fn allocated(rig: &Rig) -> u64 {
    let report = rig.gpu.device().generate_allocator_report().expect("Vulkan and Direct3D report their memory");
    report.allocations.iter().filter(|allocation| allocation.name == "map").map(|allocation| allocation.size).sum()
}

#[test]
fn a_ktx2_texture_takes_under_a_third_of_the_gpu_memory() {
    // With mips, without, and in a size that is not whole blocks.
    let files = [([512, 512], 10), ([512, 256], 1), ([501, 333], 9)]
        .map(|(size, levels)| uastc(size, levels, |_, _, _| [99; 4]));
    let [compressed, decoded] = [Features::all(), Features::empty()].map(|kept| {
        let mut rig = rig_with(kept);
        files.iter().for_each(|file| show(&mut rig, texture(file, ColorSpace::Srgb), 1.0, [0.0; 2]));
        rig.load();
        allocated(&rig)
    });
    assert!(decoded >= (512 * 512 + 512 * 256 + 501 * 333) * 4 * 4 / 3, "{decoded}");
    assert!(compressed * 3 <= decoded, "{compressed} bytes against {decoded}");
}

fn gallery(rig: &mut Rig) -> Picture {
    let fixture = |kind: &str| std::fs::read(format!("../scene/tests/scene/fixtures/quarters-{kind}.ktx2")).unwrap();
    let ramp = |_, x: u32, y: u32| [x as u8, y as u8, 128, 255];
    let files = [fixture("etc1s"), fixture("uastc"), uastc([250, 131], 1, ramp), uastc([252, 196], 1, ramp)];
    for (file, x) in files.iter().zip([-0.75, -0.25, 0.25, 0.75]) {
        show(rig, texture(file, ColorSpace::Srgb), 0.5, [x, 0.5]);
    }
    // The second level is green, and this card is half the texture's size on the screen.
    let green_mip = uastc([64, 64], 7, |level, _, _| if level == 1 { [0, 128, 0, 255] } else { [255, 0, 0, 255] });
    show(rig, texture(&green_mip, ColorSpace::Srgb), 0.5, [-0.5, -0.5]);
    show(rig, texture(&green_mip, ColorSpace::Linear), 0.5, [0.5, -0.5]);
    rig.draw()
}

#[test]
fn every_block_format_of_the_gpu_looks_as_rgba8_does() {
    let reference = gallery(&mut rig_with(Features::empty()));
    assert_near(reference.pixel(32, 96), [0, 128, 0, 255], 12);
    assert_near(reference.pixel(96, 96), [0, 188, 0, 255], 12);
    assert!(count(&reference, |[red, _, blue, _]| red < 20 && blue > 235) > 200, "no blue quarters");
    let features = Gpu::headless(&Renderer::requirements()).unwrap().device().features();
    let formats: Vec<_> = BLOCK_FORMATS.into_iter().filter(|&format| features.contains(format)).collect();
    assert!(!formats.is_empty(), "this GPU has no block format");
    for format in formats {
        let picture = gallery(&mut rig_with(format));
        let path = save("compressed", &picture);
        assert_eq!(differing(&reference, &picture, 12), 0, "{format:?}: {path}");
    }
}
