//! What a plot shows.

use std::path::Path;

use super::Figure;
use super::scale::Axis;
use crate::error::Result;

pub(super) type Point = (f64, f64);

/// A value of x, and the ends of an interval of y.
pub(super) type Interval = (f64, f64, f64);

#[derive(Clone, Debug)]
pub(super) enum Mark {
    Line(Vec<Point>),
    /// A dashed line that shows on any background.
    Reference(Vec<Point>),
    Dots(Vec<Point>),
    /// Outlines that differ by name, so that curves which coincide both show.
    Markers(Vec<Point>),
    Rings(Vec<Point>),
    Band(Vec<Interval>),
    Whisker(Interval),
    /// Horizontal bars from x = 0 to these points.
    Bars(Vec<Point>),
    /// Opposite corners, and a value on the colour bar.
    Cells(Vec<([Point; 2], f64)>),
    /// Dots with a value on the colour bar.
    Shaded(Vec<(Point, f64)>),
}

impl Mark {
    /// The points that the axes must hold.
    pub fn extent(&self) -> Vec<Point> {
        match self {
            Self::Line(points)
            | Self::Reference(points)
            | Self::Dots(points)
            | Self::Markers(points)
            | Self::Rings(points) => points.clone(),
            &Self::Whisker((x, low, high)) => vec![(x, low), (x, high)],
            Self::Band(intervals) => {
                let ends = |&(x, low, high): &Interval| [(x, low), (x, high)];
                intervals.iter().flat_map(ends).collect()
            }
            Self::Bars(ends) => ends.iter().flat_map(|&end| [(0.0, end.1), end]).collect(),
            Self::Cells(cells) => cells.iter().flat_map(|cell| cell.0).collect(),
            Self::Shaded(dots) => dots.iter().map(|dot| dot.0).collect(),
        }
    }

    /// The values that the colour bar must hold.
    pub fn shades(&self) -> Vec<f64> {
        match self {
            Self::Cells(cells) => cells.iter().map(|cell| cell.1).collect(),
            Self::Shaded(dots) => dots.iter().map(|dot| dot.1).collect(),
            _ => Vec::new(),
        }
    }
}

/// One pair of axes and what is drawn on them.
///
/// Marks with the same name share a colour and an entry in the legend; an empty name has no entry.
/// A point that an axis cannot show (NaN, or 0 on a log scale) leaves a gap. Text too long for its
/// place is shortened in the middle.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plot {
    pub(super) title: String,
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) colour_bar: Option<Axis>,
    pub(super) marks: Vec<(String, Mark)>,
}

impl Plot {
    /// Empty linear axes with these labels.
    pub fn new(x_label: &str, y_label: &str) -> Self {
        Self::on(Axis::linear(x_label), Axis::linear(y_label))
    }

    pub(super) fn on(x: Axis, y: Axis) -> Self {
        Self {
            title: String::new(),
            x,
            y,
            colour_bar: None,
            marks: Vec::new(),
        }
    }

    /// Replaces the title.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Puts x on a log scale.
    pub fn log_x(mut self) -> Self {
        self.x.logarithmic = true;
        self
    }

    /// Puts y on a log scale.
    pub fn log_y(mut self) -> Self {
        self.y.logarithmic = true;
        self
    }

    /// Adds a line through `points`.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.mark(name, Mark::Line(points.into_iter().collect()))
    }

    /// Adds a dashed black and white line, for a prediction to compare with.
    pub fn reference(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.mark(name, Mark::Reference(points.into_iter().collect()))
    }

    /// Adds a dot at each of `points`.
    pub fn dots(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.mark(name, Mark::Dots(points.into_iter().collect()))
    }

    /// Adds a black ring around each of `points`, to single them out.
    pub fn rings(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.mark(name, Mark::Rings(points.into_iter().collect()))
    }

    pub(super) fn mark(mut self, name: &str, mark: Mark) -> Self {
        self.marks.push((name.to_owned(), mark));
        self
    }

    /// The SVG document.
    pub fn to_svg(&self) -> String {
        Figure::row([self.clone()]).to_svg()
    }

    /// Writes the SVG document to a file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Figure::row([self.clone()]).save(path)
    }
}
