//! Plots of what was learned. Directions are counted from 0 in arguments, and from 1 in labels.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::Plot;
use super::content::{Mark, Point};
use super::scale::Axis;
use crate::error::{Error, Result, require, require_count};
use crate::linalg;
use crate::model::{Model, ProfileFunction};
use crate::pipeline::{Bootstrap, Fit, SummaryPlot};
use crate::real::Real;

/// The eigenvalues shown past the rank: enough to see a gap.
const EIGENVALUES_PAST_RANK: usize = 8;

/// The weights that can be named in a plot of ordinary size.
const MOST_WEIGHTS: usize = 15;

/// More dots only cover each other, and make a large file.
const MOST_DOTS: usize = 2000;

/// The points on the curve of a profile, and those that search for the range that it covers.
const CURVE_POINTS: usize = 101;
const SEARCH_POINTS: usize = 4001;

/// The eigenvalues on a log scale: those of the directions that were kept, and the next few. Given
/// the fit's [`bootstrap`](Fit::bootstrap), it shows that one's estimates, with their intervals.
pub fn spectrum<T: Real>(fit: &Fit<T>, bootstrap: Option<&Bootstrap>) -> Plot {
    let title = bootstrap.map_or("Spectrum", |_| "Spectrum, with 95% intervals");
    let intervals = bootstrap
        .iter()
        .flat_map(|bootstrap| &bootstrap.eigenvalues);
    let mut ranges: Vec<_> = intervals
        .map(|value| [value.estimate, value.lower, value.upper])
        .collect();
    // A bootstrap may stop at the rank, and the gap after it is what a spectrum is read for.
    let rest = fit.eigenvalues().into_iter().skip(ranges.len());
    ranges.extend(rest.map(|&value| [value; 3]));
    ranges.truncate(fit.rank() + EIGENVALUES_PAST_RANK);
    let x = Axis {
        counts: true,
        ..Axis::linear("direction")
    };
    let mut plot = Plot::on(x, Axis::linear("eigenvalue")).log_y().title(title);
    for (index, [value, lower, upper]) in ranges.into_iter().enumerate() {
        let name = if index < fit.rank() {
            "kept"
        } else {
            "cut off"
        };
        let place = (index + 1) as f64;
        if lower < upper {
            plot = plot.mark(name, Mark::Whisker((place, lower, upper)));
        }
        if value > 0.0 {
            plot = plot.dots(name, [(place, value)]);
        }
    }
    plot
}

/// The 15 largest weights of one direction, by input name. The title says how much they leave out.
pub fn weights<T: Real>(model: &Model<T>, direction: usize) -> Result<Plot> {
    let row = row_of(model, direction)?;
    let inputs = model.subspace().directions().inputs().iter().copied();
    let mut ranked: Vec<(usize, f64)> = inputs.zip(row.iter().copied()).collect();
    ranked.retain(|&(_, weight)| weight != 0.0);
    ranked.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let count = ranked.len();
    ranked.truncate(MOST_WEIGHTS);
    ranked.reverse();

    let mut title = format!("Direction {}", direction + 1);
    if count > MOST_WEIGHTS {
        let share = ranked
            .iter()
            .map(|(_, weight)| weight * weight)
            .sum::<f64>()
            / row.dot(&row);
        let percent = (1000.0 * share).floor() / 10.0;
        title += &format!(": {MOST_WEIGHTS} of {count} weights, {percent}% of |a|²");
    }
    let domain = model.domain();
    let y = Axis {
        names: ranked
            .iter()
            .map(|&(at, _)| domain.name(domain.input_of(at)))
            .collect(),
        ..Axis::linear("input").between(-0.5, ranked.len() as f64 - 0.5)
    };
    let bars = ranked
        .iter()
        .map(|&(_, weight)| weight)
        .zip((0..).map(f64::from));
    let plot = Plot::on(Axis::linear("weight, on normalised inputs"), y).title(title);
    Ok(plot.mark("", Mark::Bars(bars.collect())))
}

/// The `values` of f at the rows of `points`, against one or two `directions`. If those are all that
/// matter, the dots lie on a curve, or change colour smoothly. A model of rank 1 adds its profile.
///
/// Values that are not finite are left out, and more than 2000 are thinned evenly.
pub fn summary<T: Real>(
    model: &Model<T>,
    points: ArrayView2<T>,
    values: ArrayView1<T>,
    directions: &[usize],
) -> Result<Plot> {
    require_count("values, one for each point", points.nrows(), values.len())?;
    directions
        .iter()
        .try_for_each(|&direction| row_of(model, direction).map(drop))?;
    let y = model.coordinates(points)?;
    let mut rows: Vec<_> = y.rows().into_iter().zip(values.mapv(T::f64)).collect();
    rows.retain(|(_, value)| value.is_finite());
    let rows = rows.iter().step_by(rows.len().div_ceil(MOST_DOTS).max(1));

    match *directions {
        [across] => {
            let plot = Plot::new(&coordinate(across), "f").title("Summary plot");
            let plot = plot.dots("f", rows.map(|(y, value)| (y[across], *value)));
            Ok(
                match model.profile().function().filter(|_| y.ncols() == 1) {
                    Some(profile) if !y.is_empty() => {
                        let low = y.fold(f64::INFINITY, |low, &t| low.min(t));
                        let high = y.fold(low, |high, &t| high.max(t));
                        plot.line("profile", curve(profile, 1, 0, (low, high)))
                    }
                    _ => plot,
                },
            )
        }
        [across, up] => {
            let dots = rows.map(|(y, value)| ((y[across], y[up]), *value));
            let plot = Plot {
                colour_bar: Some(Axis::linear("f")),
                ..Plot::new(&coordinate(across), &coordinate(up))
            };
            Ok(plot
                .title("Summary plot")
                .mark("", Mark::Shaded(dots.collect())))
        }
        _ => {
            let rule = "a summary plot takes one or two";
            Err(Error::invalid(
                "the number of directions",
                directions.len(),
                rule,
            ))
        }
    }
}

/// f against the first direction at the fit's own runs, with the model's curve. It is empty without a
/// direction, or for a fit from a table.
pub fn summary_of_runs<T: Real>(fit: &Fit<T>) -> Plot {
    let plot = Plot::new(&coordinate(0), "f").title("Summary plot");
    match fit.summary_plot() {
        Some(SummaryPlot { runs, curve }) => {
            let step = runs.len().div_ceil(MOST_DOTS);
            plot.dots("f", runs.into_iter().step_by(step))
                .line("model", curve)
        }
        None => plot,
    }
}

/// For each direction, the profile along it with the other coordinates at 0, over the range on which
/// it was fitted. For a sum of ridges these are the g_i, each up to a constant.
pub fn profiles<T: Real>(model: &Model<T>) -> Result<Vec<Plot>> {
    let (profile, count) = (model.stand_alone()?, model.subspace().directions().count());
    let plot_of = |direction| {
        let row = row_of(model, direction)?;
        let reach = match model.domain().is_ball() {
            true => linalg::norm(row.view()),
            false => row.abs().sum(),
        };
        let line = line_along(count, direction, (-reach, reach), SEARCH_POINTS);
        let covered = || line.rows().into_iter().filter(|&y| profile.covers(y));
        let range = covered().next().zip(covered().last());
        let points = range
            .map(|(low, high)| curve(profile, count, direction, (low[direction], high[direction])));
        let plot =
            Plot::new(&coordinate(direction), "g").title(format!("Profile {}", direction + 1));
        Ok(plot.line("", points.unwrap_or_default()))
    };
    (0..count).map(plot_of).collect()
}

fn row_of<T: Real>(model: &Model<T>, direction: usize) -> Result<Array1<f64>> {
    let weights = model.subspace().directions().weights();
    let rule = format_args!("the model has {}, counted from 0", weights.nrows());
    require(
        direction < weights.nrows(),
        "the direction",
        direction,
        rule,
    )?;
    Ok(weights.row(direction).mapv(T::f64))
}

fn coordinate(direction: usize) -> String {
    format!("coordinate along direction {}", direction + 1)
}

/// Evenly spaced rows of `count` coordinates, all 0 but one.
fn line_along(count: usize, direction: usize, range: (f64, f64), points: usize) -> Array2<f64> {
    let mut line = Array2::zeros((points, count));
    line.column_mut(direction)
        .assign(&Array1::linspace(range.0, range.1, points));
    line
}

fn curve(
    profile: &dyn ProfileFunction,
    count: usize,
    direction: usize,
    range: (f64, f64),
) -> Vec<Point> {
    let line = line_along(count, direction, range, CURVE_POINTS);
    let places = line.column(direction).to_vec();
    places
        .into_iter()
        .zip(profile.values(line.view()))
        .collect()
}
