//! A point as a journal keeps it: exactly, in the user's units, and in little room if it is long.
//!
//! A long point is packed. Its bits are subtracted from those of a point nearby, if there is one, and
//! the differences are zigzag coded, split into planes of bytes and deflated. A probe moves few inputs,
//! or all of them by one step, so it shrinks to a small part of its size.

use std::collections::VecDeque;
use std::sync::Arc;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;

/// Points of up to this many inputs are written as plain numbers, which any tool can read.
pub(super) const MOST_PLAIN_INPUTS: usize = 256;

/// The whole points that are tried as a base: so many, unless they would take more entries than that.
const MOST_BASES: usize = 128;
const MOST_BASE_ENTRIES: usize = 1 << 23;

/// Nearness is judged on this many inputs, by the mean length in bits of their differences. Unrelated
/// numbers differ in about 52 bits or more.
const SAMPLED_INPUTS: usize = 64;
const NEAR_BITS: u32 = 48;

const FASTEST_DEFLATE: u8 = 1;

#[derive(Clone, Debug)]
pub(super) enum Place {
    Plain(Arc<[f64]>),
    Packed {
        bytes: Arc<[u8]>,
        /// The packed point that the differences are from.
        base: Option<Arc<[u8]>>,
    },
}

impl Place {
    /// The point, unless the bytes are not those of so many finite `inputs`.
    pub fn unpack(&self, inputs: usize) -> Option<Vec<f64>> {
        let point = match self {
            Self::Plain(point) => point.to_vec(),
            Self::Packed { bytes, base } => {
                let mut bits = vec![0; inputs];
                for bytes in base.iter().chain([bytes]) {
                    add_differences(bytes, &mut bits)?;
                }
                bits.into_iter().map(f64::from_bits).collect()
            }
        };
        (point.len() == inputs && point.iter().all(|value| value.is_finite())).then_some(point)
    }
}

pub(super) fn pack(point: &[f64], base: Option<&[f64]>) -> Vec<u8> {
    let mut planes = vec![0; 8 * point.len()];
    for (input, &value) in point.iter().enumerate() {
        let code = difference(value, base.map_or(0.0, |base| base[input]));
        for (plane, byte) in code.to_le_bytes().into_iter().enumerate() {
            planes[plane * point.len() + input] = byte;
        }
    }
    compress_to_vec(&planes, FASTEST_DEFLATE)
}

/// Zigzag coded, so that a small one of either sign has leading zeros.
fn difference(value: f64, base: f64) -> u64 {
    let signed = value.to_bits().wrapping_sub(base.to_bits()).cast_signed();
    ((signed << 1) ^ (signed >> 63)).cast_unsigned()
}

fn add_differences(bytes: &[u8], bits: &mut [u64]) -> Option<()> {
    let inputs = bits.len();
    let planes = decompress_to_vec_with_limit(bytes, 8 * inputs).ok()?;
    if planes.len() != 8 * inputs {
        return None;
    }
    for (input, bits) in bits.iter_mut().enumerate() {
        let code = u64::from_le_bytes(std::array::from_fn(|plane| planes[plane * inputs + input]));
        *bits = bits.wrapping_add((code >> 1) ^ (code & 1).wrapping_neg());
    }
    Some(())
}

/// The latest points that were packed whole, each with the checksum of its line.
#[derive(Default)]
pub(super) struct Bases(VecDeque<(String, Vec<f64>)>);

impl Bases {
    pub fn add(&mut self, checksum: String, point: Vec<f64>) {
        (self.0).truncate((MOST_BASE_ENTRIES / point.len()).clamp(4, MOST_BASES));
        self.0.push_front((checksum, point));
    }

    /// The nearest to `point`, if it is near.
    pub fn near(&self, point: &[f64]) -> Option<&(String, Vec<f64>)> {
        let bits = |base: &[f64]| -> u32 {
            (0..SAMPLED_INPUTS)
                .map(|sample| sample * point.len() / SAMPLED_INPUTS)
                .map(|input| u64::BITS - difference(point[input], base[input]).leading_zeros())
                .sum()
        };
        (self.0.iter().min_by_key(|(_, base)| bits(base)))
            .filter(|(_, base)| bits(base) < NEAR_BITS * SAMPLED_INPUTS as u32)
    }
}
