//! AVX2 with fused multiply-add.
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "an `Avx2` proves that the instructions exist, and every pointer is to a whole array"
)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::portable::Portable;
use super::shuffle::{BIAS, PATTERNS, Shuffle};
use super::{Lane, Simd};

/// Exists only on a processor that has the instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    #[inline(always)]
    pub(crate) fn run<R>(self, body: impl FnOnce(Self) -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn enabled<R>(simd: Avx2, body: impl FnOnce(Avx2) -> R) -> R {
            body(simd)
        }
        unsafe { enabled(self, body) }
    }
}

/// Packing interleaves the 128-bit halves of its two inputs; this permutation restores their order.
const UNPACK: i32 = 0b11_01_10_00;

type Pair = [__m256d; 2];

impl Simd for Avx2 {
    type Vector = Pair;

    #[inline(always)]
    fn load(self, lane: &Lane) -> Pair {
        unsafe { transmute(*lane) }
    }

    #[inline(always)]
    fn store(self, vector: Pair) -> Lane {
        unsafe { transmute(vector) }
    }

    #[inline(always)]
    fn add(self, a: Pair, b: Pair) -> Pair {
        unsafe { [_mm256_add_pd(a[0], b[0]), _mm256_add_pd(a[1], b[1])] }
    }

    #[inline(always)]
    fn mul(self, a: Pair, b: Pair) -> Pair {
        unsafe { [_mm256_mul_pd(a[0], b[0]), _mm256_mul_pd(a[1], b[1])] }
    }

    #[inline(always)]
    fn mul_add(self, a: Pair, b: Pair, c: Pair) -> Pair {
        unsafe {
            [
                _mm256_fmadd_pd(a[0], b[0], c[0]),
                _mm256_fmadd_pd(a[1], b[1], c[1]),
            ]
        }
    }

    #[inline(always)]
    fn sum(self, vector: Pair) -> f64 {
        unsafe {
            let four = _mm256_add_pd(vector[0], vector[1]);
            let two = _mm_add_pd(
                _mm256_castpd256_pd128(four),
                _mm256_extractf128_pd::<1>(four),
            );
            _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)))
        }
    }

    #[inline(always)]
    fn signs(self, bits: u8) -> Pair {
        self.load(&Portable.signs(bits))
    }

    #[inline(always)]
    fn sign_bits(self, vector: Pair) -> u8 {
        unsafe { (_mm256_movemask_pd(vector[0]) | _mm256_movemask_pd(vector[1]) << 4) as u8 }
    }

    #[inline(always)]
    fn above(self, levels: &[i16; 64], bar: i16) -> u64 {
        unsafe {
            let halves: [[__m256i; 2]; 2] = transmute(*levels);
            let bar = _mm256_set1_epi16(bar);
            let mut bits = 0;
            for [a, b] in halves.into_iter().rev() {
                let packed =
                    _mm256_packs_epi16(_mm256_cmpgt_epi16(a, bar), _mm256_cmpgt_epi16(b, bar));
                let ordered = _mm256_permute4x64_epi64::<UNPACK>(packed);
                bits = bits << 32 | u64::from(_mm256_movemask_epi8(ordered).cast_unsigned());
            }
            bits
        }
    }

    #[inline(always)]
    fn dot_bytes(self, bytes: &[[i8; 32]], words: &[[i16; 32]]) -> i32 {
        unsafe {
            let mut sum = _mm256_setzero_si256();
            for (bytes, words) in bytes.iter().zip(words) {
                let bytes: [__m128i; 2] = transmute(*bytes);
                let words: [__m256i; 2] = transmute(*words);
                for (bytes, words) in bytes.into_iter().zip(words) {
                    sum = _mm256_add_epi32(
                        sum,
                        _mm256_madd_epi16(_mm256_cvtepi8_epi16(bytes), words),
                    );
                }
            }
            let sums: [i32; 8] = transmute(sum);
            sums.into_iter().fold(0, i32::wrapping_add)
        }
    }
}

impl Shuffle for Avx2 {
    type Bytes = __m256i;

    #[inline(always)]
    fn load_bytes(self, bytes: &[u8]) -> __m256i {
        unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_words(self, words: __m256i, out: &mut [i16]) {
        unsafe { _mm256_storeu_si256(out[..16].as_mut_ptr().cast(), words) }
    }

    #[inline(always)]
    fn splat_word(self, word: i16) -> __m256i {
        unsafe { _mm256_set1_epi16(word) }
    }

    #[inline(always)]
    fn tabulate(self, quad: &[f32; 4]) -> [u8; 16] {
        unsafe {
            let mut sums = [_mm256_set1_ps(BIAS.into()); 2];
            for (&value, signs) in quad.iter().zip(&PATTERNS) {
                for (sum, signs) in sums.iter_mut().zip(signs.as_chunks::<8>().0) {
                    *sum = _mm256_fmadd_ps(
                        _mm256_set1_ps(value),
                        _mm256_loadu_ps(signs.as_ptr()),
                        *sum,
                    );
                }
            }
            let words =
                _mm256_packs_epi32(_mm256_cvtps_epi32(sums[0]), _mm256_cvtps_epi32(sums[1]));
            let [low, high]: [__m128i; 2] = transmute(_mm256_permute4x64_epi64::<UNPACK>(words));
            transmute(_mm_packus_epi16(low, high))
        }
    }

    #[inline(always)]
    fn table(self, entries: &[u8; 16]) -> __m256i {
        unsafe { _mm256_broadcastsi128_si256(_mm_loadu_si128(entries.as_ptr().cast())) }
    }

    #[inline(always)]
    fn look_up(self, bytes: __m256i, low: __m256i, high: __m256i) -> __m256i {
        unsafe {
            let nibble = _mm256_set1_epi8(15);
            let shifted = _mm256_srli_epi16::<4>(bytes);
            _mm256_add_epi8(
                _mm256_shuffle_epi8(low, _mm256_and_si256(bytes, nibble)),
                _mm256_shuffle_epi8(high, _mm256_and_si256(shifted, nibble)),
            )
        }
    }

    #[inline(always)]
    fn add_words(self, a: __m256i, b: __m256i) -> __m256i {
        unsafe { _mm256_add_epi16(a, b) }
    }

    #[inline(always)]
    fn distance(self, a: __m256i, b: __m256i) -> __m256i {
        unsafe { _mm256_abs_epi16(_mm256_sub_epi16(a, b)) }
    }

    #[inline(always)]
    fn max_words(self, a: __m256i, b: __m256i) -> __m256i {
        unsafe { _mm256_max_epi16(a, b) }
    }

    #[inline(always)]
    fn shift_down(self, words: __m256i) -> __m256i {
        unsafe { _mm256_srli_epi16::<8>(words) }
    }

    #[inline(always)]
    fn shift_up(self, words: __m256i) -> __m256i {
        unsafe { _mm256_slli_epi16::<8>(words) }
    }
}
