//! The scale on which f is modelled.

use serde::{Deserialize, Serialize};

/// y = offset + scale (exp(bend u) - 1) / bend, a shifted Box-Cox transform. It is linear with no
/// bend, and with one it makes a product of effects a sum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Link {
    pub offset: f64,
    pub scale: f64,
    pub bend: f64,
    /// The least and greatest (y - offset) / scale that is ever predicted.
    pub bounds: [f64; 2],
}

impl Link {
    /// The latent u for a standardised value.
    pub fn latent(bend: f64, standardised: f64) -> f64 {
        match bend {
            0.0 => standardised,
            bend => (bend * standardised).ln_1p() / bend,
        }
    }

    fn unbounded(&self, latent: f64) -> f64 {
        match self.bend {
            0.0 => latent,
            bend => (bend * latent).exp_m1() / bend,
        }
    }

    pub fn standardised(&self, latent: f64) -> f64 {
        self.unbounded(latent)
            .max(self.bounds[0])
            .min(self.bounds[1])
    }

    pub fn value(&self, latent: f64) -> f64 {
        (self.offset + self.scale * self.standardised(latent)).clamp(f64::MIN, f64::MAX)
    }

    pub fn is_bounded_at(&self, latent: f64) -> bool {
        self.standardised(latent) != self.unbounded(latent)
    }

    /// The derivative of the standardised value, without regard to the bounds beyond its size.
    pub fn stretch(&self, latent: f64) -> f64 {
        (1.0 + self.bend * self.standardised(latent)).max(0.0)
    }
}
