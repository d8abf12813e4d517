//! The built-in model. Its thin bright wires and fine pattern show judder and aliasing at once.
//!
//! Lengths are the regulation board's, in metres. Its face is at z = 0 and looks along +Z.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use glam::{Vec2, Vec3};

use crate::model::Node;
use crate::shapes::Vertex;
use crate::{ColorSpace, Drawable, Material, Mesh, MeshData, Model, Part, Texture, TextureMap};

/// Clockwise from the top.
const SCORES: [u8; 20] = [20, 1, 18, 4, 13, 6, 10, 15, 2, 17, 3, 19, 7, 16, 8, 11, 14, 9, 12, 5];
/// The outer radii of the bull, the outer bull, the inner singles, the trebles, the outer singles and the doubles.
const RINGS: [f32; 6] = [0.006_35, 0.015_9, 0.099, 0.107, 0.162, 0.170];
const RADIUS: f32 = 0.225_5;
const THICKNESS: f32 = 0.038;
/// The middle of the thickness that the rules allow for a wire, halved.
const WIRE_RADIUS: f32 = 0.000_75;
/// The numbers are bent from wire and hang from a ring, as on a real board.
const NUMBER_RING: f32 = 0.213;
const DIGIT_HEIGHT: f32 = 0.027;
const DIGIT_WIRE_RADIUS: f32 = 0.001_35;
/// Steps across a sector. With six, the rim is within 0.1 mm of a circle; fewer show corners from close by.
const SECTOR_STEPS: u32 = 6;
/// The side of the sisal's tile in texels, and the tiles across a metre: a fibre is 0.5 mm. Coarser looks like gravel.
const FIBRE_TEXELS: u32 = 256;
const TILES_PER_METRE: f32 = 8.0;

const BLACK: Vec3 = Vec3::new(0.016, 0.016, 0.018);
const CREAM: Vec3 = Vec3::new(0.80, 0.66, 0.40);
const RED: Vec3 = Vec3::new(0.62, 0.018, 0.022);
const GREEN: Vec3 = Vec3::new(0.008, 0.27, 0.07);

impl Model {
    /// A regulation dartboard, 451 mm across, that faces +Z.
    pub fn dartboard() -> Self {
        let sisal = Material { roughness: 0.95, base_color_map: fibres().map(TextureMap::new), ..Material::default() };
        let steel = Material { metallic: 1.0, roughness: 0.35, ..Material::colored(Vec3::new(0.78, 0.79, 0.8)) };
        let enamel = Material { roughness: 0.4, ..Material::colored(Vec3::splat(0.9)) };
        let parts = [(beds(), sisal), (steelwork(), steel), (numbers(), enamel)]
            .map(|(data, material)| Part { mesh: Mesh::from_checked(data).into(), material: material.into() });
        let drawable = Some(Drawable::from_parts(parts));
        Self::from_nodes(vec![Node { name: Some("dartboard".into()), drawable, ..Node::default() }], Vec3::ZERO)
    }
}

/// The direction of a sector's middle. Its edges are half a sector to each side.
fn toward(sector: f32) -> Vec2 {
    (sector.rem_euclid(20.0) / 20.0 * TAU).sin_cos().into()
}

fn beds() -> MeshData {
    let mut data = MeshData::default();
    let mut add_bed = |sector: usize, inner: f32, outer: f32, z: f32, normal: Vec3, color: Vec3| {
        data.add_grid(SECTOR_STEPS, 1, |uv| {
            let radius = if uv.y == 0.0 { outer } else { inner };
            let position = (toward(sector as f32 + (uv.x - 0.5) * normal.z) * radius).extend(z);
            Vertex { position, normal, tangent: Vec3::X }
        });
        data.colors.resize(data.positions.len(), color.extend(1.0));
    };
    for sector in 0..SCORES.len() {
        let (single, multiple) = if sector % 2 == 0 { (BLACK, RED) } else { (CREAM, GREEN) };
        let mut inner = 0.0;
        for (outer, color) in
            RINGS.into_iter().chain([RADIUS]).zip([RED, GREEN, single, multiple, single, multiple, BLACK])
        {
            add_bed(sector, inner, outer, 0.0, Vec3::Z, color);
            inner = outer;
        }
        add_bed(sector, 0.0, RADIUS, -THICKNESS, Vec3::NEG_Z, BLACK);
    }
    data.uvs[0] = data.positions.iter().map(|position| position.truncate() * TILES_PER_METRE).collect();
    data.tangents.clear();
    data
}

/// The cut ends of sisal: grey noise that darkens the beds by up to a third.
fn fibres() -> Option<Texture> {
    let noise = BuildHasherDefault::<DefaultHasher>::default();
    let greys = (0..FIBRE_TEXELS * FIBRE_TEXELS).map(|texel| 255 - (noise.hash_one(texel) % 44) as u8);
    let pixels = greys.flat_map(|grey| [grey, grey, grey, 255]).collect();
    Texture::new(FIBRE_TEXELS, FIBRE_TEXELS, pixels, ColorSpace::Srgb).ok()
}

fn circle(radius: f32) -> Vec<Vec2> {
    (0..=20 * SECTOR_STEPS).map(|step| toward(step as f32 / SECTOR_STEPS as f32) * radius).collect()
}

/// The wires between the beds, and the band around the board.
fn steelwork() -> MeshData {
    let mut data = MeshData::default();
    for radius in RINGS {
        add_wire(&mut data, &circle(radius), WIRE_RADIUS);
    }
    for sector in 0..SCORES.len() {
        let along = toward(sector as f32 + 0.5);
        add_wire(&mut data, &[along * RINGS[1], along * (RINGS[5] + 0.008)], WIRE_RADIUS);
    }
    data.add_grid(20 * SECTOR_STEPS, 1, |uv| {
        let normal = toward(-20.0 * uv.x).extend(0.0);
        Vertex { position: normal * RADIUS - Vec3::Z * THICKNESS * uv.y, normal, tangent: Vec3::Z.cross(normal) }
    });
    data
}

fn numbers() -> MeshData {
    let mut data = MeshData::default();
    add_wire(&mut data, &circle(NUMBER_RING), WIRE_RADIUS);
    for (sector, score) in SCORES.into_iter().enumerate() {
        let out = toward(sector as f32);
        // Those of the lower half are turned over, so that none is read upside down.
        let up = if (6..15).contains(&sector) { -out } else { out };
        let middle = out * (NUMBER_RING - DIGIT_HEIGHT / 2.0 - DIGIT_WIRE_RADIUS * 2.0);
        let digits = if score < 10 { vec![(score, 0.0)] } else { vec![(score / 10, -0.36), (score % 10, 0.36)] };
        for (digit, shift) in digits {
            for stroke in strokes(digit) {
                let place = |point: &Vec2| middle + (up * point.y - up.perp() * (point.x + shift)) * DIGIT_HEIGHT;
                add_wire(&mut data, &stroke.iter().map(place).collect::<Vec<_>>(), DIGIT_WIRE_RADIUS);
            }
        }
    }
    data
}

/// The smooth strokes of a digit that is 1 high and centred on the origin.
fn strokes(digit: u8) -> Vec<Vec<Vec2>> {
    // An ellipse about (0, y), between two angles in degrees.
    let arc = |y: f32, width: f32, height: f32, from: f32, to: f32| -> Vec<Vec2> {
        let angles = (0..=20).map(|step| (from + (to - from) * step as f32 / 20.0).to_radians());
        angles.map(|angle| Vec2::new(width * angle.cos(), y + height * angle.sin())).collect()
    };
    let lines = |points: &[(f32, f32)]| -> Vec<Vec<Vec2>> {
        points.windows(2).map(|ends| vec![ends[0].into(), ends[1].into()]).collect()
    };
    let joined = |curve: Vec<Vec2>, onward: &[(f32, f32)]| {
        let points: Vec<_> = curve.last().map(|&end| end.into()).into_iter().chain(onward.iter().copied()).collect();
        [vec![curve], lines(&points)].concat()
    };
    match digit {
        0 => vec![arc(0.0, 0.26, 0.5, 0.0, 360.0)],
        1 => lines(&[(-0.14, 0.32), (0.07, 0.5), (0.07, -0.5)]),
        2 => joined(arc(0.25, 0.25, 0.25, 165.0, -35.0), &[(-0.26, -0.5), (0.26, -0.5)]),
        3 => vec![arc(0.27, 0.23, 0.23, 155.0, -95.0), arc(-0.23, 0.26, 0.27, 95.0, -155.0)],
        4 => lines(&[(0.14, -0.5), (0.14, 0.5), (-0.28, -0.22), (0.29, -0.22)]),
        5 => joined(arc(-0.19, 0.27, 0.31, -150.0, 135.0), &[(-0.15, 0.5), (0.23, 0.5)]),
        6 => joined(arc(-0.22, 0.26, 0.28, 155.0, 515.0), &[(0.1, 0.5)]),
        7 => lines(&[(-0.26, 0.5), (0.26, 0.5), (-0.1, -0.5)]),
        8 => vec![arc(0.27, 0.22, 0.23, 0.0, 360.0), arc(-0.23, 0.26, 0.27, 0.0, 360.0)],
        _ => joined(arc(0.22, 0.26, 0.28, -25.0, 335.0), &[(-0.1, -0.5)]),
    }
}

/// A round wire with round ends, lying on the face along a smooth line of at least two points.
fn add_wire(data: &mut MeshData, line: &[Vec2], radius: f32) {
    /// Around the wire, and rings in each end. A wire is a few pixels wide, so more only add triangles.
    const SIDES: u32 = 8;
    const END_RINGS: usize = 2;
    let last = line.len() - 1;
    let rows = last + 2 * END_RINGS;
    data.add_grid(SIDES, rows as u32, |uv| {
        let ring = (uv.y * rows as f32).round() - END_RINGS as f32;
        let point = (ring as usize).min(last);
        let along = (line[(point + 1).min(last)] - line[point.saturating_sub(1)]).normalize().extend(0.0);
        let (past_end, girth) = ((ring - point as f32) / END_RINGS as f32 * FRAC_PI_2).sin_cos();
        let (sin, cos) = (uv.x.fract() * TAU).sin_cos();
        let out = Vec3::Z * cos + Vec3::Z.cross(along) * sin;
        let normal = out * girth + along * past_end;
        Vertex { position: line[point].extend(radius / 2.0) + normal * radius, normal, tangent: out.cross(along) }
    });
}
