//! A plain CPU renderer, after the paper that introduced 3D Gaussian splatting: every splat is projected for one eye, in
//! floats, and blended front to back. It sorts by distance, as glTF's extension says. `testbed/splat-peer` uses it too.

use std::f32::consts::PI;

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec4};
use steadyframe_splats::SplatData;

/// An eye with a symmetric field.
#[derive(Clone, Copy)]
pub struct Eye {
    pub pose: Affine3A,
    /// The point between the eyes.
    pub head: Vec3,
    /// The whole vertical angle.
    pub field: f32,
    pub size: [u32; 2],
}

/// For each pixel the splats' colour, and the share of the background that shows through. Each cloud comes with the
/// transform from its file's space to the world.
pub fn render(clouds: &[(&SplatData, Affine3A)], eye: Eye) -> Vec<Vec4> {
    let mut order = Vec::new();
    for (cloud, (data, transform)) in clouds.iter().enumerate() {
        let distances = data.splats.iter().map(|splat| transform.transform_point3(splat.position).distance(eye.head));
        order.extend(distances.enumerate().map(|(index, distance)| (distance, cloud, index)));
    }
    order.sort_by(|a, b| a.0.total_cmp(&b.0));

    let [width, height] = eye.size.map(|side| side as usize);
    let (half_size, mut pixels) = (Vec2::new(width as f32, height as f32) / 2.0, vec![Vec4::W; width * height]);
    let focal = half_size.y / (eye.field / 2.0).tan();
    let to_eye: Vec<_> = clouds.iter().map(|(_, transform)| eye.pose.inverse() * *transform).collect();
    let local_eye: Vec<_> = to_eye.iter().map(|to_eye| Vec3::from(to_eye.inverse().translation)).collect();
    for (_, cloud, index) in order {
        let (data, splat) = (clouds[cloud].0, clouds[cloud].0.splats[index]);
        let center = to_eye[cloud].transform_point3(splat.position);
        let depth = -center.z;
        if depth < 0.05 || splat.opacity < 1.0 / 255.0 {
            continue;
        }
        let slope = (center.truncate() / depth).clamp(-1.3 * half_size / focal, 1.3 * half_size / focal);
        let jacobian = Mat3::from_cols(Vec3::X, Vec3::NEG_Y, Vec3::new(slope.x, -slope.y, 0.0)) * (focal / depth);
        let axes = Mat3::from_quat(splat.rotation.normalize()) * Mat3::from_diagonal(splat.scale);
        let projected = jacobian * Mat3::from(to_eye[cloud].matrix3) * axes;
        let covariance = projected * projected.transpose();
        let (xx, xy, yy) = (covariance.x_axis.x + 0.3, covariance.x_axis.y, covariance.y_axis.y + 0.3);
        let determinant = xx * yy - xy * xy;
        let middle = half_size + center.truncate() * Vec2::new(focal, -focal) / depth;
        let color = color(data, index, (splat.position - local_eye[cloud]).normalize()).to_array();
        // The rows, and the run in each, where its alpha is 1/255 or more.
        let edge = 2.0 * (splat.opacity * 255.0).ln();
        let run = |middle: f32, reach: f32, side: usize| {
            (middle - reach + 0.5) as usize..((middle + reach + 0.5) as usize).min(side)
        };
        for y in run(middle.y, (edge * yy).sqrt(), height) {
            let dy = y as f32 + 0.5 - middle.y;
            for x in run(middle.x + xy / yy * dy, ((edge - dy * dy / yy) * determinant / yy).sqrt(), width) {
                let (dx, pixel) = (x as f32 + 0.5 - middle.x, pixels[y * width + x].as_mut());
                let power = (yy * dx * dx - 2.0 * xy * dx * dy + xx * dy * dy) / determinant;
                let weight = (splat.opacity * (-0.5 * power).exp()).min(0.99) * pixel[3];
                pixel[0] += weight * color[0];
                pixel[1] += weight * color[1];
                pixel[2] += weight * color[2];
                pixel[3] -= weight;
            }
        }
    }
    pixels
}

/// The peak signal-to-noise ratio of `picture` in decibels, over the pixels that splats cover. The background would
/// only flatter it.
pub fn psnr(reference: &[Vec4], background: Vec3, picture: impl Fn(usize) -> [u8; 3]) -> f64 {
    let covered = reference.iter().enumerate().filter(|(_, pixel)| pixel.w < 0.99);
    let (count, sum) = covered.fold((0.0, 0.0), |(count, sum), (index, pixel)| {
        let expected = (pixel.truncate() + pixel.w * background).min(Vec3::ONE);
        let error = expected.distance_squared(Vec3::from(picture(index).map(f32::from)) / 255.0);
        (count + 3.0, sum + f64::from(error))
    });
    -10.0 * (sum / count).log10()
}

/// The harmonics come from the associated Legendre polynomials, and not from a table.
fn color(data: &SplatData, index: usize, direction: Vec3) -> Vec3 {
    let (mut color, angle) = (data.splats[index].color, direction.y.atan2(direction.x));
    let indices = (1..=data.degree as i32).flat_map(|degree| (-degree..=degree).map(move |order| (degree, order)));
    for ((degree, order), coefficient) in indices.zip(data.harmonics_of(index)) {
        let ratio: f32 = (degree - order.abs() + 1..=degree + order.abs()).map(|factor| factor as f32).product();
        let norm = ((2 * degree + 1) as f32 / (4.0 * PI * ratio)).sqrt();
        let around = match order {
            0 => 1.0,
            1.. => 2f32.sqrt() * (order as f32 * angle).cos(),
            _ => 2f32.sqrt() * (-order as f32 * angle).sin(),
        };
        color += norm * around * legendre(degree, order.abs(), direction.z) * Vec3::from(coefficient.map(f32::from));
    }
    color.max(Vec3::ZERO)
}

fn legendre(degree: i32, order: i32, z: f32) -> f32 {
    let [l, m] = [degree as f32, order as f32];
    match degree - order {
        ..0 => 0.0,
        0 if order == 0 => 1.0,
        0 => -(2.0 * m - 1.0) * (1.0 - z * z).max(0.0).sqrt() * legendre(degree - 1, order - 1, z),
        _ => {
            let [one_below, two_below] = [1, 2].map(|below| legendre(degree - below, order, z));
            ((2.0 * l - 1.0) * z * one_below - (l + m - 1.0) * two_below) / (l - m)
        }
    }
}
