//! Products with a few directions, straight from the user's units, that never read the other inputs.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};

use super::{Domain, Span};
use crate::linalg;
use crate::real::Real;
use crate::sensing::Kernel;
use crate::sensing::kernel::vectorised;

/// Points are converted in tiles of about this many entries, which stay in the cache.
const TILE_ENTRIES: usize = 1 << 14;

/// The inputs in a tile, when the points are stored by columns.
const INPUTS_IN_A_TALL_TILE: usize = 16;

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
    /// A x for each of the user's points. `weights` is A, with a column for each selected input.
    pub fn project<T: Real>(&self, points: ArrayView2<T>, weights: ArrayView2<f64>) -> Array2<f64> {
        let inputs = self.entries.len();
        let by_columns = points.nrows() > 1 && points.stride_of(Axis(0)) == 1;
        let width = match by_columns {
            true => INPUTS_IN_A_TALL_TILE,
            false => inputs.max(1),
        };
        let height = (TILE_ENTRIES / width).clamp(1, points.nrows().max(1));
        let mut tile = vec![0.0; height * width];
        let mut projected = Array2::zeros((points.nrows(), weights.nrows()));
        let blocks = points.axis_chunks_iter(Axis(0), height);
        for (points, mut projected) in blocks.zip(projected.axis_chunks_iter_mut(Axis(0), height)) {
            for first in (0..inputs).step_by(width) {
                let places = first..inputs.min(first + width);
                let weights = weights.slice(s![.., places.clone()]);
                let normalised = match by_columns {
                    true => self.normalise_columns(points, places, &mut tile),
                    false => self.normalise_rows(points, &mut tile),
                };
                projected += &linalg::product(normalised, weights.t());
            }
        }
        projected
    }

    /// The selected inputs of each of the user's points, normalised.
    pub fn normalise<T: Real>(&self, points: ArrayView2<T>) -> Array2<f64> {
        let mut tile = vec![0.0; points.nrows() * self.entries.len()];
        self.normalise_rows(points, &mut tile).to_owned()
    }

    fn normalise_rows<'t, T: Real>(
        &self,
        points: ArrayView2<T>,
        tile: &'t mut [f64],
    ) -> ArrayView2<'t, f64> {
        let inputs = self.entries.len();
        for (point, row) in points.rows().into_iter().zip(tile.chunks_mut(inputs)) {
            let maps = self.centres.iter().zip(&self.scales);
            // When every input is selected there is nothing to gather, and the loop vectorises.
            if let Some(all) = point.as_slice().filter(|all| all.len() == inputs) {
                vectorised!(Kernel::default(), |_| {
                    for ((out, value), (centre, scale)) in row.iter_mut().zip(all).zip(maps) {
                        *out = (value.f64() - centre) * scale;
                    }
                });
            } else {
                for ((out, &(input, _)), (centre, scale)) in
                    row.iter_mut().zip(&self.entries).zip(maps)
                {
                    *out = (point[input].f64() - centre) * scale;
                }
            }
            for &place in &self.not_linear {
                let (input, span) = self.entries[place];
                row[place] = span.to_coordinate(point[input].f64());
            }
        }
        ArrayView2::from_shape((points.nrows(), inputs), tile).expect("the tile has room")
    }

    /// Each column of `points` is contiguous.
    fn normalise_columns<'t, T: Real>(
        &self,
        points: ArrayView2<T>,
        places: Range<usize>,
        tile: &'t mut [f64],
    ) -> ArrayView2<'t, f64> {
        let shape = (places.len(), points.nrows());
        for (place, column) in places.zip(tile.chunks_mut(points.nrows())) {
            let ((input, span), scale) = (self.entries[place], self.scales[place]);
            let values = points.column(input);
            let pairs = column
                .iter_mut()
                .zip(values.to_slice().expect("it is contiguous"));
            if self.not_linear.binary_search(&place).is_ok() {
                pairs.for_each(|(out, value)| *out = span.to_coordinate(value.f64()));
            } else {
                let centre = span.centre;
                vectorised!(Kernel::default(), |_| {
                    for (out, value) in pairs {
                        *out = (value.f64() - centre) * scale;
                    }
                });
            }
        }
        let columns = ArrayView2::from_shape(shape, tile).expect("the tile has room");
        columns.reversed_axes()
    }

    /// The gradient over all inputs at each of the user's points, from its slopes `along` the rows
    /// of `weights`, or without them along the selected inputs.
    pub fn gradients<T: Real>(
        &self,
        points: ArrayView2<T>,
        along: ArrayView2<f64>,
        weights: Option<ArrayView2<f64>>,
    ) -> Array2<T> {
        let height = (TILE_ENTRIES / self.entries.len().max(1)).max(1);
        let mut gradients = Array2::zeros(points.dim());
        let mut rows = gradients.rows_mut().into_iter().zip(points.rows());
        for along in along.axis_chunks_iter(Axis(0), height) {
            let normalised = match weights {
                Some(weights) => linalg::product(along, weights),
                None => along.as_standard_layout().into_owned(),
            };
            for (slopes, (gradient, point)) in normalised.rows().into_iter().zip(&mut rows) {
                let gradient = gradient.into_slice().expect("the layout is standard");
                let slopes = slopes.to_slice().expect("the layout is standard");
                self.write_gradient(slopes, point, gradient);
            }
        }
        gradients
    }

    fn write_gradient<T: Real>(&self, slopes: &[f64], point: ArrayView1<T>, gradient: &mut [T]) {
        let converted =
            (slopes.iter().zip(&self.scales)).map(|(slope, scale)| T::of(slope * scale));
        if gradient.len() == slopes.len() {
            (gradient.iter_mut().zip(converted)).for_each(|(out, slope)| *out = slope);
        } else {
            (self.entries.iter().zip(converted))
                .for_each(|(entry, slope)| gradient[entry.0] = slope);
        }
        for &place in &self.not_linear {
            let (input, span) = self.entries[place];
            let stretch = span.stretch(point[input].f64());
            // A log scale is flat at and below zero.
            gradient[input] = T::of(if stretch > 0.0 {
                slopes[place] / stretch
            } else {
                0.0
            });
        }
    }
}
