//! What all decoders share: scaling, tolerances, and the parallel loop over columns.

use rayon::prelude::*;

use super::{Column, Stop, System};
use crate::error::{Error, Result, require};
use crate::real::Real;
use crate::sensing::{Aligned, Atoms, load_scaled};

/// The relative residual that a few roundings leave, in units of epsilon.
const FEW_ROUNDINGS: f64 = 16.0;
/// The relative residual that a decoder's own arithmetic leaves on a large support.
pub(super) const WORKING_ERROR: f64 = 256.0 * f64::EPSILON;
/// The factor by which a system's noise estimate may be too low.
const NOISE_DOUBT: f64 = 8.0;

/// The relative residual that is indistinguishable from zero.
pub(super) fn rounding<T: Real>() -> f64 {
    (FEW_ROUNDINGS * T::epsilon().f64()).max(WORKING_ERROR)
}

/// A relative residual that the user stated, if any.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tolerance(pub(super) Option<f64>);

impl Tolerance {
    pub(super) fn check(self) -> Result<()> {
        let tolerance = self.0.unwrap_or_default();
        let rule = "it is a share of |y|, so it must be at least 0 and below 1";
        require(
            (0.0..1.0).contains(&tolerance),
            "the decoder's tolerance",
            tolerance,
            rule,
        )
    }
}

/// Writes a decoder's `tolerance` method.
macro_rules! tolerance_method {
    () => {
        /// Aims for a residual of at most `tolerance * |y|`, in place of the system's noise.
        /// It must be at least 0 and below 1; 0 asks for a fit to rounding error.
        #[must_use]
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.tolerance = $crate::decoder::target::Tolerance(Some(tolerance));
            self
        }
    };
}
pub(super) use tolerance_method;

/// Writes the options, and their check, of a decoder that grows a support.
macro_rules! greedy_options {
    ($decoder:ty) => {
        impl $decoder {
            $crate::decoder::target::tolerance_method!();

            /// Stops at this many non-zero entries. By default only the size of Phi limits them.
            #[must_use]
            pub fn max_sparsity(mut self, sparsity: usize) -> Self {
                self.sparsity = Some(sparsity);
                self
            }
        }

        impl $crate::stage::Stage for $decoder {
            fn check(&self, _: &$crate::stage::Plan) -> $crate::error::Result<()> {
                $crate::error::require_nonzero("the largest sparsity", self.sparsity.unwrap_or(1))?;
                self.tolerance.check()
            }
        }
    };
}
pub(super) use greedy_options;

/// One column of y, scaled so that its largest entry is near 1. Lengths are in those units.
pub(super) struct Target {
    pub(super) y: Aligned<f64>,
    pub(super) length: f64,
    /// The residual that is indistinguishable from zero.
    pub(super) rounding: f64,
    /// The residual that counts as converged. It is at least `rounding`.
    pub(super) tolerance: f64,
    /// Whether the user stated the tolerance. If not, it is an estimate that the data may overrule.
    pub(super) stated: bool,
    scale: f64,
}

/// A solution over the atoms, in a target's units.
pub(super) struct Answer {
    pub(super) entries: Vec<(usize, f64)>,
    pub(super) residual: f64,
    pub(super) stop: Stop,
}

impl Target {
    pub(super) fn new<T: Real>(
        atoms: &dyn Atoms,
        system: &System<T>,
        column: usize,
        tolerance: Tolerance,
    ) -> Self {
        let mut y = atoms.zeros();
        let scale = load_scaled(system.y().column(column), &mut y);
        let length = atoms.kernel().norm(&y);
        let rounding = rounding::<T>() * length;
        let noise = system.noise()[column].f64() / scale;
        let stated = tolerance.0.is_some();
        let tolerance = tolerance
            .0
            .map_or(noise, |share| share * length)
            .max(rounding);
        Self {
            y,
            length,
            rounding,
            tolerance,
            stated,
            scale,
        }
    }

    /// The residual below which a greedy decoder has nothing to gain.
    pub(super) fn goal(&self) -> f64 {
        if self.stated {
            self.tolerance
        } else {
            self.rounding
        }
    }

    /// `Converged` if the residual meets the tolerance, and `otherwise` if not.
    pub(super) fn verdict(&self, residual: f64, otherwise: Stop) -> Stop {
        if residual <= self.tolerance {
            Stop::Converged
        } else {
            otherwise
        }
    }

    /// Whether noise that the system underestimated could account for this residual.
    pub(super) fn could_be_noise(&self, residual: f64) -> bool {
        !self.stated && self.tolerance > self.rounding && residual <= NOISE_DOUBT * self.tolerance
    }

    /// Whether a coefficient adds no more to A x than rounding does.
    pub(super) fn is_negligible(&self, atoms: &dyn Atoms, index: usize, value: f64) -> bool {
        value.abs() * atoms.length(index) <= self.rounding / FEW_ROUNDINGS
    }

    /// The answer that has the coefficients `x` at `indices`, less those that are only rounding.
    pub(super) fn answer(
        &self,
        atoms: &dyn Atoms,
        indices: &[usize],
        x: &[f64],
        residual: f64,
        stop: Stop,
    ) -> Answer {
        let mut entries: Vec<_> = indices.iter().copied().zip(x.iter().copied()).collect();
        entries.retain(|&(index, value)| !self.is_negligible(atoms, index, value));
        Answer {
            entries,
            residual,
            stop,
        }
    }

    /// Turns an answer back into the user's units.
    pub(super) fn column<T: Real>(&self, atoms: &dyn Atoms, answer: Answer) -> Result<Column<T>> {
        let factor = self.scale / atoms.scale();
        let entries = answer
            .entries
            .into_iter()
            .map(|(index, value)| (index, T::of(value * factor)));
        let column = Column::new(entries, T::of(answer.residual * self.scale), answer.stop);
        let largest = column.values.iter().try_fold(T::zero(), |largest, value| {
            value.is_finite().then(|| largest.max(value.abs()))
        });
        let underflowed = answer.residual < self.length / 2.0 && largest == Some(T::zero());
        if largest.is_none() || underflowed {
            let reason = format!("x is outside the range of {}; rescale phi or y", T::NAME);
            return Err(Error::Numerical {
                what: "decoding",
                reason,
            });
        }
        Ok(column)
    }
}

/// Decodes the columns in parallel. `solve` must not depend on what it left in its workspace.
pub(super) fn decode_each<T: Real, W>(
    atoms: &dyn Atoms,
    system: &System<T>,
    tolerance: Tolerance,
    workspace: impl Fn() -> W + Sync + Send,
    solve: impl Fn(&mut W, &Target) -> Answer + Sync + Send,
) -> Result<Vec<Column<T>>> {
    map_targets(atoms, system, tolerance, workspace, |workspace, target| {
        target.column(atoms, solve(workspace, target))
    })
}

pub(super) fn map_targets<T: Real, W, R: Send>(
    atoms: &dyn Atoms,
    system: &System<T>,
    tolerance: Tolerance,
    workspace: impl Fn() -> W + Sync + Send,
    solve: impl Fn(&mut W, &Target) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    let results: Vec<_> = (0..system.y().ncols())
        .into_par_iter()
        .map_init(workspace, |workspace, column| {
            solve(workspace, &Target::new(atoms, system, column, tolerance))
        })
        .collect();
    // Collected in order, so that the error does not depend on which thread came first.
    results.into_iter().collect()
}
