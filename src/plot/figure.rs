//! Plots side by side in one document.

use std::path::Path;

use plotters::prelude::{IntoDrawingArea, SVGBackend, WHITE};

use super::Plot;
use super::layout::{Panel, WIDTH};
use super::marks::Drawn;
use crate::error::Result;
use crate::text::write_file;

/// Several [`Plot`]s in one SVG document.
#[derive(Clone, Debug)]
#[must_use]
pub struct Figure {
    plots: Vec<Plot>,
    columns: usize,
}

impl Figure {
    /// All in one row.
    pub fn row(plots: impl IntoIterator<Item = Plot>) -> Self {
        Self::grid(plots, usize::MAX)
    }

    /// In rows of `columns` plots, or of one if that is 0.
    pub fn grid(plots: impl IntoIterator<Item = Plot>, columns: usize) -> Self {
        let plots: Vec<Plot> = plots.into_iter().collect();
        let columns = columns.min(plots.len()).max(1);
        Self { plots, columns }
    }

    /// The SVG document.
    pub fn to_svg(&self) -> String {
        let mut svg = String::new();
        self.draw(&mut svg)
            .expect("drawing into a string cannot fail");
        svg
    }

    /// Writes the SVG document to a file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_file(path.as_ref(), &self.to_svg())
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let panels: Vec<Panel> = self.plots.iter().map(Panel::new).collect();
        let height_of = |row: &[Panel]| row.iter().map(Panel::height).fold(0, i32::max);
        let height: i32 = panels.chunks(self.columns).map(height_of).sum();
        let size = (self.columns as u32 * WIDTH as u32, height.max(1) as u32);
        let page = SVGBackend::with_string(svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        let mut top = 0;
        for row in panels.chunks(self.columns) {
            for (column, panel) in (0..).zip(row) {
                let area = page.clone();
                panel.draw(&area.shrink((column * WIDTH, top), (WIDTH, panel.height())))?;
            }
            top += height_of(row);
        }
        page.present()
    }
}
