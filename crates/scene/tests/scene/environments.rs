//! Radiance and OpenEXR files.

use steadyframe_scene::Environment;
use steadyframe_scene::glam::Vec3;

use crate::support::{assert_says, png};

/// A Radiance file of grey pixels from 1 to 255, with no compression.
fn radiance(header: &str, resolution: &str, greys: &[u8]) -> Vec<u8> {
    let pixels = greys.iter().flat_map(|&grey| [grey, grey, grey, 136]);
    format!("#?RADIANCE\n{header}FORMAT=32-bit_rle_rgbe\n\n{resolution}\n").bytes().chain(pixels).collect()
}

fn load(bytes: &[u8]) -> Environment {
    Environment::from_bytes("sky", bytes).unwrap()
}

#[test]
fn an_hdr_file_keeps_a_sun_that_no_half_float_holds() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let pixels = [[4_194_304.0, 2_097_152.0, 0.0], [0.25; 3]].repeat(8);
    let encoded: Vec<_> = pixels.iter().copied().map(image::Rgb).collect();
    image::codecs::hdr::HdrEncoder::new(&file).encode(&encoded, 16, 1).unwrap();
    assert_eq!(Environment::load(&file).unwrap().pixels(), pixels.into_iter().map(Vec3::from).collect::<Vec<_>>());
}

#[test]
fn all_eight_orientations_give_one_picture() {
    let files = [
        ("-Y 2 +X 3", [10, 20, 30, 40, 50, 60]),
        ("-Y 2 -X 3", [30, 20, 10, 60, 50, 40]),
        ("+Y 2 +X 3", [40, 50, 60, 10, 20, 30]),
        ("+Y 2 -X 3", [60, 50, 40, 30, 20, 10]),
        ("+X 3 -Y 2", [10, 40, 20, 50, 30, 60]),
        ("+X 3 +Y 2", [40, 10, 50, 20, 60, 30]),
        ("-X 3 -Y 2", [30, 60, 20, 50, 10, 40]),
        ("-X 3 +Y 2", [60, 30, 50, 20, 40, 10]),
    ];
    for (resolution, greys) in files {
        let map = load(&radiance("", resolution, &greys));
        assert_eq!((map.width(), map.height()), (3, 2));
        assert_eq!(map.pixels(), [10.0, 20.0, 30.0, 40.0, 50.0, 60.0].map(Vec3::splat), "{resolution}");
    }
}

#[test]
fn exposures_and_colour_corrections_are_divided_out() {
    let pixel = |header| load(&radiance(header, "-Y 1 +X 1", &[64])).pixels()[0];
    assert_eq!(pixel("EXPOSURE=4\n"), Vec3::splat(16.0));
    assert_eq!(pixel("EXPOSURE= 4.0e+00\r\nEXPOSURE=0.5\nCOLORCORR=1 2 4\n"), Vec3::new(32.0, 16.0, 8.0));
    assert_eq!(pixel("old.hdr:\n\tEXPOSURE=4\nEXPOSURE=0\nEXPOSURE=much\n"), Vec3::splat(64.0));
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    for (bytes, cause) in [
        (radiance("", "-Y 20000 +X 40000", &[]), "limit"),
        (radiance("", "-Y 8192 +X 16384", &[]), "cut short"),
        (radiance("", "-Y 2 +X 2", &[9; 3]), "cut short"),
        (radiance("", "-Y 2 +Y 2", &[9; 4]), "resolution"),
        (radiance("FORMAT=32-bit_rle_xyze\n", "-Y 1 +X 1", &[9]), "xyze"),
        (png(1, &[[0; 4]]), "PNG"),
        (vec![], "empty"),
    ] {
        assert_says(&Environment::from_bytes("sky.hdr", &bytes).unwrap_err().to_string(), &["sky.hdr", cause]);
    }
}

#[cfg(feature = "exr")]
#[test]
fn open_exr_is_read_in_any_layout() {
    use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage, f16};
    let color = |x: usize, y: usize| Vec3::new(x as f32, y as f32, if x == 5 { 1e7 } else { 0.5 });
    let expected: Vec<_> = (0..20).flat_map(|y| (0..40).map(move |x| color(x, y))).collect();
    let encodings =
        [Encoding::UNCOMPRESSED, Encoding::FAST_LOSSLESS, Encoding::SMALL_LOSSLESS, Encoding::SMALL_FAST_LOSSLESS];
    for (encoding, layer) in encodings.into_iter().zip(["", "ViewLayer.Combined.", "", "sky."]) {
        let [red, green, blue] = ["R", "G", "B"].map(|name| format!("{layer}{name}"));
        let channels = SpecificChannels::build().with_channel(&*red).with_channel(&*green).with_channel(&*blue);
        let channels = channels.with_pixel_fn(|Vec2(x, y)| (f16::from_f32(x as f32), y as f32, color(x, y).z));
        let mut file = std::io::Cursor::new(Vec::new());
        Image::from_encoded_channels((40, 20), encoding, channels).write().to_buffered(&mut file).unwrap();
        let bytes = file.into_inner();
        assert!(load(&bytes).pixels() == expected, "{encoding:?}");
        assert!(Environment::from_bytes("cut.exr", &bytes[..bytes.len() - 9]).is_err());
    }
}
