//! Unit conversions on a few inputs, so that predictions never read the rest.

use ndarray::{Array2, ArrayView2};

use super::{Domain, Span};
use crate::real::Real;

/// Some free inputs, each with its map to `[-1, 1]`.
pub(crate) struct Selection<'d> {
    entries: Vec<(usize, &'d Span)>,
    centres: Vec<f64>,
    /// The reciprocals of the half widths.
    scales: Vec<f64>,
    /// The entries with a log scale, or a width too small to invert.
    not_linear: Vec<usize>,
}

impl Domain {
    pub(crate) fn select(&self, coordinates: &[usize]) -> Selection<'_> {
        let entry = |&coordinate: &usize| (self.input_of(coordinate), self.span_of(coordinate));
        let entries: Vec<_> = coordinates.iter().map(entry).collect();
        let (centres, scales): (_, Vec<f64>) = entries
            .iter()
            .map(|(_, span)| (span.centre, span.half.recip()))
            .unzip();
        let not_linear = (0..entries.len())
            .filter(|&place| entries[place].1.run.log || !scales[place].is_normal())
            .collect();
        Selection {
            entries,
            centres,
            scales,
            not_linear,
        }
    }
}

impl Selection<'_> {
    /// The selected coordinates of the user's points.
    pub fn normalise<T: Real>(&self, points: ArrayView2<T>) -> Array2<f64> {
        let mut normalised = Vec::with_capacity(points.nrows() * self.entries.len());
        for point in points.rows() {
            let first = normalised.len();
            let maps = self.centres.iter().zip(&self.scales);
            let linear =
                |(value, (centre, scale)): (&T, (&f64, &f64))| (value.f64() - centre) * scale;
            // When every input is selected there is nothing to gather, and the loop vectorises.
            match point
                .as_slice()
                .filter(|all| all.len() == self.entries.len())
            {
                Some(all) => normalised.extend(all.iter().zip(maps).map(linear)),
                None => normalised.extend(
                    self.entries
                        .iter()
                        .map(|&(input, _)| &point[input])
                        .zip(maps)
                        .map(linear),
                ),
            }
            for &place in &self.not_linear {
                let (input, span) = self.entries[place];
                normalised[first + place] = span.to_coordinate(point[input].f64());
            }
        }
        Array2::from_shape_vec((points.nrows(), self.entries.len()), normalised)
            .expect("the sizes agree")
    }

    /// Gradients over the selected coordinates as gradients over all the inputs of `points`.
    pub fn gradients_in_user_units<T: Real>(
        &self,
        gradients: ArrayView2<f64>,
        points: ArrayView2<T>,
    ) -> Array2<T> {
        let mut converted = Array2::zeros(points.dim());
        let rows = converted.rows_mut().into_iter().zip(gradients.rows());
        for ((mut converted, slopes), point) in rows.zip(points.rows()) {
            for (&slope, &(input, span)) in slopes.iter().zip(&self.entries) {
                let stretch = span.stretch(point[input].f64());
                // A log scale is flat at and below zero.
                converted[input] = T::of(if stretch > 0.0 { slope / stretch } else { 0.0 });
            }
        }
        converted
    }
}
