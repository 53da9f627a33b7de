//! Vector instructions. Loops are written once against [`Simd`], and [`vectorised`] compiles them
//! for each instruction set.

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;
pub(crate) mod portable;
#[cfg(target_arch = "x86_64")]
pub(super) mod shuffle;

use std::fmt;

/// An instruction set that this processor has. All of them give the same results, up to rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(pub(crate) Instructions);

/// Each variant holds the proof that the processor can run it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    Portable(portable::Portable),
}

/// Evaluates `$body` with `$simd` bound to the kernel's [`Simd`]. Whatever the body calls must be
/// `#[inline(always)]`, or it is compiled without the instructions.
macro_rules! vectorised {
    ($kernel:expr, |$simd:pat_param| $body:expr) => {
        match $kernel.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::sensing::kernel::Instructions::Avx512(simd) => simd.run(
                #[inline(always)]
                |$simd| $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::sensing::kernel::Instructions::Avx2(simd) => simd.run(
                #[inline(always)]
                |$simd| $body,
            ),
            $crate::sensing::kernel::Instructions::Portable($simd) => $body,
        }
    };
}
pub(crate) use vectorised;

impl Kernel {
    /// The kernels that this processor can run, fastest first. The last is always `portable`.
    pub fn available() -> impl Iterator<Item = Self> {
        let detected = [
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Instructions::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Instructions::Avx2),
            Some(Instructions::Portable(portable::Portable)),
        ];
        detected.into_iter().flatten().map(Self)
    }

    /// `"avx512"`, `"avx2"` or `"portable"`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(_) => "avx2",
            Instructions::Portable(_) => "portable",
        }
    }

    /// |a|^2 for a vector with an entry for each row, which is padded to 64.
    pub(crate) fn energy(self, a: &[f64]) -> f64 {
        vectorised!(self, |simd| {
            let mut sums = [simd.splat(0.0); SUMS];
            for a in lanes(a).as_chunks::<SUMS>().0 {
                for (sum, a) in sums.iter_mut().zip(a) {
                    *sum = simd.mul_add(simd.load(a), simd.load(a), *sum);
                }
            }
            simd.total(sums)
        })
    }

    pub(crate) fn norm(self, a: &[f64]) -> f64 {
        self.energy(a).sqrt()
    }

    /// `out += factor * a` for padded vectors, over the length of the shorter.
    pub(crate) fn add_scaled(self, out: &mut [f64], factor: f64, a: &[f64]) {
        vectorised!(self, |simd| {
            let factor = simd.splat(factor);
            for (out, a) in lanes_mut(out).iter_mut().zip(lanes(a)) {
                *out = simd.store(simd.mul_add(factor, simd.load(a), simd.load(out)));
            }
        })
    }
}

impl Default for Kernel {
    /// The fastest kernel that this processor can run.
    fn default() -> Self {
        let portable = Self(Instructions::Portable(portable::Portable));
        Self::available().next().unwrap_or(portable)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The entries in a [`Simd::Vector`]: one cache line, and one byte of sign bits.
pub(crate) const LANES: usize = 8;
/// The independent sums that hide the latency of an addition.
pub(super) const SUMS: usize = 4;
pub(crate) type Lane = [f64; LANES];

#[inline(always)]
pub(crate) fn lanes<T>(values: &[T]) -> &[[T; LANES]] {
    values.as_chunks().0
}

#[inline(always)]
pub(crate) fn lanes_mut<T>(values: &mut [T]) -> &mut [[T; LANES]] {
    values.as_chunks_mut().0
}

/// Arithmetic on eight `f64` at a time.
pub(crate) trait Simd: Copy {
    type Vector: Copy;

    fn load(self, lane: &Lane) -> Self::Vector;
    fn store(self, vector: Self::Vector) -> Lane;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    fn sum(self, vector: Self::Vector) -> f64;
    /// -1 for each set bit and 1 for each clear one.
    fn signs(self, bits: u8) -> Self::Vector;
    /// The inverse of `signs`.
    fn sign_bits(self, vector: Self::Vector) -> u8;
    /// A bit for each level that is above `bar`.
    fn above(self, levels: &[i16; 64], bar: i16) -> u64;
    /// An inner product that is known to fit in 32 bits.
    fn dot_bytes(self, bytes: &[[i8; 32]], words: &[[i16; 32]]) -> i32;

    #[inline(always)]
    fn total(self, [a, b, c, d]: [Self::Vector; SUMS]) -> f64 {
        self.sum(self.add(self.add(a, b), self.add(c, d)))
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self::Vector {
        self.load(&[value; LANES])
    }
}
