//! Unit conversions on a few inputs, so that predictions never read the rest.

use ndarray::{Array2, ArrayView2};

use super::{Domain, Span};
use crate::real::Real;

/// Some free inputs, each with its map to `[-1, 1]`.
pub(crate) struct Selection<'d>(Vec<(usize, &'d Span)>);

impl Domain {
    pub(crate) fn select(&self, coordinates: &[usize]) -> Selection<'_> {
        let entry = |&coordinate: &usize| (self.input_of(coordinate), self.span_of(coordinate));
        Selection(coordinates.iter().map(entry).collect())
    }
}

impl Selection<'_> {
    /// The selected coordinates of the user's points.
    pub fn normalise<T: Real>(&self, points: ArrayView2<T>) -> Array2<f64> {
        let mut normalised = Vec::with_capacity(points.nrows() * self.0.len());
        for point in points.rows() {
            normalised.extend(
                self.0
                    .iter()
                    .map(|&(input, span)| span.to_coordinate(point[input].f64())),
            );
        }
        Array2::from_shape_vec((points.nrows(), self.0.len()), normalised).expect("the sizes agree")
    }

    /// Gradients over the selected coordinates as gradients over all the inputs of `points`.
    pub fn gradients_in_user_units<T: Real>(
        &self,
        gradients: ArrayView2<f64>,
        points: ArrayView2<T>,
    ) -> Array2<T> {
        let mut converted = Array2::zeros(points.dim());
        for ((row, place), &slope) in gradients.indexed_iter() {
            let (input, span) = self.0[place];
            let stretch = span.stretch(points[[row, input]].f64());
            // A log scale is flat at and below zero.
            converted[[row, input]] = T::of(if stretch > 0.0 { slope / stretch } else { 0.0 });
        }
        converted
    }
}
