//! The uploads that are under way, in lanes by size that take turns, so that a small one never waits for a large one.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use steadyframe_core::{Permit, Span, system_clock};
use steadyframe_gpu::Gpu;
use steadyframe_scene::AssetId;

use super::loader::{Loaded, Loader, Order, Step};
use crate::layouts::Layouts;
use crate::worker::Worker;

/// The most bytes of an upload in each lane: one slice, a 1024² texture with its mips, and the rest.
const LANE_BYTES: [u64; 3] = [1 << 20, 8 << 20, u64::MAX];
/// A lane's slices that wait for the loop, which bounds the staging memory. Fewer would leave a generous budget unused.
const BACKLOG: usize = 32;

/// How far some uploads have come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Bytes that are on the GPU.
    pub done: u64,
    /// Bytes in all. A shader that is still compiling counts as one.
    pub total: u64,
}

impl Progress {
    /// Whether nothing is left.
    pub fn is_done(self) -> bool {
        self.done >= self.total
    }

    /// From 0 to 1.
    pub fn fraction(self) -> f32 {
        if self.is_done() { 1.0 } else { self.done as f32 / self.total as f32 }
    }
}

struct Lane {
    worker: Worker<(AssetId, Order), (AssetId, Step)>,
    /// Its uploads that have not ended.
    open: usize,
}

pub struct Uploads {
    lanes: [Lane; LANE_BYTES.len()],
    /// The lane that gave the last step.
    turn: usize,
    /// For each asset on its way, the bytes that are not yet submitted: at least one.
    remaining: HashMap<AssetId, u64>,
    /// Of all the uploads since there was last none.
    pub progress: Progress,
}

impl Uploads {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let lanes = LANE_BYTES.map(|_| {
            let mut loader = Loader::new(device, layouts);
            Lane { worker: Worker::spawn(BACKLOG, move |(id, order), outbox| loader.load(id, order, outbox)), open: 0 }
        });
        Self { lanes, turn: 0, remaining: HashMap::new(), progress: Progress::default() }
    }

    pub fn order(&mut self, id: AssetId, bytes: u64, order: Order) {
        if self.remaining.is_empty() {
            self.progress = Progress::default();
        }
        if let Entry::Vacant(entry) = self.remaining.entry(id) {
            entry.insert(bytes.max(1));
            self.progress.total += bytes.max(1);
            let lane = &mut self.lanes[LANE_BYTES.partition_point(|&most| most < bytes)];
            lane.worker.order((id, order));
            lane.open += 1;
        }
    }

    /// The bytes of an asset that are not yet submitted.
    pub fn remaining(&self, id: AssetId) -> u64 {
        self.remaining.get(&id).copied().unwrap_or(0)
    }

    /// Submits the slices that are ready until `budget` is spent, on the CPU or by estimate on the GPU, and at least
    /// one. With no budget it waits for all. `arrive` gets each asset whose last slice is among them.
    pub fn submit(
        &mut self,
        gpu: &Gpu,
        budget: Option<Span>,
        permit: &Permit,
        mut arrive: impl FnMut(AssetId, Loaded),
    ) {
        let (start, mut cost, mut slices) = (system_clock::now(), Span::ZERO, Vec::new());
        while let Some((id, step)) = self.next_step(budget.is_none()) {
            match step {
                Step::Slice(slice) => {
                    cost += slice.cost;
                    slices.push(slice.commands);
                    if let Some(remaining) = self.remaining.get_mut(&id) {
                        let bytes = slice.bytes.min(*remaining - 1);
                        *remaining -= bytes;
                        self.progress.done += bytes;
                    }
                }
                Step::End(loaded) => {
                    self.lanes[self.turn].open -= 1;
                    self.progress.done += self.remaining.remove(&id).unwrap_or(0);
                    loaded.into_iter().for_each(|loaded| arrive(id, loaded));
                }
            }
            if budget.is_some_and(|budget| cost.max(system_clock::now() - start) >= budget) {
                break;
            }
            if budget.is_none() && slices.len() == BACKLOG {
                gpu.queue(permit).submit(slices.drain(..));
            }
        }
        if !slices.is_empty() {
            gpu.queue(permit).submit(slices);
        }
    }

    fn next_step(&mut self, wait: bool) -> Option<(AssetId, Step)> {
        (0..self.lanes.len()).find_map(|_| {
            self.turn = (self.turn + 1) % self.lanes.len();
            Some(&self.lanes[self.turn]).filter(|lane| lane.open > 0)?.worker.take(wait)
        })
    }
}
