//! Checked vertex data.

use std::ops::Deref;

use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::{Aabb, DetailLevel};

/// What a mesh's indices make. Import turns loops, strips and fans into these lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topology {
    /// One index each.
    Points,
    /// Two indices each.
    Lines,
    /// Three indices each, counter-clockwise from the front.
    #[default]
    Triangles,
}

impl Topology {
    /// The indices in one point, line or triangle.
    pub const fn corners(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
        }
    }
}

/// The arrays of a mesh. Each attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshData {
    /// What the indices make.
    pub topology: Topology,
    /// Always given, even where they only count upwards.
    pub indices: Vec<u32>,
    /// In metres.
    pub positions: Vec<Vec3>,
    /// Unit vectors. A [`Mesh`] of triangles always has them; points and lines without them are drawn unlit.
    pub normals: Vec<Vec3>,
    /// Unit vectors, with the bitangent's sign in w. Import makes them wherever a normal map needs them.
    pub tangents: Vec<Vec4>,
    /// Two sets, with the origin at a texture's top left.
    pub uvs: [Vec<Vec2>; 2],
    /// Linear RGBA.
    pub colors: Vec<Vec4>,
    /// Indices into the instance's joint matrices.
    pub joints: Vec<[u16; 4]>,
    /// The share of each joint. They sum to 1.
    pub weights: Vec<Vec4>,
    /// Offsets that are weighted and added before skinning.
    pub morph_targets: Vec<MorphTarget>,
}

/// Offsets from the base mesh. Each array is empty, or as long as the mesh's positions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// Added to positions.
    pub positions: Vec<Vec3>,
    /// Added to normals.
    pub normals: Vec<Vec3>,
    /// Added to tangents.
    pub tangents: Vec<Vec3>,
}

/// One primitive whose indices are in range and whose positions are finite. It dereferences to its [`MeshData`].
/// The default is empty, and draws nothing.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    data: MeshData,
    bounds: Aabb,
    has_alpha: bool,
    pub(crate) levels: Vec<DetailLevel>,
    /// Around the position offsets of each morph target.
    pub(crate) morph_bounds: Vec<Aabb>,
    /// The furthest that any vertex moves along each axis with weights from −1 to 1.
    pub(crate) morph_reach: Vec3,
    /// Around the vertices that each joint moves, up to the highest joint that a vertex names.
    pub(crate) joint_bounds: Vec<Aabb>,
    pub(crate) triangle_tree: crate::pick::TriangleTree,
}

/// Why arrays are not a mesh.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum MeshError {
    #[error("it has {found} {attribute} for {vertices} vertices")]
    Length { attribute: &'static str, found: usize, vertices: usize },
    #[error("index {index} is past its {vertices} vertices")]
    Index { index: u32, vertices: usize },
    #[error("its {0} indices do not make whole lines or triangles")]
    Partial(usize),
    #[error("a position is not a finite number")]
    NotFinite,
    #[error("it has joints without weights, or weights without joints")]
    HalfSkinned,
}

impl Mesh {
    /// Checks the arrays. Triangles without normals get flat ones, as glTF asks. A position that is not finite
    /// is an error where it is drawn, and becomes zero elsewhere.
    pub fn new(mut data: MeshData) -> Result<Self, MeshError> {
        data.check()?;
        data.fill_normals();
        Ok(Self::from_checked(data))
    }

    pub(crate) fn from_checked(data: MeshData) -> Self {
        let is_drawn = data.drawn_vertices();
        let around = |points: &[Vec3]| Aabb::around(drawn(points, &is_drawn).copied());
        let joint_count = data.joints.as_flattened().iter().max().map_or(0, |&joint| usize::from(joint) + 1);
        let mut joint_bounds = vec![Aabb::EMPTY; joint_count];
        for ((joints, weights), &position) in
            drawn(data.joints.iter().zip(&data.weights).zip(&data.positions), &is_drawn)
        {
            for (&joint, _) in joints.iter().zip(weights.to_array()).filter(|&(_, weight)| weight != 0.0) {
                let bounds = &mut joint_bounds[usize::from(joint)];
                *bounds = bounds.with_point(position);
            }
        }
        let morph_bounds = data.morph_targets.iter().map(|target| around(&target.positions)).collect();
        let mut reaches = vec![Vec3::ZERO; if data.morph_targets.is_empty() { 0 } else { data.positions.len() }];
        for target in &data.morph_targets {
            reaches.iter_mut().zip(&target.positions).for_each(|(reach, offset)| *reach += offset.abs());
        }
        let morph_reach = drawn(reaches, &is_drawn).fold(Vec3::ZERO, Vec3::max);
        Self {
            bounds: around(&data.positions),
            has_alpha: data.colors.iter().any(|color| color.w < 1.0),
            levels: Vec::new(),
            morph_bounds,
            morph_reach,
            joint_bounds,
            triangle_tree: Default::default(),
            data,
        }
    }

    /// The box around what it draws, with no morph or skin applied. A vertex that no index names, or that only
    /// degenerate triangles or lines use, may lie outside.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// Whether any of its vertex colours has an alpha under 1.
    pub fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    /// How many joint matrices its vertices index.
    pub fn joint_count(&self) -> usize {
        self.joint_bounds.len()
    }

    /// How many triangles it has.
    pub fn triangle_count(&self) -> usize {
        if self.topology == Topology::Triangles { self.indices.len() / 3 } else { 0 }
    }
}

impl Deref for Mesh {
    type Target = MeshData;
    fn deref(&self) -> &MeshData {
        &self.data
    }
}

/// The values of the vertices that are drawn.
fn drawn<T>(values: impl IntoIterator<Item = T>, is_drawn: &[bool]) -> impl Iterator<Item = T> {
    values.into_iter().zip(is_drawn).filter_map(|(value, &is_drawn)| is_drawn.then_some(value))
}

impl MeshData {
    pub(crate) fn check(&mut self) -> Result<(), MeshError> {
        self.check_layout()?;
        self.check_positions()
    }

    fn check_layout(&self) -> Result<(), MeshError> {
        let vertices = self.positions.len();
        let base = [
            ("normals", self.normals.len()),
            ("tangents", self.tangents.len()),
            ("UVs", self.uvs[0].len()),
            ("UVs", self.uvs[1].len()),
            ("colours", self.colors.len()),
            ("joints", self.joints.len()),
            ("weights", self.weights.len()),
        ];
        let offsets =
            self.morph_targets.iter().flat_map(|target| [&target.positions, &target.normals, &target.tangents]);
        let mut lengths = base.into_iter().chain(offsets.map(|offsets| ("morph offsets", offsets.len())));
        if let Some((attribute, found)) = lengths.find(|&(_, found)| found != 0 && found != vertices) {
            return Err(MeshError::Length { attribute, found, vertices });
        }
        if self.joints.len() != self.weights.len() {
            return Err(MeshError::HalfSkinned);
        }
        if let Some(&index) = self.indices.iter().find(|&&index| index as usize >= vertices) {
            return Err(MeshError::Index { index, vertices });
        }
        if !self.indices.len().is_multiple_of(self.topology.corners()) {
            return Err(MeshError::Partial(self.indices.len()));
        }
        Ok(())
    }

    /// A non-finite position is an error if it is drawn. Otherwise it is zeroed, so that no later step meets one.
    fn check_positions(&mut self) -> Result<(), MeshError> {
        let morphed = self.morph_targets.iter().flat_map(|target| &target.positions);
        if self.positions.iter().chain(morphed).all(|position| position.is_finite()) {
            return Ok(());
        }
        let is_drawn = self.drawn_vertices();
        for positions in self.morph_targets.iter_mut().map(|target| &mut target.positions).chain([&mut self.positions])
        {
            if !drawn(positions.iter(), &is_drawn).all(|position| position.is_finite()) {
                return Err(MeshError::NotFinite);
            }
            positions.iter_mut().filter(|position| !position.is_finite()).for_each(|position| *position = Vec3::ZERO);
        }
        Ok(())
    }

    /// For each vertex, whether a point, line or triangle that can cover a pixel uses it.
    fn drawn_vertices(&self) -> Vec<bool> {
        let mut is_drawn = vec![false; self.positions.len()];
        for corners in self.indices.chunks_exact(self.topology.corners()) {
            if corners.iter().any(|&corner| !is_drawn[corner as usize]) && !self.is_degenerate(corners) {
                corners.iter().for_each(|&corner| is_drawn[corner as usize] = true);
            }
        }
        is_drawn
    }

    /// Whether a line has no length, or a triangle no area, in every pose. Culling relies on the "every".
    fn is_degenerate(&self, corners: &[u32]) -> bool {
        let position = |vertex: u32| self.positions[vertex as usize].as_dvec3();
        let move_alike = |a: u32, b: u32| {
            let (a, b) = (a as usize, b as usize);
            self.joints.get(a) == self.joints.get(b)
                && self.weights.get(a) == self.weights.get(b)
                && self.morph_targets.iter().all(|target| target.positions.get(a) == target.positions.get(b))
        };
        let coincide = |a, b| a == b || (position(a) == position(b) && move_alike(a, b));
        match *corners {
            [a, b] => coincide(a, b),
            [a, b, c] => {
                let is_collinear = (position(b) - position(a)).cross(position(c) - position(a)) == DVec3::ZERO;
                coincide(a, b)
                    || coincide(b, c)
                    || coincide(a, c)
                    || (is_collinear && move_alike(a, b) && move_alike(a, c))
            }
            _ => false,
        }
    }

    /// Replaces the vertices by copies of those at `sources`. The indices are the caller's to mend.
    pub(crate) fn gather(&mut self, sources: &[u32]) {
        fn pick<T: Copy>(values: &mut Vec<T>, sources: &[u32]) {
            if !values.is_empty() {
                *values = sources.iter().map(|&source| values[source as usize]).collect();
            }
        }
        let offsets = self.morph_targets.iter_mut().flat_map(|t| [&mut t.positions, &mut t.normals, &mut t.tangents]);
        offsets.chain([&mut self.positions, &mut self.normals]).for_each(|values| pick(values, sources));
        [&mut self.tangents, &mut self.colors, &mut self.weights].into_iter().for_each(|values| pick(values, sources));
        self.uvs.iter_mut().for_each(|values| pick(values, sources));
        pick(&mut self.joints, sources);
    }

    /// Gives checked triangles without normals their faces' own, in the base shape and in each morph target.
    pub(crate) fn fill_normals(&mut self) {
        if self.topology != Topology::Triangles || !self.normals.is_empty() {
            return;
        }
        fn flat(corners: &[Vec3]) -> impl Iterator<Item = Vec3> {
            corners.as_chunks().0.iter().flat_map(|&[a, b, c]| [(b - a).cross(c - a).normalize_or(Vec3::Y); 3])
        }
        let corners = std::mem::take(&mut self.indices);
        self.tangents.clear();
        self.gather(&corners);
        self.indices = (0..corners.len() as u32).collect();
        self.normals = flat(&self.positions).collect();
        for target in &mut self.morph_targets {
            let moved: Vec<_> = self.positions.iter().zip(&target.positions).map(|(&base, &by)| base + by).collect();
            target.normals = flat(&moved).zip(&self.normals).map(|(moved, &base)| moved - base).collect();
            target.tangents.clear();
        }
    }
}
