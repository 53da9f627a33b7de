use proptest::prelude::*;
use ridgefn::Result;
use ridgefn::plot::{self, Figure, Plot};
use ridgefn::study::{Parameter, Study};

use super::constant;
use crate::{assert_error, seeded};

const AWKWARD: &str = "a<b & c";

/// Each text of a well-formed document, with where it is anchored.
fn texts(svg: &str) -> Vec<(String, i32, i32)> {
    let document = roxmltree::Document::parse(svg).expect("the SVG is well formed");
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    let read = |node: roxmltree::Node| {
        let at = |name| node.attribute(name).unwrap().parse().unwrap();
        (
            node.text().unwrap_or("").trim().to_owned(),
            at("x"),
            at("y"),
        )
    };
    texts.map(read).collect()
}

#[track_caller]
fn place_of(svg: &str, text: &str) -> (i32, i32) {
    let texts = texts(svg);
    let found = texts.iter().find(|found| found.0 == text);
    found
        .map(|found| (found.1, found.2))
        .unwrap_or_else(|| panic!("{text:?} is not in {texts:?}"))
}

/// The named numbers of each element with this tag and fill.
fn shapes<const N: usize>(svg: &str, tag: &str, fill: &str, names: [&str; N]) -> Vec<[i32; N]> {
    let document = roxmltree::Document::parse(svg).unwrap();
    (document.descendants())
        .filter(|node| node.has_tag_name(tag) && node.attribute("fill") == Some(fill))
        .map(|node| names.map(|name| node.attribute(name).unwrap().parse().unwrap()))
        .collect()
}

#[test]
fn curves_are_labelled_and_drawn_at_their_ticks() -> Result<()> {
    let steps = Parameter::new("h </text>\u{1b}", [1e-6, 1e-4, 1e-2]).logarithmic();
    let sweep = Study::new(2).sweep(steps, |step| constant(AWKWARD, step * 1e-20))?;
    let svg = plot::errors(&sweep).dots(AWKWARD, [(1e-4, 1e-24)]).to_svg();
    for label in [AWKWARD, "h </text>", "median error"] {
        place_of(&svg, label);
    }
    let dot = [place_of(&svg, "1e-4").0, place_of(&svg, "1e-24").1];
    assert!(shapes(&svg, "circle", "#0072B2", ["cx", "cy"]).contains(&dot));
    assert!(
        svg.contains(&format!(" {},{} ", dot[0], dot[1])),
        "the curve passes through it"
    );
    place_of(&plot::success_rates(&sweep).to_svg(), "success rate");
    Ok(())
}

#[test]
fn a_heat_map_lights_the_cell_that_succeeded() -> Result<()> {
    let (across, up) = (
        Parameter::new("k", [1, 2, 3]),
        Parameter::new("m", [10, 20]),
    );
    let diagram = Study::new(1).phase_diagram(across, up, |k, m| {
        constant(AWKWARD, f64::from((k, m) != (3, 10)))
    })?;
    let svg = plot::heat_map(&diagram, AWKWARD)?.to_svg();
    let [left, top, width, height] =
        shapes(&svg, "rect", "#FEE825", ["x", "y", "width", "height"])[0];
    assert!((left + width / 2 - place_of(&svg, "3").0).abs() <= 1);
    assert!((top + height / 2 - place_of(&svg, "10").1).abs() <= 1);
    place_of(
        &plot::transition_lines(&diagram).to_svg(),
        "m for 50% success",
    );
    assert_error(plot::heat_map(&diagram, "b"), "must be one of");
    Ok(())
}

#[test]
fn a_long_legend_stays_on_the_page_without_overlap() -> Result<()> {
    let name = |index: usize| format!("{} {index}", "long ".repeat(index));
    let plot = (0..30).fold(Plot::new("x", "y"), |plot, index| {
        plot.line(&name(index), [(0.0, 0.0), (1.0, index as f64)])
    });
    let folder = tempfile::tempdir().unwrap();
    plot.save(folder.path().join("plot.svg"))?;
    let svg = std::fs::read_to_string(folder.path().join("plot.svg")).unwrap();
    let [height] = shapes(&svg, "rect", "#FFFFFF", ["height"])[0];
    let entries: Vec<_> = texts(&svg)
        .into_iter()
        .filter(|text| text.0.starts_with("long"))
        .collect();
    assert!(entries.len() == 29 && entries[28].0.ends_with("29") && entries[28].2 + 8 < height);
    assert!(entries.windows(2).all(|pair| pair[1].2 - pair[0].2 >= 14));
    assert!(texts(&Figure::grid([], 0).to_svg()).is_empty());
    Ok(())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_numbers_and_text_give_a_well_formed_document(
        points in prop::collection::vec((prop::num::f64::ANY, prop::num::f64::ANY), 0..4),
        text in "(?s).{0,60}",
        logarithmic: bool,
    ) {
        let plot = Plot::new(&text, &text).title(&text).line(&text, points.clone()).dots("", points);
        let svg = if logarithmic { plot.log_x().log_y() } else { plot }.to_svg();
        prop_assert!(texts(&svg).iter().all(|text| (0..480).contains(&text.1) && (0..400).contains(&text.2)));
    }
}
