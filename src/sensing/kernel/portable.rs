//! Plain loops, for any processor.

use std::array::from_fn;

use super::{Lane, Simd};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Portable;

#[repr(align(64))]
struct SignTable([Lane; 256]);

/// The eight signs that each byte stands for.
static SIGNS: SignTable = {
    let mut table = [[1.0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (byte, bit) = (entry / 8, entry % 8);
        if byte >> bit & 1 == 1 {
            table[byte][bit] = -1.0;
        }
        entry += 1;
    }
    SignTable(table)
};

impl Simd for Portable {
    type Vector = Lane;

    #[inline(always)]
    fn load(self, lane: &Lane) -> Lane {
        *lane
    }

    #[inline(always)]
    fn store(self, vector: Lane) -> Lane {
        vector
    }

    #[inline(always)]
    fn add(self, a: Lane, b: Lane) -> Lane {
        from_fn(|i| a[i] + b[i])
    }

    #[inline(always)]
    fn mul(self, a: Lane, b: Lane) -> Lane {
        from_fn(|i| a[i] * b[i])
    }

    #[inline(always)]
    fn mul_add(self, a: Lane, b: Lane, c: Lane) -> Lane {
        from_fn(|i| a[i] * b[i] + c[i])
    }

    #[inline(always)]
    fn sum(self, v: Lane) -> f64 {
        ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]))
    }

    #[inline(always)]
    fn signs(self, bits: u8) -> Lane {
        SIGNS.0[usize::from(bits)]
    }

    #[inline(always)]
    fn sign_bits(self, vector: Lane) -> u8 {
        let highest_first = vector.iter().rev();
        highest_first.fold(0, |bits, value| {
            bits << 1 | u8::from(value.is_sign_negative())
        })
    }

    #[inline(always)]
    fn above(self, levels: &[i16; 64], bar: i16) -> u64 {
        let highest_first = levels.iter().rev();
        highest_first.fold(0, |bits, &level| bits << 1 | u64::from(level > bar))
    }

    #[inline(always)]
    fn dot_bytes(self, bytes: &[[i8; 32]], words: &[[i16; 32]]) -> i32 {
        let pairs = bytes.as_flattened().iter().zip(words.as_flattened());
        pairs.fold(0, |sum, (&byte, &word)| {
            sum.wrapping_add(i32::from(byte) * i32::from(word))
        })
    }
}
