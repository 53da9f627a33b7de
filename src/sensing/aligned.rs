//! Buffers that start and end on a cache line, so that vector loops need no remainder.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

// SAFETY: a line is 64 plain bytes, and its alignment adds no padding.
unsafe impl Zeroable for Line {}
// SAFETY: as above.
unsafe impl Pod for Line {}

/// A slice whose length is rounded up to whole cache lines.
#[derive(Clone, Default)]
pub(crate) struct Aligned<T> {
    lines: Vec<Line>,
    item: PhantomData<T>,
}

impl<T: Pod> Aligned<T> {
    pub(crate) fn zeros(length: usize) -> Self {
        let mut buffer = Self {
            lines: Vec::new(),
            item: PhantomData,
        };
        buffer.resize(length);
        buffer
    }

    /// New lines are zero.
    #[inline]
    pub(crate) fn resize(&mut self, length: usize) {
        let lines = (length * size_of::<T>()).div_ceil(size_of::<Line>());
        self.lines.resize(lines, Line::zeroed());
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.lines)
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }
}
