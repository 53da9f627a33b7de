//! AVX-512, in the subsets that every processor with it has had since Skylake.
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "an `Avx512` proves that the instructions exist, and every pointer is to a whole array"
)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::shuffle::{BIAS, PATTERNS, Shuffle};
use super::{Lane, Simd};

/// Exists only on a processor that has the instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let present = super::avx2::Avx2::detect().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        present.then_some(Self(()))
    }

    #[inline(always)]
    pub(crate) fn run<R>(self, body: impl FnOnce(Self) -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi1,bmi2,popcnt")]
        fn enabled<R>(simd: Avx512, body: impl FnOnce(Avx512) -> R) -> R {
            body(simd)
        }
        unsafe { enabled(self, body) }
    }
}

impl Simd for Avx512 {
    type Vector = __m512d;

    #[inline(always)]
    fn load(self, lane: &Lane) -> __m512d {
        unsafe { transmute(*lane) }
    }

    #[inline(always)]
    fn store(self, vector: __m512d) -> Lane {
        unsafe { transmute(vector) }
    }

    #[inline(always)]
    fn add(self, a: __m512d, b: __m512d) -> __m512d {
        unsafe { _mm512_add_pd(a, b) }
    }

    #[inline(always)]
    fn mul(self, a: __m512d, b: __m512d) -> __m512d {
        unsafe { _mm512_mul_pd(a, b) }
    }

    #[inline(always)]
    fn mul_add(self, a: __m512d, b: __m512d, c: __m512d) -> __m512d {
        unsafe { _mm512_fmadd_pd(a, b, c) }
    }

    #[inline(always)]
    fn sum(self, vector: __m512d) -> f64 {
        unsafe { _mm512_reduce_add_pd(vector) }
    }

    #[inline(always)]
    fn signs(self, bits: u8) -> __m512d {
        unsafe { _mm512_mask_blend_pd(bits, self.splat(1.0), self.splat(-1.0)) }
    }

    #[inline(always)]
    fn sign_bits(self, vector: __m512d) -> u8 {
        unsafe { _mm512_movepi64_mask(_mm512_castpd_si512(vector)) }
    }

    #[inline(always)]
    fn above(self, levels: &[i16; 64], bar: i16) -> u64 {
        unsafe {
            let [low, high]: [__m512i; 2] = transmute(*levels);
            let bar = _mm512_set1_epi16(bar);
            _mm512_kunpackd(
                _mm512_cmpgt_epi16_mask(high, bar).into(),
                _mm512_cmpgt_epi16_mask(low, bar).into(),
            )
        }
    }

    #[inline(always)]
    fn dot_bytes(self, bytes: &[[i8; 32]], words: &[[i16; 32]]) -> i32 {
        unsafe {
            let mut sum = _mm512_setzero_si512();
            for (bytes, words) in bytes.iter().zip(words) {
                let widened = _mm512_cvtepi8_epi16(transmute::<[i8; 32], __m256i>(*bytes));
                sum = _mm512_add_epi32(
                    sum,
                    _mm512_madd_epi16(widened, transmute::<[i16; 32], __m512i>(*words)),
                );
            }
            _mm512_reduce_add_epi32(sum)
        }
    }
}

impl Shuffle for Avx512 {
    type Bytes = __m512i;

    #[inline(always)]
    fn load_bytes(self, bytes: &[u8]) -> __m512i {
        unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_words(self, words: __m512i, out: &mut [i16]) {
        unsafe { _mm512_storeu_si512(out[..32].as_mut_ptr().cast(), words) }
    }

    #[inline(always)]
    fn splat_word(self, word: i16) -> __m512i {
        unsafe { _mm512_set1_epi16(word) }
    }

    #[inline(always)]
    fn tabulate(self, quad: &[f32; 4]) -> [u8; 16] {
        unsafe {
            let mut sums = _mm512_set1_ps(BIAS.into());
            for (&value, signs) in quad.iter().zip(&PATTERNS) {
                sums =
                    _mm512_fmadd_ps(_mm512_set1_ps(value), _mm512_loadu_ps(signs.as_ptr()), sums);
            }
            transmute(_mm512_cvtepi32_epi8(_mm512_cvtps_epi32(sums)))
        }
    }

    #[inline(always)]
    fn table(self, entries: &[u8; 16]) -> __m512i {
        unsafe { _mm512_broadcast_i32x4(_mm_loadu_si128(entries.as_ptr().cast())) }
    }

    #[inline(always)]
    fn look_up(self, bytes: __m512i, low: __m512i, high: __m512i) -> __m512i {
        unsafe {
            let nibble = _mm512_set1_epi8(15);
            let shifted = _mm512_srli_epi16::<4>(bytes);
            _mm512_add_epi8(
                _mm512_shuffle_epi8(low, _mm512_and_si512(bytes, nibble)),
                _mm512_shuffle_epi8(high, _mm512_and_si512(shifted, nibble)),
            )
        }
    }

    #[inline(always)]
    fn add_words(self, a: __m512i, b: __m512i) -> __m512i {
        unsafe { _mm512_add_epi16(a, b) }
    }

    #[inline(always)]
    fn distance(self, a: __m512i, b: __m512i) -> __m512i {
        unsafe { _mm512_abs_epi16(_mm512_sub_epi16(a, b)) }
    }

    #[inline(always)]
    fn max_words(self, a: __m512i, b: __m512i) -> __m512i {
        unsafe { _mm512_max_epi16(a, b) }
    }

    #[inline(always)]
    fn shift_down(self, words: __m512i) -> __m512i {
        unsafe { _mm512_srli_epi16::<8>(words) }
    }

    #[inline(always)]
    fn shift_up(self, words: __m512i) -> __m512i {
        unsafe { _mm512_slli_epi16::<8>(words) }
    }
}
