//! Typed, strided, quantised and sparse arrays.

use std::borrow::Cow;

use bytemuck::{Pod, pod_read_unaligned};

use super::error::{ImportError, Result, invalid, within_limit};
use super::json::item;
use super::source::Source;
use crate::limits::MAX_ELEMENTS;

/// glTF's `componentType` for a 32-bit float.
const FLOAT_CODE: u32 = 5126;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    /// From OpenGL's number for it.
    fn from_code(code: u32) -> Option<Self> {
        let known = [
            (5120, Self::I8),
            (5121, Self::U8),
            (5122, Self::I16),
            (5123, Self::U16),
            (5125, Self::U32),
            (FLOAT_CODE, Self::F32),
        ];
        known.into_iter().find(|&(number, _)| number == code).map(|(_, component)| component)
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The value that stands for 1 where it is normalised.
    fn full_scale(self) -> Option<f32> {
        match self {
            Self::I8 => Some(i8::MAX.into()),
            Self::U8 => Some(u8::MAX.into()),
            Self::I16 => Some(i16::MAX.into()),
            Self::U16 => Some(u16::MAX.into()),
            Self::U32 | Self::F32 => None,
        }
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    #[inline]
    fn bits(self, bytes: &[u8]) -> u32 {
        match self.size() {
            1 => bytes[0].into(),
            2 => u16::from_le(pod_read_unaligned(&bytes[..2])).into(),
            _ => u32::from_le(pod_read_unaligned(&bytes[..4])),
        }
    }

    #[inline]
    fn number(self, bytes: &[u8]) -> f32 {
        let bits = self.bits(bytes);
        match self {
            Self::I8 => (bits as i8).into(),
            Self::I16 => (bits as i16).into(),
            Self::U8 | Self::U16 | Self::U32 => bits as f32,
            Self::F32 => f32::from_bits(bits),
        }
    }
}

/// An accessor whose ranges are checked. Nothing is decoded until it is read.
pub(super) struct Accessor<'a> {
    index: usize,
    pub(super) count: usize,
    pub(super) width: usize,
    component: Component,
    full_scale: Option<f32>,
    /// Empty where all elements start as zeros.
    bytes: Cow<'a, [u8]>,
    stride: usize,
    /// The elements that a sparse accessor replaces, and their tightly packed values.
    replaced: Vec<u32>,
    replacements: &'a [u8],
}

impl Source<'_> {
    pub(super) fn accessor(&self, index: usize) -> Result<Accessor<'_>> {
        let declared = item(&self.document.accessors, "accessor", index)?;
        let wrong = |detail: &str| invalid(format!("accessor {index}"), detail);
        within_limit(
            format_args!("the element count of accessor {index}"),
            declared.count as u64,
            MAX_ELEMENTS as u64,
        )?;
        // A null accessor is an empty one, for which any type will do.
        let code = if self.document.accessors.is_null(index) { FLOAT_CODE } else { declared.component_type };
        let component = Component::from_code(code).ok_or_else(|| wrong("its component type is unknown"))?;
        let (count, width) = (declared.count, declared.shape.width());
        let size = width * component.size();
        let elements = |view: usize, offset: usize, count: usize, stride: usize, size: usize| {
            let Some(last) = count.checked_sub(1) else { return Ok(&[][..]) };
            let length = last.saturating_mul(stride).saturating_add(size);
            let bytes = self.view(view)?.get(offset..offset.saturating_add(length));
            bytes.ok_or_else(|| wrong(&format!("it reaches past buffer view {view}")))
        };
        let (mut bytes, mut stride) = (&[][..], size);
        if let Some(view) = declared.buffer_view.filter(|_| count > 0) {
            stride = match item(&self.document.buffer_views, "buffer view", view)?.byte_stride {
                0 => size,
                short if short < size => return Err(wrong("its elements are longer than its view's stride")),
                given => given,
            };
            bytes = elements(view, declared.byte_offset, count, stride, size)?;
        }
        let (mut replaced, mut replacements) = (Vec::new(), &[][..]);
        if let Some(sparse) = declared.sparse.as_ref().filter(|sparse| sparse.count > 0 && count > 0) {
            let kind = Component::from_code(sparse.indices.component_type).filter(|kind| kind.is_unsigned());
            let kind = kind.ok_or_else(|| wrong("its sparse indices are not unsigned integers"))?;
            let indices = elements(
                sparse.indices.buffer_view,
                sparse.indices.byte_offset,
                sparse.count,
                kind.size(),
                kind.size(),
            )?;
            replacements = elements(sparse.values.buffer_view, sparse.values.byte_offset, sparse.count, size, size)?;
            self.spend(format_args!("accessor {index}"), sparse.count, size_of::<u32>())?;
            replaced = indices.chunks_exact(kind.size()).map(|bytes| kind.bits(bytes)).collect();
            if replaced.iter().any(|&element| element as usize >= count) {
                return Err(wrong("a sparse index is past its count"));
            }
        }
        let full_scale = component.full_scale().filter(|_| declared.normalized);
        Ok(Accessor { index, count, width, component, full_scale, bytes: bytes.into(), stride, replaced, replacements })
    }
}

impl Accessor<'_> {
    /// Decoded values that stand in for accessor `index`, and were `stored` as another type.
    #[cfg(feature = "draco")]
    pub(super) fn of_floats(index: usize, values: &[f32], width: usize, stored: Component, normalized: bool) -> Self {
        Self {
            index,
            count: values.len().checked_div(width).unwrap_or(0),
            width,
            component: Component::F32,
            full_scale: stored.full_scale().filter(|_| normalized),
            bytes: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            stride: width * size_of::<f32>(),
            replaced: Vec::new(),
            replacements: &[],
        }
    }

    pub(super) fn invalid(&self, detail: impl ToString) -> ImportError {
        invalid(format!("accessor {}", self.index), detail)
    }

    /// Each element as a `T` of floats: all of them, or only the rising indices in `subset`, which are within the count.
    pub(super) fn read<T: Pod>(&self, source: &Source<'_>, subset: Option<&[u32]>) -> Result<Vec<T>> {
        let needed = size_of::<T>() / size_of::<f32>();
        if self.width != needed && self.count > 0 {
            return Err(self.invalid(format!("its elements have {} numbers, and their use needs {needed}", self.width)));
        }
        self.decode(source, subset, |bytes, element: &mut T| {
            let numbers: &mut [f32] = bytemuck::cast_slice_mut(std::slice::from_mut(element));
            for (place, number) in numbers.iter_mut().enumerate() {
                let stored = self.component.number(&bytes[place * self.component.size()..]);
                *number = self.full_scale.map_or(stored, |full| (stored / full).max(-1.0));
            }
        })
    }

    /// [`read`](Self::read), for uses in which an infinity or a NaN cannot be mended.
    pub(super) fn read_finite<T: Pod>(&self, source: &Source<'_>) -> Result<Vec<T>> {
        let values = self.read::<T>(source, None)?;
        let is_finite = bytemuck::cast_slice::<T, f32>(&values).iter().all(|number| number.is_finite());
        if is_finite { Ok(values) } else { Err(self.invalid("it holds a number that is not finite")) }
    }

    pub(super) fn read_indices(&self, source: &Source<'_>) -> Result<Vec<u32>> {
        if (self.width != 1 || !self.component.is_unsigned()) && self.count > 0 {
            return Err(self.invalid("indices must be single unsigned integers"));
        }
        self.decode(source, None, |bytes, index| *index = self.component.bits(bytes))
    }

    fn decode<T: Pod>(
        &self,
        source: &Source<'_>,
        subset: Option<&[u32]>,
        convert: impl Fn(&[u8], &mut T),
    ) -> Result<Vec<T>> {
        let count = subset.map_or(self.count, <[u32]>::len);
        source.spend(format_args!("accessor {}", self.index), count, size_of::<T>())?;
        let mut values = vec![T::zeroed(); count];
        if !self.bytes.is_empty() {
            for (place, value) in values.iter_mut().enumerate() {
                convert(&self.bytes[subset.map_or(place, |subset| subset[place] as usize) * self.stride..], value);
            }
        }
        for (element, bytes) in self.replaced.iter().zip(self.replacements.chunks(self.width * self.component.size())) {
            if let Ok(place) = subset.map_or(Ok(*element as usize), |subset| subset.binary_search(element)) {
                convert(bytes, &mut values[place]);
            }
        }
        Ok(values)
    }
}
