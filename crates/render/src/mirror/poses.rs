//! Transforms, joints and morph weights on the GPU, each with its value in the last frame, for motion vectors.

use std::ops::Range;

use glam::{Affine3A, Mat4, Vec4};
use rustc_hash::FxHashMap;
use steadyframe_scene::{Entity, Instance, RangeAllocator, Scene};

use super::table::Table;

/// The rows of an affine transform, or twelve morph weights.
pub type Row = [Vec4; 3];
const WEIGHTS_IN_ROW: usize = 12;

/// Names the joints or the morph weights that an entity's parts share, by where the scene has them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum BlockKey {
    Joints(Entity, Range<usize>),
    Weights(Entity, Range<usize>),
}

impl BlockKey {
    /// Its joints, then its weights.
    pub fn of(Instance { entity, joints, morph_weights, .. }: &Instance) -> [Option<Self>; 2] {
        [
            (!joints.is_empty()).then(|| Self::Joints(*entity, joints.clone())),
            (!morph_weights.is_empty()).then(|| Self::Weights(*entity, morph_weights.clone())),
        ]
    }
}

/// Once no instance has its key, a block keeps its last pose for the replaced mesh that is still drawn with it.
struct Block {
    rows: Range<usize>,
    users: u32,
    /// The [`Poses::round`] in which it was last written.
    round: u64,
}

pub struct Poses {
    /// One for each record.
    pub transforms: Table<Row, 2>,
    pub deforms: Table<Row, 2>,
    blocks: FxHashMap<BlockKey, Block>,
    allocator: RangeAllocator,
    /// Counts the times that the scene was read, so that a shared block is written once in each.
    pub round: u64,
}

impl Poses {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            transforms: Table::new(device, "instances"),
            deforms: Table::new(device, "joints and morph weights"),
            blocks: FxHashMap::default(),
            allocator: RangeAllocator::default(),
            round: 0,
        }
    }

    /// The first row of a block that one of the scene's instances has now.
    pub fn acquire(&mut self, key: &BlockKey, scene: &Scene) -> u32 {
        if let Some(block) = self.blocks.get_mut(key) {
            block.users += 1;
            return block.rows.start as u32;
        }
        let rows = self.allocator.allocate(match key {
            BlockKey::Joints(_, joints) => joints.len(),
            BlockKey::Weights(_, weights) => weights.len().div_ceil(WEIGHTS_IN_ROW),
        });
        self.blocks.insert(key.clone(), Block { rows: rows.clone(), users: 1, round: 0 });
        self.write(key, scene);
        rows.clone().for_each(|row| self.deforms.forget_history(row));
        rows.start as u32
    }

    pub fn release(&mut self, key: &BlockKey) {
        let Some(block) = self.blocks.get_mut(key) else { return };
        block.users -= 1;
        if block.users == 0 {
            self.allocator.free(block.rows.clone());
            self.blocks.remove(key);
        }
    }

    /// Reads a block of one of the scene's instances, if anything is drawn with it.
    pub fn write(&mut self, key: &BlockKey, scene: &Scene) {
        let Some(block) = self.blocks.get_mut(key).filter(|block| block.round != self.round) else { return };
        block.round = self.round;
        match key {
            BlockKey::Joints(_, joints) => {
                for (row, joint) in block.rows.clone().zip(&scene.joint_matrices()[joints.clone()]) {
                    self.deforms.set(row, rows_of(joint));
                }
            }
            BlockKey::Weights(_, weights) => {
                let chunks = scene.morph_weights()[weights.clone()].chunks(WEIGHTS_IN_ROW);
                for (row, weights) in block.rows.clone().zip(chunks) {
                    let mut padded = [0.0; WEIGHTS_IN_ROW];
                    padded[..weights.len()].copy_from_slice(weights);
                    self.deforms.set(row, bytemuck::cast(padded));
                }
            }
        }
    }

    pub fn transform(&self, record: usize) -> Affine3A {
        let [x, y, z] = self.transforms.get(record);
        Affine3A::from_mat4(Mat4::from_cols(x, y, z, Vec4::W).transpose())
    }
}

#[inline]
pub fn rows_of(matrix: &Affine3A) -> Row {
    let matrix = Mat4::from(*matrix).transpose();
    [matrix.x_axis, matrix.y_axis, matrix.z_axis]
}

#[inline]
pub fn is_mirrored(transform: &Affine3A) -> bool {
    transform.matrix3.determinant() < 0.0
}
