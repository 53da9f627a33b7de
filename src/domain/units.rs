//! Conversions between the user's units and normalised coordinates.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::span::ROUNDINGS_AT_A_BOUND;
use super::{Domain, Mention, Span};
use crate::error::{Error, Result, require, require_count, require_finite};
use crate::linalg;
use crate::real::Real;
use crate::sensing::Kernel;
use crate::sensing::kernel::vectorised;
use crate::statistics::position_of_largest;

/// A step must cross this many representable values, or its own rounding is over a percent.
const LEAST_VALUES_IN_A_STEP: f64 = 50.0;

impl Domain {
    fn free_spans(&self) -> impl Iterator<Item = &Span> {
        self.spans.iter().filter(|span| !span.is_fixed())
    }

    /// The user's point for a normalised one. It fails for a point outside the domain (for a ball,
    /// outside its margin), so that no stage can call f there.
    pub fn to_user<T: Real>(&self, mut point: Array1<T>) -> Result<Array1<T>> {
        require_count("coordinates", self.dim(), point.len())?;
        self.require_inside(point.view())?;
        if self.dim() < self.inputs() || !point.is_standard_layout() {
            point = self
                .spread(point.view().insert_axis(Axis(0)))
                .remove_axis(Axis(0));
        }
        let values = point.as_slice_mut().expect("the layout is standard");
        let kernel = Kernel::default();
        for span in self.spans.iter() {
            let values = &mut values[span.inputs()];
            if span.is_fixed() {
                values.fill(T::of(span.run.lower));
                continue;
            }
            let (lower, upper) = if self.ball {
                (T::min_value(), T::max_value())
            } else {
                span.bounds::<T>()
            };
            vectorised!(kernel, |_| span.map_to_user(values, lower, upper));
        }
        Ok(point)
    }

    fn require_inside<T: Real>(&self, point: ArrayView1<T>) -> Result<()> {
        let place = if self.ball {
            let radius = point
                .fold(0.0, |sum, value| sum + value.f64().powi(2))
                .sqrt();
            let limit = (1.0 + Self::BALL_MARGIN) * (1.0 + T::epsilon().f64().sqrt());
            if radius <= limit {
                return Ok(());
            }
            format!("at {radius} times the radius")
        } else {
            let inside = |value: &T| value.abs() <= T::one() + T::of(8.0) * T::epsilon();
            let all_inside = match point.as_slice() {
                Some(values) => vectorised!(Kernel::default(), |_| {
                    let mut outside = 0;
                    for value in values {
                        outside += usize::from(!inside(value));
                    }
                    outside == 0
                }),
                None => point.iter().all(inside),
            };
            if all_inside {
                return Ok(());
            }
            let coordinate = point.iter().position(|value| !inside(value)).unwrap_or(0);
            let name = self.name(self.input_of(coordinate));
            format!("{name} at {}, on a scale from -1 to 1", point[coordinate])
        };
        Err(Error::OutsideDomain { place })
    }

    /// Refuses the first entry of the user's points that is NaN or infinite, by its input's name.
    pub(crate) fn require_finite<T: Real>(&self, points: ArrayView2<T>) -> Result<()> {
        require_finite("points", points).map_err(|unnamed| {
            match points.indexed_iter().find(|(_, value)| !value.is_finite()) {
                Some(((row, input), value)) if !self.names.is_empty() => Error::invalid(
                    format_args!("{} at points[{row}, {input}]", Mention(input, &self.names)),
                    value,
                    "every entry must be finite",
                ),
                _ => unnamed,
            }
        })
    }

    /// The normalised coordinates of the user's points, one a row. They may lie outside the domain.
    pub fn normalise<T: Real>(&self, points: ArrayView2<T>) -> Result<Array2<T>> {
        require_count("inputs in each point", self.inputs(), points.ncols())?;
        self.require_finite(points)?;
        let mut normalised = Array2::zeros((points.nrows(), self.dim()));
        for span in self.free_spans() {
            normalised
                .slice_mut(s![.., span.coordinates()])
                .zip_mut_with(&points.slice(s![.., span.inputs()]), |coordinate, value| {
                    *coordinate = T::of(span.to_coordinate(value.f64()));
                });
        }
        Ok(normalised)
    }

    /// As [`normalise`](Self::normalise), for points that must be in the domain up to `resolution`.
    pub(crate) fn normalise_inside<T: Real>(
        &self,
        points: ArrayView2<T>,
        resolution: f64,
    ) -> Result<Array2<T>> {
        let mut points = self.normalise(points)?;
        for (row, point) in points.rows_mut().into_iter().enumerate() {
            if !self.contains(point.view(), resolution) {
                let sizes = point.iter().map(|value| value.f64().abs());
                let place = match position_of_largest(sizes).filter(|_| !self.ball) {
                    Some(at) => format!(" in {}", Mention(self.input_of(at), &self.names)),
                    None => String::new(),
                };
                return Err(Error::invalid(
                    format_args!("point {row}"),
                    format_args!("outside the domain{place}"),
                    "points must lie within it, in the user's units",
                ));
            }
            self.make_room(point, 0.0);
        }
        Ok(points)
    }

    /// Whether a normalised point is in the domain proper, up to the rounding of its inputs.
    pub(crate) fn contains<T: Real>(&self, point: ArrayView1<T>, resolution: f64) -> bool {
        if self.ball {
            linalg::norm(point).f64() <= 1.0 + resolution.sqrt()
        } else {
            linalg::largest_magnitude(point).f64() <= 1.0 + ROUNDINGS_AT_A_BOUND * resolution
        }
    }

    /// Whether each of the user's points is in the domain, up to rounding. A fixed input must have
    /// its value.
    pub(crate) fn holds<T: Real>(&self, points: ArrayView2<T>) -> Result<Vec<bool>> {
        let resolution = self.resolution::<T>();
        if self.ball {
            self.require_finite(points)?;
            let limit = self.spans[0].half * (1.0 + resolution.sqrt());
            let lengths = points.rows().into_iter().map(linalg::norm);
            return Ok(lengths.map(|length| length.f64() <= limit).collect());
        }
        let (lower, upper): (Vec<T>, Vec<T>) = (self.spans.iter())
            .flat_map(|span| std::iter::repeat_n(span.rounded_out::<T>(resolution), span.run.count))
            .unzip();
        let is_within = |point: ArrayView1<T>| {
            let point = point.as_standard_layout();
            let values = point.as_slice().expect("the layout is standard");
            vectorised!(Kernel::default(), |_| {
                let mut inside = 0;
                for ((value, lower), upper) in values.iter().zip(&lower).zip(&upper) {
                    inside += usize::from((lower <= value) & (value <= upper));
                }
                inside == values.len()
            })
        };
        let inside: Vec<bool> = points.rows().into_iter().map(is_within).collect();
        if inside.contains(&false) {
            self.require_finite(points)?;
        }
        Ok(inside)
    }

    /// Rows over the normalised coordinates as rows over all inputs, with zeros for the fixed ones.
    pub fn spread<T: Real>(&self, rows: ArrayView2<T>) -> Array2<T> {
        let mut spread = Array2::zeros((rows.nrows(), self.inputs()));
        for (coordinate, column) in rows.columns().into_iter().take(self.dim()).enumerate() {
            spread.column_mut(self.input_of(coordinate)).assign(&column);
        }
        spread
    }

    /// A gradient in the user's units, taken at the user's `point`, in normalised coordinates.
    pub(crate) fn normalise_gradient<T: Real>(
        &self,
        point: ArrayView1<T>,
        gradient: ArrayView1<T>,
    ) -> Array1<T> {
        let inputs = self
            .free_spans()
            .flat_map(|span| span.inputs().map(move |input| (span, input)));
        inputs
            .map(|(span, input)| T::of(gradient[input].f64() * span.stretch(point[input].f64())))
            .collect()
    }

    pub(crate) fn has_log_scales(&self) -> bool {
        self.free_spans().any(|span| span.run.log)
    }

    /// Refuses the point in this `row` of a table if a log scale cannot take it.
    pub(crate) fn require_positive_on_log_scales<T: Real>(
        &self,
        point: ArrayView1<T>,
        row: usize,
    ) -> Result<()> {
        let mut inputs = self
            .free_spans()
            .filter(|span| span.run.log)
            .flat_map(Span::inputs);
        inputs
            .find(|&input| point[input] <= T::zero())
            .map_or(Ok(()), |input| {
                let name = format_args!("{} in row {row}", self.name(input));
                Err(Error::invalid(
                    name,
                    point[input],
                    "a log scale needs positive values",
                ))
            })
    }

    /// Refuses the point in this `row` of the runs given if it is of another problem: a log scale cannot
    /// take it, or a fixed input has another value.
    pub(crate) fn require_possible<T: Real>(&self, point: ArrayView1<T>, row: usize) -> Result<()> {
        self.require_positive_on_log_scales(point, row)?;
        for span in self.spans.iter().filter(|span| span.is_fixed()) {
            for input in span.inputs() {
                let name = format_args!("{} in row {row}", self.name(input));
                let rule = format_args!("the domain fixes it at {}", span.run.lower);
                require(
                    point[input] == T::of(span.run.lower),
                    name,
                    point[input],
                    rule,
                )?;
            }
        }
        Ok(())
    }

    fn coarsest_span<T: Real>(&self) -> &Span {
        self.free_spans()
            .max_by(|a, b| a.resolution::<T>().total_cmp(&b.resolution::<T>()))
            .expect("a domain has a free input")
    }

    /// The coarsest spacing of any input's values in `T`, in normalised coordinates. It is about
    /// `T::epsilon()`, and more for a narrow range far from zero.
    pub fn resolution<T: Real>(&self) -> f64 {
        self.coarsest_span::<T>().resolution::<T>()
    }

    pub(crate) fn shortest_step<T: Real>(&self) -> f64 {
        LEAST_VALUES_IN_A_STEP * self.resolution::<T>()
    }

    /// Refuses a finite-difference step that some input cannot resolve in `T`.
    pub(crate) fn require_resolved<T: Real>(&self, step: f64) -> Result<()> {
        let least = self.shortest_step::<T>();
        if step >= least {
            return Ok(());
        }
        let input = self.name(self.coarsest_span::<T>().inputs().start);
        Err(Error::StepLost {
            step,
            least,
            input,
            precision: T::NAME,
        })
    }

    /// Refuses bounds that `T` cannot hold.
    pub(crate) fn require_representable<T: Real>(&self) -> Result<()> {
        self.spans.iter().try_for_each(|span| {
            let (lower, upper) = (span.run.lower, span.run.upper);
            let (low, high) = span.bounds::<T>();
            require(
                T::of(lower).is_finite()
                    && T::of(upper).is_finite()
                    && (span.is_fixed() || low < high),
                format_args!("the range of {}", self.name(span.inputs().start)),
                format_args!("[{lower:?}, {upper:?}]"),
                format_args!("{} cannot represent it; rescale the input", T::NAME),
            )
        })
    }
}
