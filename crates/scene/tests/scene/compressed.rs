//! KTX2 textures stay compressed.
#![cfg(feature = "ktx2")]

use serde_json::json;
use steadyframe_scene::PixelFormat::{Astc4x4, Bc7, Etc2Rgb, Etc2Rgba, Rgba8};
use steadyframe_scene::{ColorSpace, Texture};

use crate::ktx2_file::{texture, uastc};
use crate::support::{Gltf, fixture};

fn ramp(_: u32, x: u32, y: u32) -> [u8; 4] {
    [x as u8, 255 - y as u8, 90, if y < 64 { 255 } else { 255 - x as u8 / 2 }]
}

#[test]
fn each_gpu_gets_the_format_that_loses_least() {
    let [etc1s, uastc] =
        ["etc1s", "uastc"].map(|kind| texture(&fixture(&format!("quarters-{kind}.ktx2")), ColorSpace::Srgb));
    let gpus: [(&[_], _); 4] = [
        (&[Astc4x4, Etc2Rgb, Etc2Rgba], [Etc2Rgba, Astc4x4]),
        (&[Bc7], [Bc7; 2]),
        (&[Etc2Rgb, Etc2Rgba], [Etc2Rgba; 2]),
        (&[], [Rgba8; 2]),
    ];
    for (formats, expected) in gpus {
        for (texture, format) in [&etc1s, &uastc].into_iter().zip(expected) {
            assert_eq!(texture.best_format(4096, |format| formats.contains(&format)), format);
            let levels = texture.levels_in(format, 4096).unwrap();
            assert_eq!(levels.len(), 6);
            assert_eq!(
                levels.iter().map(|level| level.pixels.len() as u64).sum::<u64>(),
                texture.byte_count_in(format, 4096)
            );
            assert!(levels.iter().all(|level| level.pixels.iter().any(|&byte| byte != 0)), "{format:?}");
            assert!(texture.byte_count() < 1000, "no decoded copy is kept");
        }
    }
    // From 2×1 down no level is whole blocks.
    assert_eq!(uastc.best_format(2, |_| true), Rgba8);
}

#[test]
fn the_files_own_mips_are_used() {
    let texture = texture(&uastc([24, 20], 5, |level, _, _| [level as u8 * 50; 4]), ColorSpace::Srgb);
    let levels: Vec<_> = texture.levels().iter().map(|level| (level.width, level.height, level.pixels[0])).collect();
    assert_eq!(levels, [(24, 20, 0), (12, 10, 50), (6, 5, 100), (3, 2, 150), (1, 1, 200)]);
}

#[test]
fn missing_mips_are_made_and_compressed() {
    let made = texture(&uastc([256, 128], 1, ramp), ColorSpace::Linear);
    assert!(made.byte_count() < 256 * 128 * 3 / 2);
    let exact = Texture::new(256, 128, made.levels()[0].pixels.clone(), ColorSpace::Linear).unwrap();
    assert_eq!(made.levels().len(), 9);
    // A block of a smaller level spans a whole plane of colours, which no line fits.
    for (made, exact) in made.levels().iter().zip(exact.levels()).take(4) {
        let error: usize = made.pixels.iter().zip(&exact.pixels).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
        assert!(error < 4 * exact.pixels.len(), "{error} at a width of {}", made.width);
    }
}

#[test]
fn a_size_that_is_not_whole_blocks_is_stretched_unless_it_is_small() {
    let small = texture(&uastc([7, 5], 1, ramp), ColorSpace::Srgb);
    assert_eq!((small.width(), small.height(), small.best_format(4096, |_| true)), (7, 5, Rgba8));
    let large = texture(&uastc([250, 131], 8, ramp), ColorSpace::Srgb);
    assert_eq!((large.width(), large.height(), large.best_format(4096, |_| true)), (252, 132, Astc4x4));
    for (x, y) in [(1, 1), (250, 2), (2, 130), (250, 130)] {
        let found = large.levels()[0].pixels.as_chunks::<4>().0[(y * 252 + x) as usize];
        assert!(found.iter().zip(ramp(0, x, y)).all(|(a, b)| a.abs_diff(b) <= 5), "{found:?} at {x}, {y}");
    }
}

#[test]
fn a_model_takes_its_ktx2_image_before_the_fallback() {
    let mut gltf = Gltf::textured(&fixture("quarters.png"), json!({"emissiveTexture": {"index": 0}}));
    gltf.texture(&fixture("quarters-uastc.ktx2"));
    gltf.json["textures"][0]["extensions"] = json!({"KHR_texture_basisu": {"source": 1}});
    assert_eq!(gltf.instance().material.emissive_map.as_ref().unwrap().texture.best_format(4096, |_| true), Astc4x4);
}
