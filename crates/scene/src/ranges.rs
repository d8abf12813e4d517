//! A segregated free list: ranges of a growing array, reused by length.

use std::collections::HashMap;
use std::ops::Range;

/// Hands out ranges in constant time. Lengths are rounded up to a power of two, so that freed ranges fit new ones.
#[derive(Debug, Default)]
pub struct RangeAllocator {
    end: usize,
    /// The starts of free ranges, by their rounded length.
    free: HashMap<usize, Vec<usize>>,
}

impl RangeAllocator {
    /// A range that no other has.
    pub fn allocate(&mut self, length: usize) -> Range<usize> {
        if length == 0 {
            return 0..0;
        }
        let rounded = length.next_power_of_two();
        let start = self.free.get_mut(&rounded).and_then(Vec::pop).unwrap_or_else(|| {
            self.end += rounded;
            self.end - rounded
        });
        start..start + length
    }

    /// Takes back what [`allocate`](Self::allocate) gave.
    pub fn free(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.free.entry(range.len().next_power_of_two()).or_default().push(range.start);
        }
    }

    /// The length of an array that holds every range.
    pub fn end(&self) -> usize {
        self.end
    }
}
