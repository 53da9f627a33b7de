//! Drawing the data.

use plotters::coord::{CoordTranslate, Shift};
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::content::{Mark, Point};
use super::scale::Scale;

pub(super) type Area<'a, Coordinates = Shift> = DrawingArea<SVGBackend<'a>, Coordinates>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Okabe and Ito's colours, which stay distinct under colour blindness.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// A square, a diamond and two triangles, in pixels from the point.
const MARKERS: [&[(i32, i32)]; 4] = [
    &[(-3, -3), (3, -3), (3, 3), (-3, 3)],
    &[(0, -4), (4, 0), (0, 4), (-4, 0)],
    &[(0, -4), (4, 3), (-4, 3)],
    &[(0, 4), (4, -3), (-4, -3)],
];

/// In pixels.
const STROKE: u32 = 2;
const DOT: i32 = 3;
const RING: i32 = 6;
const DASH: i32 = 6;

/// Half the thickness of a bar, where bars are 1 apart.
const HALF_BAR: f64 = 0.36;
const BAND_OPACITY: f64 = 0.18;

/// The colour at this share of a colour bar.
pub(super) fn shade(share: f64) -> RGBColor {
    ViridisRGB::get_color(share)
}

/// The look of the marks of one name.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    colour: RGBColor,
    marker: &'static [(i32, i32)],
    /// Lines are dashed once the colours repeat.
    dashed: bool,
}

impl Pen {
    pub fn new(index: usize) -> Self {
        Self {
            colour: PALETTE[index % PALETTE.len()],
            marker: MARKERS[index % MARKERS.len()],
            dashed: index >= PALETTE.len(),
        }
    }

    /// A sample of `mark` for the legend.
    pub fn swatch(self, area: &Area, mark: &Mark, ends: [(i32, i32); 2]) -> Drawn {
        let middle = ((ends[0].0 + ends[1].0) / 2, ends[0].1);
        match mark {
            Mark::Line(_) => self.line(area, &ends),
            Mark::Reference(_) => reference(area, &ends),
            Mark::Dots(_) => area.draw(&Circle::new(middle, DOT, self.colour.filled())),
            Mark::Markers(_) => self.mark(area, middle),
            Mark::Rings(_) => area.draw(&ring(middle)),
            _ => Ok(()),
        }
    }

    fn mark<C: CoordTranslate<From: Copy>>(self, area: &Area<C>, at: C::From) -> Drawn {
        let outline = [self.marker, &self.marker[..1]].concat();
        area.draw(&(EmptyElement::at(at) + PathElement::new(outline, self.colour)))
    }

    fn line<C: CoordTranslate<From: Copy>>(self, area: &Area<C>, path: &[C::From]) -> Drawn {
        let style = self.colour.stroke_width(STROKE);
        match self.dashed {
            true => area.draw(&DashedPathElement::new(path.to_vec(), DASH, DASH, style)),
            false => area.draw(&PathElement::new(path, style)),
        }
    }
}

fn reference<C: CoordTranslate<From: Copy>>(area: &Area<C>, path: &[C::From]) -> Drawn {
    let pen = |colour, dashed| Pen {
        colour,
        dashed,
        marker: &[],
    };
    pen(WHITE, false).line(area, path)?;
    pen(BLACK, true).line(area, path)
}

fn ring<C>(centre: C) -> Circle<C, i32> {
    Circle::new(centre, RING, BLACK.stroke_width(STROKE))
}

/// The inside of the axes.
pub(super) struct Canvas<'a, 'b> {
    pub area: &'a Area<'b, Cartesian2d<Scale<'a>, Scale<'a>>>,
    pub x: &'a Scale<'a>,
    pub y: &'a Scale<'a>,
    pub shades: Option<&'a Scale<'a>>,
}

impl Canvas<'_, '_> {
    pub fn draw(&self, mark: &Mark, pen: Pen) -> Drawn {
        let (area, colour) = (self.area, pen.colour);
        match mark {
            Mark::Line(points) => self.pieces(points, |piece| pen.line(area, piece)),
            Mark::Reference(points) => self.pieces(points, |piece| reference(area, piece)),
            Mark::Dots(points) => points.iter().try_for_each(|&at| self.dot(at, colour)),
            Mark::Markers(points) => (points.iter().filter_map(|&at| self.place(at)))
                .try_for_each(|at| pen.mark(area, at)),
            Mark::Rings(points) => (points.iter().filter_map(|&at| self.place(at)))
                .try_for_each(|at| area.draw(&ring(at))),
            Mark::Shaded(dots) => {
                (dots.iter()).try_for_each(|&(at, value)| self.dot(at, self.shade(value)))
            }
            Mark::Band(intervals) => {
                let lower = intervals.iter().map(|&(x, low, _)| (x, low));
                let upper = intervals.iter().map(|&(x, _, high)| (x, high));
                let outline: Vec<Point> = lower.chain(upper.rev()).map(|p| self.clamp(p)).collect();
                area.draw(&Polygon::new(outline, colour.mix(BAND_OPACITY)))
            }
            &Mark::Whisker((x, low, high)) => {
                pen.line(area, &[self.clamp((x, low)), self.clamp((x, high))])
            }
            Mark::Bars(ends) => ends.iter().try_for_each(|&(x, y)| {
                self.rectangle([(0.0, y - HALF_BAR), (x, y + HALF_BAR)], colour)
            }),
            Mark::Cells(cells) => (cells.iter())
                .try_for_each(|&(corners, value)| self.rectangle(corners, self.shade(value))),
        }
    }

    fn place(&self, (x, y): Point) -> Option<Point> {
        self.x.place(x).zip(self.y.place(y))
    }

    fn clamp(&self, (x, y): Point) -> Point {
        (self.x.clamp(x), self.y.clamp(y))
    }

    fn shade(&self, value: f64) -> RGBColor {
        self.shades
            .map_or(BLACK, |shades| shade(shades.share(shades.clamp(value))))
    }

    /// Draws each run of points that the axes can show.
    fn pieces(&self, points: &[Point], draw: impl Fn(&[Point]) -> Drawn) -> Drawn {
        let placed: Vec<Option<Point>> = points.iter().map(|&point| self.place(point)).collect();
        (placed.split(Option::is_none).filter(|run| run.len() > 1))
            .try_for_each(|run| draw(&run.iter().flatten().copied().collect::<Vec<_>>()))
    }

    fn dot(&self, at: Point, colour: RGBColor) -> Drawn {
        let draw = |at| self.area.draw(&Circle::new(at, DOT, colour.filled()));
        self.place(at).map_or(Ok(()), draw)
    }

    fn rectangle(&self, corners: [Point; 2], colour: RGBColor) -> Drawn {
        let [a, b] = corners.map(|corner| self.area.map_coordinate(&self.clamp(corner)));
        // A pixel more above and to the right, where the next cell covers it, leaves no seam.
        let corners = [
            (a.0.min(b.0), a.1.min(b.1) - 1),
            (a.0.max(b.0) + 1, a.1.max(b.1)),
        ];
        (self.area.use_screen_coord()).draw(&Rectangle::new(corners, colour.filled()))
    }
}
