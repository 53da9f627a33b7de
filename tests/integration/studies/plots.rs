use proptest::prelude::*;
use ridgefn::decoder::Omp;
use ridgefn::ndarray::{ArrayView1, Axis, array, s};
use ridgefn::plot::{self, Figure, Plot};
use ridgefn::sampler::Points;
use ridgefn::study::{Parameter, Study};
use ridgefn::synthesizer::PolynomialFit;
use ridgefn::{Context, Domain, Fit, Pipeline, Result};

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

/// exp(0.3 (x_0 - 2 x_9999)) and a little of 30 more inputs, among 10000 of which one is fixed.
fn wide_fit() -> Result<(Fit<f64>, impl Fn(ArrayView1<f64>) -> f64)> {
    let bounds = (0..10_000).map(|input| if input == 1 { (2.0, 2.0) } else { (-1.0, 1.0) });
    let name = |input| {
        if input == 9999 {
            AWKWARD.to_owned()
        } else {
            format!("input {input}")
        }
    };
    let domain = Domain::boxed(bounds)?.with_names((0..10_000).map(name))?;
    let f = |x: ArrayView1<f64>| {
        (0.3 * (x[0] - 2.0 * x[9999] + 0.1 * x.slice(s![100..130]).sum())).exp()
    };
    let pipeline = Pipeline::algorithm_2(1, 4, 400).decoder(Omp::default());
    Ok((
        pipeline
            .synthesizer(PolynomialFit::default())
            .fit(f, &domain)?,
        f,
    ))
}

#[test]
fn the_plots_of_a_fit_in_10000_inputs_stay_small_and_true() -> Result<()> {
    let (fit, f) = wide_fit()?;
    let svg = plot::weights(&fit.model, 0)?.to_svg();
    // (4 + 1 + 13 / 100) / (4 + 1 + 30 / 100) = 0.9679.
    assert!(
        texts(&svg)[0].0.ends_with("weights, 96.7% of |a|²"),
        "{:?}",
        texts(&svg)[0]
    );
    assert!(svg.len() < 20_000 && place_of(&svg, AWKWARD).1 + 14 <= place_of(&svg, "input 0").1);
    let bars = shapes(&svg, "rect", "#0072B2", ["x", "width"]);
    let [.., [left, shorter], [zero, longer]] = bars[..] else {
        panic!("{bars:?}")
    };
    assert!(
        (left + shorter - zero).abs() <= 1 && (longer - 2 * shorter).abs() <= 3,
        "{bars:?}"
    );

    let cut_off = |svg: &str| shapes(svg, "circle", "#D55E00", ["cx"]).len();
    let with_intervals = plot::spectrum(&fit, Some(&fit.bootstrap(200)?)).to_svg();
    let svg = plot::spectrum(&fit, None).to_svg();
    assert_eq!(cut_off(&with_intervals), cut_off(&svg));
    assert_eq!(
        shapes(&svg, "circle", "#0072B2", ["cx"])[0],
        [place_of(&svg, "1").0]
    );

    let cx = Context::new(fit.model.domain().clone(), 1);
    let points = cx
        .domain
        .spread(Points::Uniform(20).draw::<f64>(&cx)?.view());
    let mut values = points.map_axis(Axis(1), f);
    values[3] = f64::NAN;
    let summary = |directions| plot::summary(&fit.model, points.view(), values.view(), directions);
    let svg = summary(&[0])?.to_svg();
    let mut dots = shapes(&svg, "circle", "#0072B2", ["cx", "cy"]);
    dots.pop().expect("the last is in the legend");
    dots.sort();
    // The sign rule makes x_9999 positive, so f falls along the direction, and down the page.
    assert!(
        dots.len() == 19 && dots.is_sorted_by_key(|dot| dot[1]),
        "{dots:?}"
    );
    place_of(&svg, "profile");
    assert_error(summary(&[0, 1]), "the direction is 1");
    assert_error(summary(&[]), "one or two");
    Ok(())
}

#[test]
fn each_ridge_of_a_sum_gets_its_profile() -> Result<()> {
    let f = |x: ArrayView1<f64>| 100.0 * x[0].exp() + 50.0 * (2.0 * x[1]).cos();
    let fit = Pipeline::algorithm_5(2, 6).fit(f, &Domain::cube(2)?)?;
    let plots = plot::profiles(&fit.model)?;
    assert_eq!(plots.len(), 2);
    let along_first = usize::from(fit.directions()[[1, 0]].abs() > 0.9);
    // 100 e^t + 50 is 150 at t = 0.
    let svg = plots[along_first].to_svg();
    assert!(svg.contains(&format!(
        " {},{} ",
        place_of(&svg, "0").0,
        place_of(&svg, "150").1
    )));

    let (points, values) = (array![[0.0, 0.5], [1.0, -1.0]], array![1.0, 2.0]);
    let svg = plot::summary(&fit.model, points.view(), values.view(), &[0, 1])?.to_svg();
    assert_eq!(svg.matches("<circle").count(), 2);
    let restriction = Pipeline::algorithm_1(1, 8).fit(f, &Domain::cube(2)?)?;
    assert_error(plot::profiles(&restriction.model), "only a fitted one");
    Ok(())
}

#[test]
fn a_spectrum_draws_each_interval_around_its_estimate() -> Result<()> {
    let f = |x: ArrayView1<f64>| x[0].powi(2) + 0.3 * x[1].powi(2);
    let fit = Pipeline::algorithm_2(2, 20, 12).fit(f, &Domain::cube(4)?)?;
    let bootstrap = fit.bootstrap(200)?;
    let svg = plot::spectrum(&fit, Some(&bootstrap)).to_svg();
    let dots = shapes(&svg, "circle", "#0072B2", ["cx", "cy"]);
    let (first, second) = (bootstrap.eigenvalues[0], bootstrap.eigenvalues[1]);
    let pixels = f64::from(dots[1][1] - dots[0][1]) / (first.estimate / second.estimate).ln();
    let level = |value: f64| f64::from(dots[0][1]) + pixels * (first.estimate / value).ln();

    let document = roxmltree::Document::parse(&svg).unwrap();
    let whisker = (document.descendants()).find(|node| node.attribute("stroke") == Some("#0072B2"));
    let points = whisker
        .unwrap()
        .attribute("points")
        .unwrap()
        .split([',', ' ']);
    let ends: Vec<f64> = points.filter_map(|number| number.parse().ok()).collect();
    assert_eq!([ends[0], ends[2]], [f64::from(dots[0][0]); 2]);
    assert!((ends[1] - level(first.lower)).abs() < 2.0, "{ends:?}");
    assert!((ends[3] - level(first.upper)).abs() < 2.0, "{ends:?}");
    Ok(())
}
