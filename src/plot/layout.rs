//! One plot's title, axes, colour bar and legend, each in a place of its own.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use unicode_width::UnicodeWidthStr;

use super::Plot;
use super::content::{Mark, Point};
use super::marks::{Area, Canvas, Drawn, Pen, shade};
use super::scale::Scale;
use crate::text::shortened;

/// Lengths are in pixels.
pub(super) const WIDTH: i32 = 480;
const AXES_HEIGHT: i32 = 280;
const TITLE_HEIGHT: i32 = 34;
const X_LABELS_HEIGHT: i32 = 46;
const LINE_HEIGHT: i32 = 18;
const MARGIN: i32 = 10;
const BAR_WIDTH: i32 = 12;
const SWATCH_WIDTH: i32 = 24;

/// The viewer picks the font, so this is a generous width of a character of text.
const CHARACTER: i32 = 8;
const TEXT_SIZE: i32 = 15;
const TITLE_SIZE: i32 = 17;

/// The characters of a name in the legend.
const NAME_LENGTH: usize = 48;

const GRID: RGBColor = RGBColor(228, 228, 228);

/// A plot with its scales settled.
pub(super) struct Panel<'a> {
    plot: &'a Plot,
    x: Scale<'a>,
    y: Scale<'a>,
    shades: Option<Scale<'a>>,
    /// The distinct names of the marks.
    names: Vec<&'a str>,
    axes_height: i32,
    /// The room on each side of the axes.
    left: i32,
    right: i32,
}

impl<'a> Panel<'a> {
    pub fn new(plot: &'a Plot) -> Self {
        let marks = || plot.marks.iter().map(|(_, mark)| mark);
        let extent: Vec<Point> = marks().flat_map(Mark::extent).collect();
        let y = Scale::new(&plot.y, extent.iter().map(|point| point.1), |_, _| true);
        let shades = (plot.colour_bar.as_ref())
            .map(|axis| Scale::new(axis, marks().flat_map(Mark::shades), |_, _| true));

        let beside = |scale: &Scale| width_of(scale.longest_label()) + LINE_HEIGHT + MARGIN;
        let left = MARGIN + beside(&y);
        let bar = shades
            .as_ref()
            .map_or(0, |shades| BAR_WIDTH + beside(shades));
        let fits = |ticks: usize, length: usize| {
            (ticks as i32 + 1) * width_of(length + 1) <= WIDTH - left - bar - 2 * MARGIN
        };
        let x = Scale::new(&plot.x, extent.iter().map(|point| point.0), fits);
        let right = (2 * MARGIN + bar).max(width_of(x.longest_label()) / 2);

        let mut names = Vec::new();
        for (name, _) in &plot.marks {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        Self {
            plot,
            x,
            y,
            shades,
            names,
            axes_height: AXES_HEIGHT.max(LINE_HEIGHT * plot.y.names.len() as i32),
            left,
            right,
        }
    }

    pub fn height(&self) -> i32 {
        let last_entry = self.legend().last().map(|(_, (_, top))| top + LINE_HEIGHT);
        last_entry.unwrap_or(self.legend_top()) + MARGIN
    }

    pub fn draw(&self, area: &Area) -> Drawn {
        let (top, bottom) = (TITLE_HEIGHT, TITLE_HEIGHT + self.axes_height);
        let (middle, centre) = ((top + bottom) / 2, (self.left + WIDTH - self.right) / 2);
        draw_centred(area, &self.plot.title, TITLE_SIZE, (centre, top / 2))?;
        let below = (centre, self.legend_top() - MARGIN);
        draw_centred(area, &self.plot.x.label, TEXT_SIZE, below)?;
        self.draw_upright(area, &self.plot.y.label, (MARGIN + LINE_HEIGHT / 3, middle))?;

        let mut chart = ChartBuilder::on(area)
            .margin_top(top)
            .margin_bottom(self.height() - bottom - X_LABELS_HEIGHT)
            .margin_right(self.right)
            .x_label_area_size(X_LABELS_HEIGHT)
            .y_label_area_size(self.left)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(GRID)
            .label_style(("sans-serif", TEXT_SIZE))
            .draw()?;
        let canvas = Canvas {
            area: chart.plotting_area(),
            x: &self.x,
            y: &self.y,
            shades: self.shades.as_ref(),
        };
        for (name, mark) in &self.plot.marks {
            canvas.draw(mark, self.pen(name))?;
        }
        if let Some(shades) = &self.shades {
            self.draw_colour_bar(area, shades)?;
        }
        self.draw_legend(area)
    }

    fn pen(&self, name: &str) -> Pen {
        Pen::new(
            self.names
                .iter()
                .take_while(|&&known| known != name)
                .count(),
        )
    }

    fn draw_upright(&self, area: &Area, label: &str, at: (i32, i32)) -> Drawn {
        let style = text(TEXT_SIZE, HPos::Center).transform(FontTransform::Rotate270);
        area.draw_text(&fitted(label, self.axes_height + TITLE_HEIGHT), &style, at)
    }

    fn draw_colour_bar(&self, area: &Area, shades: &Scale) -> Drawn {
        const STEPS: i32 = 40;
        let (left, bottom) = (WIDTH - self.right + MARGIN, TITLE_HEIGHT + self.axes_height);
        let level = |share: f64| bottom - (share * f64::from(self.axes_height)).round() as i32;
        for step in 0..STEPS {
            let share = f64::from(step) / f64::from(STEPS);
            // Each step is painted over the last, so that no seam shows.
            let corners = [(left, level(1.0)), (left + BAR_WIDTH, level(share))];
            let colour = shade(f64::from(step) / f64::from(STEPS - 1));
            area.draw(&Rectangle::new(corners, colour.filled()))?;
        }
        for (value, label) in &shades.ticks {
            let at = (left + BAR_WIDTH + MARGIN / 2, level(shades.share(*value)));
            area.draw_text(label, &text(TEXT_SIZE, HPos::Left), at)?;
        }
        let at = (WIDTH - MARGIN - LINE_HEIGHT / 2, level(0.5));
        self.draw_upright(area, &shades.axis.label, at)
    }

    fn legend_top(&self) -> i32 {
        TITLE_HEIGHT + self.axes_height + X_LABELS_HEIGHT
    }

    /// Each entry's name and upper left corner. They fill equal columns below the axes.
    fn legend(&self) -> Vec<(&'a str, (i32, i32))> {
        let names = || self.names.iter().copied().filter(|name| !name.is_empty());
        let longest = names().map(|name| name.width()).max().unwrap_or(0);
        let width = SWATCH_WIDTH + width_of(longest.min(NAME_LENGTH)) + MARGIN;
        let left = self.left.min(WIDTH - width);
        let (columns, top) = ((WIDTH - left) / width, self.legend_top() + MARGIN / 2);
        let corner = |at: i32| {
            (
                left + at % columns * width,
                top + at / columns * LINE_HEIGHT,
            )
        };
        names().zip((0..).map(corner)).collect()
    }

    fn draw_legend(&self, area: &Area) -> Drawn {
        for (name, (left, top)) in self.legend() {
            let level = top + LINE_HEIGHT / 2;
            let ends = [(left, level), (left + SWATCH_WIDTH - MARGIN / 2, level)];
            for (_, mark) in self.plot.marks.iter().filter(|(own, _)| own == name) {
                self.pen(name).swatch(area, mark, ends)?;
            }
            let (name, style) = (shortened(name, NAME_LENGTH), text(TEXT_SIZE, HPos::Left));
            area.draw_text(&name, &style, (left + SWATCH_WIDTH, level))?;
        }
        Ok(())
    }
}

/// A long label leaves the centre before it is shortened.
fn draw_centred(area: &Area, label: &str, size: i32, (centre, level): (i32, i32)) -> Drawn {
    let label = fitted(label, (WIDTH - MARGIN) * TEXT_SIZE / size);
    let half = width_of(label.width()) * size / TEXT_SIZE / 2;
    let at = (centre.max(half).min(WIDTH - half), level);
    area.draw_text(&label, &text(size, HPos::Center), at)
}

fn width_of(characters: usize) -> i32 {
    characters as i32 * CHARACTER
}

fn fitted(text: &str, room: i32) -> String {
    shortened(text, (room / CHARACTER) as usize)
}

fn text(size: i32, anchor: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", size)).pos(Pos::new(anchor, VPos::Center))
}
