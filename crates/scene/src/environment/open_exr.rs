//! OpenEXR: the first layer that has red, green and blue.

use exr::meta::attribute::EnvironmentMap;
use exr::meta::header::Header;
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel, Vec2};
use glam::Vec3;

use super::{Cause, Environment};
use crate::Texture;

pub(super) fn read(bytes: &[u8]) -> Result<Environment, Cause> {
    let chunks = exr::block::read(std::io::Cursor::new(bytes), false)?;
    let side = |length: usize| u32::try_from(length).unwrap_or(u32::MAX);
    for size in chunks.headers().iter().flat_map(|it| [it.layer_size, it.shared_attributes.display_window.size]) {
        Texture::check_size(side(size.0), side(size.1))?;
    }
    let (header, [red, green, blue]) = (chunks.headers().iter())
        .find_map(|header| Some((header, color_channels(header)?)))
        .ok_or("it is an OpenEXR picture without R, G and B channels")?;
    if header.own_attributes.environment_map == Some(EnvironmentMap::Cube) {
        return Err("it is an OpenEXR cube map".into());
    }
    // The stored pixels may cover only a part of the picture, or more than all of it.
    let window = header.shared_attributes.display_window;
    let (Vec2(width, height), start) = (window.size, header.own_attributes.layer_position);
    let [left, top] =
        [(start.0, window.position.0), (start.1, window.position.1)].map(|(a, b)| a as isize - b as isize);
    let set = move |pixels: &mut Vec<[f32; 3]>, Vec2(x, y): Vec2<usize>, color: (f32, f32, f32)| {
        let (x, y) = (x.wrapping_add_signed(left), y.wrapping_add_signed(top));
        if x < width && y < height {
            pixels[y * width + x] = color.into();
        }
    };
    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels()
        .required(red.as_str())
        .required(green.as_str())
        .required(blue.as_str())
        .collect_pixels(move |_, _| vec![[0.0; 3]; width * height], set)
        .first_valid_layer()
        .all_attributes()
        .non_parallel()
        .from_chunks(chunks)?;
    let pixels = image.layer_data.channel_data.pixels;
    Ok(Environment::from_pixels(side(width), side(height), pixels.into_iter().map(Vec3::from)))
}

/// Plain `R`, `G` and `B`, or else those of a named layer, such as Blender's `ViewLayer.Combined.R`.
fn color_channels(header: &Header) -> Option<[String; 3]> {
    let names: Vec<_> = header.channels.list.iter().map(|channel| channel.name.to_string()).collect();
    let layers = names.iter().filter_map(|name| name.strip_suffix('R')).filter(|layer| layer.ends_with('.'));
    let combined = layers.clone().filter(|layer| layer.ends_with("Combined."));
    let mut candidates = std::iter::once("").chain(combined).chain(layers.take(1));
    candidates
        .find_map(|layer| {
            Some(['R', 'G', 'B'].map(|color| format!("{layer}{color}")))
                .filter(|three| three.iter().all(|name| names.contains(name)))
        })
        .filter(|_| !header.deep)
}
