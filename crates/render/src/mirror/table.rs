//! An array on the GPU that is updated by a scatter copy: a frame uploads only the rows that changed.

use bytemuck::{Pod, bytes_of, cast_slice};
use wgpu::{BindingType, BufferBindingType, BufferUsages};

use crate::staging::Stager;
use crate::{RenderError, make};

// These agree with `shaders/scatter.wgsl`.
const GROUP: usize = 64;
const ALL_COPIES: u32 = 1 << 31;
const VECTOR_BYTES: usize = 16;

/// Which rows a frame has to write.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// The submitted frames that have yet to write it: one for each copy.
    frames_left: u8,
    /// It was set after the last [`Table::stage`].
    is_fresh: bool,
    /// It has no earlier value, so all its copies are written at once.
    is_new: bool,
}

/// Rows of `T`, whose size is a multiple of 16 bytes. Rows that were never set are zero.
///
/// With two `COPIES`, frames write a row's copies in turn, so the other holds its value in the last submitted frame.
pub struct Table<T, const COPIES: usize = 1> {
    label: &'static str,
    rows: Vec<T>,
    marks: Vec<Mark>,
    /// The rows with frames left.
    dirty: Vec<u32>,
    /// The rows last staged are on the GPU. Until then they stay dirty, as their frame may be dropped.
    is_submitted: bool,
    pub buffer: wgpu::Buffer,
    /// The buffer that the last submitted frame used, while that is not `buffer`.
    outgrown: Option<wgpu::Buffer>,
    /// Where the changes are copied to, and the bind group of that and `buffer`.
    changes: Option<(wgpu::Buffer, wgpu::BindGroup)>,
}

/// One table's part of a [`Scatter::run`].
pub struct Dispatch(wgpu::BindGroup, u32);

pub struct Scatter {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
}

impl Scatter {
    pub fn new(device: &wgpu::Device) -> Self {
        let storage = |read_only| BindingType::Buffer {
            ty: BufferBindingType::Storage { read_only },
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let layout = make::layout(device, "scatter", wgpu::ShaderStages::COMPUTE, &[storage(true), storage(false)]);
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("scatter"),
            layout: Some(&make::pipeline_layout(device, &[Some(&layout)])),
            module: &device.create_shader_module(wgpu::include_wgsl!("../shaders/scatter.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { layout, pipeline }
    }

    pub fn run(&self, encoder: &mut wgpu::CommandEncoder, dispatches: &[Option<Dispatch>]) {
        if dispatches.iter().any(Option::is_some) {
            let descriptor = wgpu::ComputePassDescriptor { label: Some("scatter"), timestamp_writes: None };
            let mut pass = encoder.begin_compute_pass(&descriptor);
            pass.set_pipeline(&self.pipeline);
            for Dispatch(group, workgroups) in dispatches.iter().flatten() {
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(*workgroups, 1, 1);
            }
        }
    }
}

impl<T: Pod, const COPIES: usize> Table<T, COPIES> {
    const ROW_BYTES: u64 = (size_of::<T>() * COPIES) as u64;
    const USAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

    pub fn new(device: &wgpu::Device, label: &'static str) -> Self {
        Self {
            label,
            rows: Vec::new(),
            marks: Vec::new(),
            dirty: Vec::new(),
            is_submitted: false,
            buffer: make::buffer(device, label, Self::ROW_BYTES * GROUP as u64, Self::USAGE),
            outgrown: None,
            changes: None,
        }
    }

    /// Refuses more rows than one binding holds or one dispatch covers.
    pub fn check_size(&self, rows: usize, limits: &wgpu::Limits) -> Result<(), RenderError> {
        let name = || format!("a scene of {rows} {}", self.label);
        RenderError::check_size(rows as u64 * Self::ROW_BYTES, Self::most_rows(limits) * Self::ROW_BYTES, name)
    }

    /// One more than the highest row that was set.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn get(&self, row: usize) -> T {
        self.rows.get(row).copied().unwrap_or(T::zeroed())
    }

    #[inline]
    pub fn set(&mut self, row: usize, value: T) {
        if row >= self.rows.len() {
            self.rows.resize(row + 1, T::zeroed());
            self.marks.resize(row + 1, Mark::default());
        }
        self.rows[row] = value;
        let mark = &mut self.marks[row];
        if mark.frames_left == 0 {
            self.dirty.push(row as u32);
        }
        let is_new = mark.is_new && (mark.is_fresh || !self.is_submitted);
        *mark = Mark { frames_left: COPIES as u8, is_fresh: true, is_new };
    }

    /// Makes a row that has been set have that value in the last frame too, so that it has no motion.
    pub fn forget_history(&mut self, row: usize) {
        self.set(row, self.get(row));
        self.marks[row].is_new = true;
    }

    /// Grows the buffer to hold every row, by doubling. Says whether `buffer` is now another.
    pub fn grow(&mut self, device: &wgpu::Device) -> Result<bool, RenderError> {
        if self.rows.len() as u64 * Self::ROW_BYTES <= self.buffer.size() {
            return Ok(false);
        }
        let limits = device.limits();
        self.check_size(self.rows.len(), &limits)?;
        let rows = (self.rows.len().next_power_of_two() as u64).min(Self::most_rows(&limits));
        let grown = make::buffer(device, self.label, rows * Self::ROW_BYTES, Self::USAGE);
        self.outgrown.get_or_insert(std::mem::replace(&mut self.buffer, grown));
        self.changes = None;
        Ok(true)
    }

    /// Stages all that a new frame has to write to one of the copies. Call [`Table::grow`] first.
    pub fn stage(&mut self, stager: &mut Stager<'_>, scatter: &Scatter, copy: u32) -> Staged {
        if let Some(outgrown) = &self.outgrown {
            stager.encoder.copy_buffer_to_buffer(outgrown, 0, &self.buffer, 0, None);
        }
        let (is_submitted, mut dirty) = (std::mem::take(&mut self.is_submitted), std::mem::take(&mut self.dirty));
        dirty.retain(|&row| {
            let mark = &mut self.marks[row as usize];
            if !std::mem::take(&mut mark.is_fresh) && is_submitted {
                (mark.frames_left, mark.is_new) = (if mark.is_new { 0 } else { mark.frames_left - 1 }, false);
            }
            mark.frames_left > 0
        });
        let dispatch = self.stage_rows(stager, scatter, copy, &dirty);
        self.dirty = dirty;
        dispatch
    }

    /// Stages the rows that were set since [`Table::stage`], for the same frame. They are all within the buffer.
    pub fn stage_late(&mut self, stager: &mut Stager<'_>, scatter: &Scatter, copy: u32) -> Staged {
        let is_fresh = |row: &u32| std::mem::take(&mut self.marks[*row as usize].is_fresh);
        let fresh: Vec<u32> = self.dirty.iter().copied().filter(is_fresh).collect();
        self.stage_rows(stager, scatter, copy, &fresh)
    }

    pub fn submitted(&mut self) {
        (self.is_submitted, self.outgrown) = (true, None);
    }

    /// The changes have an index for each row and a header besides, and have to fit a binding too.
    fn most_rows(limits: &wgpu::Limits) -> u64 {
        let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) - 2 * VECTOR_BYTES as u64;
        let dispatched = u64::from(limits.max_compute_workgroups_per_dimension) * GROUP as u64;
        (bytes / Self::ROW_BYTES.max(size_of::<T>() as u64 + 4)).min(dispatched)
    }

    fn stage_rows(&mut self, stager: &mut Stager<'_>, scatter: &Scatter, copy: u32, rows: &[u32]) -> Staged {
        if rows.is_empty() {
            return Ok(None);
        }
        let header =
            [rows.len(), size_of::<T>() / VECTOR_BYTES, COPIES, copy as usize % COPIES].map(|word| word as u32);
        let values_at = VECTOR_BYTES + size_of_val(rows).next_multiple_of(VECTOR_BYTES);
        let bytes = (values_at + rows.len() * size_of::<T>()) as u64;
        let (chunk, offset) = stager.stage(bytes, 0, |mut mapped| {
            mapped.slice(..VECTOR_BYTES).copy_from_slice(bytes_of(&header));
            let index = |&row: &u32| row | if self.marks[row as usize].is_new { ALL_COPIES } else { 0 };
            let indices = mapped.slice(VECTOR_BYTES..VECTOR_BYTES + size_of_val(rows));
            indices.into_chunks().0.write_iter(rows.iter().map(|row| index(row).to_ne_bytes()));
            // Where everything moves, the rows are one run.
            let mut at = values_at;
            for run in rows.chunk_by(|row, next| row + 1 == *next) {
                let values: &[u8] = cast_slice(&self.rows[run[0] as usize..][..run.len()]);
                mapped.slice(at..at + values.len()).copy_from_slice(values);
                at += values.len();
            }
        })?;
        self.changes.take_if(|(buffer, _)| buffer.size() < bytes);
        let (buffer, group) = self.changes.get_or_insert_with(|| {
            let (device, limits) = (stager.device(), stager.device().limits());
            let size =
                bytes.next_power_of_two().min(limits.max_storage_buffer_binding_size).min(limits.max_buffer_size);
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
            let buffer = make::buffer(device, "changed rows", size / 4 * 4, usage);
            let group = make::group(device, &scatter.layout, [&buffer, &self.buffer].map(|of| of.as_entire_binding()));
            (buffer, group)
        });
        stager.encoder.copy_buffer_to_buffer(&chunk, offset, buffer, 0, bytes);
        Ok(Some(Dispatch(group.clone(), rows.len().div_ceil(GROUP) as u32)))
    }
}

type Staged = Result<Option<Dispatch>, RenderError>;
