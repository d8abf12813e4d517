//! PLY files: the trainers' own, with a float for everything, and PlayCanvas's compressed kind.

mod compressed;
mod table;

use std::io::BufRead;

use glam::Vec3;
use steadyframe_scene::AssetFile;

use self::table::{Element, Rows};
use super::{TRAINERS_AXES, color_of_coefficients, quat_of_wxyz, sigmoid};
use crate::data::check_count;
use crate::error::{ReadError, Result};
use crate::{Splat, SplatData};

pub(super) fn read(file: &AssetFile) -> Result<SplatData> {
    let (mut rows, mut elements) = Rows::open(file.open()?)?;
    // Whatever follows the splats, such as cameras or faces, is not read.
    let used = elements.iter().rposition(|element| ["vertex", "chunk", "sh"].contains(&element.name.as_str()));
    elements.truncate(used.map_or(0, |last| last + 1));
    let vertex = elements.iter().position(|element| element.name == "vertex");
    let vertex = vertex.ok_or_else(|| ReadError::Foreign("it is a PLY file with no vertices".into()))?;
    check_count(elements[vertex].count)?;
    rows.check_size(&elements, file.size()?)?;
    if elements[vertex].column("packed_position").is_some() {
        return compressed::read(rows, &elements, &elements[vertex]);
    }
    elements[..vertex].iter().try_for_each(|other| rows.for_each(other, |_| {}))?;
    read_plain(rows, &elements[vertex])
}

fn read_plain(mut rows: Rows<impl BufRead>, vertex: &Element) -> Result<SplatData> {
    let position = vertex.columns(["x", "y", "z"])?;
    // 2D Gaussian splatting trains discs, which have no third scale.
    let (scale, thickness) = (vertex.columns(["scale_0", "scale_1"])?, vertex.column("scale_2"));
    let rotation = vertex.columns(["rot_0", "rot_1", "rot_2", "rot_3"])?;
    let (color, [opacity]) = (vertex.columns(["f_dc_0", "f_dc_1", "f_dc_2"])?, vertex.columns(["opacity"])?);
    let harmonics = Harmonics::of(vertex)?;
    let mut data = SplatData::with_room(vertex.count, harmonics.degree, TRAINERS_AXES)?;
    rows.for_each(vertex, |row| {
        let at = |column: usize| row[column] as f32;
        data.splats.push(Splat {
            position: position.map(at).into(),
            scale: Vec3::new(at(scale[0]), at(scale[1]), thickness.map_or(f32::NEG_INFINITY, at)).exp(),
            rotation: quat_of_wxyz(rotation.map(at)),
            color: color_of_coefficients(color.map(at).into()),
            opacity: sigmoid(at(opacity)),
        });
        data.push_harmonics(|index, channel| at(harmonics.column(index, channel)));
    })?;
    Ok(data)
}

/// The columns `f_rest_N`, which hold all of red's coefficients, then green's, then blue's.
struct Harmonics {
    degree: usize,
    columns: Vec<usize>,
}

impl Harmonics {
    fn of(element: &Element) -> Result<Self> {
        // Past degree 4 no count is right, so the search can stop.
        let columns: Vec<_> = (0..=72).map_while(|index| element.column(&format!("f_rest_{index}"))).collect();
        let degree = [0, 9, 24, 45, 72].iter().position(|&count| count == columns.len());
        let damaged = || ReadError::Damaged(format!("its {} harmonics fit no degree", columns.len()));
        Ok(Self { degree: degree.ok_or_else(damaged)?, columns })
    }

    fn column(&self, index: usize, channel: usize) -> usize {
        self.columns[channel * (self.columns.len() / 3) + index]
    }
}
