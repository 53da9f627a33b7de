//! Telling a simulator's penalty, such as -999 or 1e30, from a true value that is merely large.
//!
//! A penalty is a number that a person typed, far outside the values that were computed. Neither
//! is enough alone: a clamp is typed but near the rest, and a heavy tail is far but has all its digits.

use serde::{Deserialize, Serialize};

/// A penalty is this many times their range away from the computed values.
const RANGES_AWAY: f64 = 10.0;

/// Fewer values than this understate their range, so the distance grows.
const AMPLE_VALUES: f64 = 6.0;

/// The least and greatest computed values, and how many came from points that are far apart.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Range {
    ends: Option<[f64; 2]>,
    count: usize,
}

impl Range {
    pub fn include(&mut self, value: f64, is_apart: bool) {
        let [least, most] = self.ends.unwrap_or([value; 2]);
        let is_inside = self.ends.is_some() && (least..=most).contains(&value);
        if is_inside || !looks_typed(value) {
            self.ends = Some([least.min(value), most.max(value)]);
            self.count += usize::from(is_apart);
        }
    }

    pub fn is_penalty(&self, value: f64) -> bool {
        self.ends.is_some_and(|[least, most]| {
            let width = if self.count > 1 {
                most - least
            } else {
                least.abs().max(most.abs())
            };
            let far =
                RANGES_AWAY * (AMPLE_VALUES / self.count.max(1) as f64).max(1.0).powi(2) * width;
            // With one computed value, f has levels, and there is no range to be far from.
            far > 0.0 && (value < least - far || value > most + far) && looks_typed(value)
        })
    }
}

/// Whether it has one or two digits, one digit repeated or a few after 999, or is as huge as fill values are.
fn looks_typed(value: f64) -> bool {
    let single = value as f32;
    let text = match single.is_normal() && f64::from(single) == value {
        true => format!("{single:e}"),
        false => format!("{value:e}"),
    };
    let digits = Vec::from_iter(
        text.bytes()
            .take_while(|&byte| byte != b'e')
            .filter(u8::is_ascii_digit),
    );
    digits.len() <= 2
        || digits.iter().all(|&digit| digit == digits[0])
        || digits.len() <= 6 && digits.starts_with(b"999")
        || value.abs() >= 1e30
}
