//! Curves and heat maps of a study's results.

use super::Plot;
use super::content::{Mark, Point};
use super::scale::Axis;
use crate::error::Result;
use crate::study::{Parameter, PhaseDiagram, Summary, Sweep};

/// Rates of 0 and 1 stay clear of the frame by this much.
const RATE_PADDING: f64 = 0.03;

fn axis_of(parameter: &Parameter) -> Axis {
    Axis {
        logarithmic: parameter.is_logarithmic(),
        counts: parameter.values().iter().all(|value| value.fract() == 0.0),
        ..Axis::linear(parameter.name())
    }
}

fn curve(plot: Plot, name: &str, points: Vec<Point>) -> Plot {
    plot.line(name, points.clone())
        .mark(name, Mark::Markers(points))
}

/// `of` each of a contender's summaries, against the parameter.
fn along<V>(sweep: &Sweep, name: &str, of: impl Fn(f64, &Summary) -> V) -> Vec<V> {
    let rows = sweep.rows().filter(|(_, summary)| summary.name == name);
    rows.map(|([value], summary)| of(value, summary)).collect()
}

/// Each contender's success rate, in the band of its 95% interval.
pub fn success_rates(sweep: &Sweep) -> Plot {
    let y = Axis::linear("success rate").between(-RATE_PADDING, 1.0 + RATE_PADDING);
    let plot = Plot::on(axis_of(&sweep.parameters()[0]), y);
    sweep.names().iter().fold(plot, |plot, name| {
        let band = along(sweep, name, |x, row| {
            (x, row.interval().0, row.interval().1)
        });
        let rates = along(sweep, name, |x, row| (x, row.rate()));
        curve(plot.mark(name, Mark::Band(band)), name, rates)
    })
}

/// Each contender's median error, on a log scale. An error of exactly 0 leaves a gap.
pub fn errors(sweep: &Sweep) -> Plot {
    let y = Axis::linear("median error");
    let plot = Plot::on(axis_of(&sweep.parameters()[0]), y).log_y();
    sweep.names().iter().fold(plot, |plot, name| {
        let errors = along(sweep, name, |x, row| (x, row.error().unwrap_or(f64::NAN)));
        curve(plot, name, errors)
    })
}

/// Each contender's [50% line](PhaseDiagram::transition_line).
pub fn transition_lines(diagram: &PhaseDiagram) -> Plot {
    let [across, up] = diagram.parameters();
    let y = Axis {
        label: format!("{} for 50% success", up.name()),
        ..axis_of(up)
    };
    let plot = Plot::on(axis_of(across), y);
    diagram.names().iter().fold(plot, |plot, name| {
        let line = diagram.transition_line(name);
        curve(plot, name, line.expect("the name is the diagram's own"))
    })
}

/// The success rate of the contender `name` at each setting.
pub fn heat_map(diagram: &PhaseDiagram, name: &str) -> Result<Plot> {
    let [(x, across), (y, up)] = diagram.parameters().each_ref().map(cell_edges);
    let corners = across
        .windows(2)
        .flat_map(|x| (up.windows(2)).map(move |y| [(x[0], y[0]), (x[1], y[1])]));
    let rates = diagram.rows_of(name)?.into_iter().map(|row| row.1.rate());
    let plot = Plot {
        colour_bar: Some(Axis::linear("success rate").between(0.0, 1.0)),
        ..Plot::on(x, y)
    };
    let cells = Mark::Cells(corners.zip(rates).collect());
    Ok(plot.title(name).mark("", cells))
}

/// Edges halfway between the values, and an axis that ends at the outer ones.
fn cell_edges(parameter: &Parameter) -> (Axis, Vec<f64>) {
    let axis = axis_of(parameter);
    let centres: Vec<f64> = (parameter
        .values()
        .iter()
        .map(|&value| axis.straighten(value)))
    .collect();
    let mut edges: Vec<f64> = centres
        .windows(2)
        .map(|pair| pair[0].midpoint(pair[1]))
        .collect();
    let (first, last) = (centres[0], centres[centres.len() - 1]);
    let half = |centre: f64, edge: Option<&f64>| edge.map_or(0.5, |edge| (edge - centre).abs());
    let (low, high) = (
        first - half(first, edges.first()),
        last + half(last, edges.last()),
    );
    edges.insert(0, low);
    edges.push(high);
    let edges: Vec<f64> = edges
        .into_iter()
        .map(|edge| axis.unstraighten(edge))
        .collect();
    (axis.between(edges[0], edges[centres.len()]), edges)
}
