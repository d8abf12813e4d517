//! One glTF primitive to one [`Mesh`].

use bytemuck::Pod;
use glam::{Affine2, Vec2, Vec3, Vec4};

use super::accessor::Accessor;
use super::error::{Result, invalid};
use super::json::item;
use super::schema::{Attributes, Primitive};
use super::source::Source;
use crate::tangents::unit_tangent;
use crate::{Aabb, Mesh, MeshData, MeshError, MorphTarget, Topology};

/// The UVs that a normal map is read with: their set, and the bits of their transform, so that it can be a key.
pub(super) type NormalMapUvs = (u8, [u32; 6]);

/// What a primitive's material and node read of it. Any other attribute may be broken.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub(super) normal_map: Option<NormalMapUvs>,
    pub(super) uv_sets: [bool; 2],
    pub(super) skin: bool,
}

/// The attributes that came out of Draco, by name.
pub(super) type Unpacked<'a> = Vec<(&'a str, Accessor<'a>)>;

/// The vertices of one primitive.
struct Vertices<'a> {
    source: &'a Source<'a>,
    attributes: &'a Attributes,
    unpacked: Unpacked<'a>,
    count: usize,
    /// The vertices in use, where the indices do not name all. Some exporters give every primitive of a file the same
    /// accessors, and a whole copy for each would be quadratic. A stray vertex would also skew simplification.
    subset: Option<Vec<u32>>,
}

/// The primitive's mesh, or none where it has no positions, which glTF says to skip, or no indices.
pub(super) fn mesh(source: &Source<'_>, what: &str, primitive: &Primitive, needs: Needs) -> Result<Option<Mesh>> {
    let is_empty =
        |index: usize| item(&source.document.accessors, "accessor", index).is_ok_and(|given| given.count == 0);
    if primitive.attributes.get("POSITION").is_none_or(|&index| is_empty(index))
        || primitive.indices.is_some_and(is_empty)
    {
        return Ok(None);
    }
    let mut vertices =
        Vertices { source, attributes: &primitive.attributes, unpacked: Vec::new(), count: 0, subset: None };
    let (mode, indices) = match &primitive.extensions.draco {
        #[cfg(feature = "draco")]
        Some(draco) => {
            let (attributes, faces) = super::draco::unpack(source, what, primitive, draco)?;
            vertices.unpacked = attributes;
            // Draco gives a list even for a strip, and no faces for a cloud of points.
            if faces.is_empty() { (primitive.mode, None) } else { (None, Some(faces)) }
        }
        _ => (primitive.mode, primitive.indices.map(|index| source.accessor(index)?.read_indices(source)).transpose()?),
    };
    let Some(count) = vertices.with("POSITION", |positions| Ok(positions.count))? else { return Ok(None) };
    vertices.count = count;
    let indices = match indices {
        Some(indices) => vertices.narrow_to(indices).map_err(|error| invalid(what, error))?,
        None => source.spend(what, count, size_of::<u32>()).map(|()| (0..count as u32).collect())?,
    };
    let (topology, indices) = as_list(source, what, mode, indices)?;
    let mut data = MeshData { topology, indices, ..vertices.read_all(what, &primitive.targets, needs)? };
    data.check().map_err(|error| invalid(what, error))?;
    if topology == Topology::Triangles {
        complete(source, what, &mut data, needs.normal_map)?;
    }
    // A mesh keeps a box for every joint up to the highest that it names.
    let highest_joint = data.joints.as_flattened().iter().max().copied().unwrap_or(0);
    source.spend(what, highest_joint.into(), size_of::<Aabb>())?;
    Ok(Some(Mesh::from_checked(data)))
}

/// Makes the normals and tangents that triangles lack.
fn complete(source: &Source<'_>, what: &str, data: &mut MeshData, normal_map: Option<NormalMapUvs>) -> Result<()> {
    if data.normals.is_empty() {
        source.spend(what, data.indices.len(), vertex_bytes(data))?;
        data.fill_normals();
    }
    let needs_tangents = |&(set, _): &NormalMapUvs| data.tangents.is_empty() && !data.uvs[usize::from(set)].is_empty();
    if let Some((set, transform)) = normal_map.filter(needs_tangents) {
        source.spend(what, data.indices.len(), size_of::<Vec4>())?;
        data.fill_tangents(set.into(), Affine2::from_cols_array(&transform.map(f32::from_bits)));
    }
    Ok(())
}

/// The most that a vertex takes: all attributes, and three offsets for each target.
pub(super) fn vertex_bytes(data: &MeshData) -> usize {
    size_of::<[Vec4; 6]>() + data.morph_targets.len() * size_of::<[Vec3; 3]>()
}

/// Loops, strips and fans as lists, wound as glTF defines them. Indices past the last whole shape draw nothing in any
/// graphics API, and are dropped.
fn as_list(source: &Source<'_>, what: &str, mode: Option<u32>, mut indices: Vec<u32>) -> Result<(Topology, Vec<u32>)> {
    let mode = mode.unwrap_or(4);
    if matches!(mode, 2 | 3 | 5 | 6) {
        source.spend(what, indices.len(), size_of::<[u32; 3]>())?;
    }
    if mode == 2 && indices.len() > 1 {
        indices.push(indices[0]);
    }
    let strip = |(place, three): (usize, &[u32])| [three[0], three[1 + place % 2], three[2 - place % 2]];
    let (topology, mut list) = match mode {
        0 => (Topology::Points, indices),
        1 => (Topology::Lines, indices),
        2 | 3 => (Topology::Lines, indices.windows(2).flatten().copied().collect()),
        4 => (Topology::Triangles, indices),
        5 => (Topology::Triangles, indices.windows(3).enumerate().flat_map(strip).collect()),
        6 => (Topology::Triangles, indices.windows(2).skip(1).flat_map(|two| [two[0], two[1], indices[0]]).collect()),
        _ => return Err(invalid(what, format!("there is no mode {mode}"))),
    };
    list.truncate(list.len() - list.len() % topology.corners());
    Ok((topology, list))
}

impl Vertices<'_> {
    fn narrow_to(&mut self, mut indices: Vec<u32>) -> std::result::Result<Vec<u32>, MeshError> {
        if let Some(&index) = indices.iter().find(|&&index| index as usize >= self.count) {
            return Err(MeshError::Index { index, vertices: self.count });
        }
        let names_all = indices.len() >= self.count && {
            let mut is_named = vec![false; self.count];
            indices.iter().for_each(|&index| is_named[index as usize] = true);
            !is_named.contains(&false)
        };
        if !names_all {
            let mut used = indices.clone();
            used.sort_unstable();
            used.dedup();
            indices.iter_mut().for_each(|index| *index = used.partition_point(|other| other < index) as u32);
            self.subset = Some(used);
        }
        Ok(indices)
    }

    fn with<T>(&self, name: &str, read: impl FnOnce(&Accessor<'_>) -> Result<T>) -> Result<Option<T>> {
        match self.unpacked.iter().find(|(unpacked, _)| *unpacked == name) {
            Some((_, accessor)) => read(accessor).map(Some),
            None => self.attributes.get(name).map(|&index| read(&self.source.accessor(index)?)).transpose(),
        }
    }

    fn values<T: Pod>(&self, accessor: &Accessor<'_>) -> Result<Vec<T>> {
        if accessor.count == 0 {
            return Ok(Vec::new());
        }
        if accessor.count != self.count {
            return Err(accessor.invalid(format!("it has {} elements for {} vertices", accessor.count, self.count)));
        }
        accessor.read(self.source, self.subset.as_deref())
    }

    /// Empty where the primitive has no such attribute.
    fn read<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        self.with(name, |accessor| self.values(accessor)).map(Option::unwrap_or_default)
    }

    /// An attribute that is not needed is left out, with a warning, where it is broken.
    fn unless_unneeded<T: Default>(&self, is_needed: bool, name: &str, what: &str, outcome: Result<T>) -> Result<T> {
        if is_needed {
            return outcome;
        }
        self.source.optional(format_args!("{name} of {what}"), outcome).map(Option::unwrap_or_default)
    }

    /// Exporters write zero normals and NaN UVs on collapsed triangles. One such number would spread through a
    /// renderer's history, so they are mended here.
    fn read_all(&self, what: &str, targets: &[Attributes], needs: Needs) -> Result<MeshData> {
        let normals: Vec<_> =
            self.read("NORMAL")?.into_iter().map(|normal: Vec3| normal.normalize_or(Vec3::Y)).collect();
        // Tangents can be made anew.
        let tangents = self.unless_unneeded(false, "TANGENT", what, self.read("TANGENT"))?;
        let tangents = tangents.into_iter().zip(&normals).map(|(tangent, &normal)| unit_tangent(tangent, normal));
        let uvs = |name, is_needed| self.unless_unneeded(is_needed, name, what, self.read::<Vec2>(name).map(finite));
        let colors = self.with("COLOR_0", |colors| match colors.width {
            3 => Ok(self.values(colors)?.into_iter().map(|color: Vec3| color.extend(1.0)).collect()),
            _ => self.values::<Vec4>(colors),
        })?;
        let (joints, weights) = self.unless_unneeded(needs.skin, "the skinning", what, self.influences())?;
        Ok(MeshData {
            positions: self.read("POSITION")?,
            tangents: tangents.collect(),
            uvs: [uvs("TEXCOORD_0", needs.uv_sets[0])?, uvs("TEXCOORD_1", needs.uv_sets[1])?],
            colors: finite(colors.unwrap_or_default()),
            morph_targets: targets.iter().map(|target| self.morph_target(target)).collect::<Result<_>>()?,
            normals,
            joints,
            weights,
            ..MeshData::default()
        })
    }

    fn morph_target(&self, target: &Attributes) -> Result<MorphTarget> {
        let offsets = |name: &str| match target.get(name).filter(|_| self.attributes.contains_key(name)) {
            Some(&index) => self.values::<Vec3>(&self.source.accessor(index)?),
            None => Ok(Vec::new()),
        };
        Ok(MorphTarget {
            positions: offsets("POSITION")?,
            normals: finite(offsets("NORMAL")?),
            tangents: finite(offsets("TANGENT")?),
        })
    }

    /// The four heaviest joints of each vertex, with weights that sum to 1. An unused place names joint 0.
    fn influences(&self) -> Result<(Vec<[u16; 4]>, Vec<Vec4>)> {
        let mut sets = Vec::new();
        loop {
            let read = |name: &str| self.read::<[f32; 4]>(&format!("{name}_{}", sets.len()));
            let (joints, weights) = (read("JOINTS")?, finite(read("WEIGHTS")?));
            if joints.is_empty() || weights.is_empty() {
                break;
            }
            sets.push((joints, weights));
        }
        let (mut all, mut is_cut) = (Vec::new(), false);
        let heaviest = (0..sets.first().map_or(0, |(joints, _)| joints.len())).map(|vertex| {
            all.clear();
            all.extend(sets.iter().flat_map(|(joints, weights)| joints[vertex].into_iter().zip(weights[vertex])));
            let first = all[0].0;
            all.retain(|&(_, weight)| weight > 0.0);
            if all.len() > 4 {
                is_cut = true;
                all.sort_by(|a, b| b.1.total_cmp(&a.1));
            } else if all.is_empty() {
                all.push((first, 1.0));
            }
            all.resize(4, (0.0, 0.0));
            let weights = Vec4::from_array(std::array::from_fn(|place| all[place].1));
            (std::array::from_fn(|place| all[place].0 as u16), weights / weights.element_sum())
        });
        let influences = heaviest.unzip();
        if is_cut {
            self.source.warn("some vertices have more than four joints, and keep the four heaviest");
        }
        Ok(influences)
    }
}

fn finite<T: Pod>(mut values: Vec<T>) -> Vec<T> {
    let numbers: &mut [f32] = bytemuck::cast_slice_mut(&mut values);
    numbers.iter_mut().filter(|number| !number.is_finite()).for_each(|number| *number = 0.0);
    values
}
