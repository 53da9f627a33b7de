//! The README and the manual say what the code does.

use std::fs;
use std::path::Path;

use ridgefn::{Domain, Pipeline};

const README: &str = include_str!("../../README.md");

#[test]
fn the_readme_shows_the_quickstart_and_its_output() {
    let (_, program) = include_str!("../../examples/quickstart.rs")
        .split_once("\n\n")
        .unwrap();
    assert!(README.contains(program));

    let fit = Pipeline::<f64>::learn().fit(
        |x| (x[7] - 0.5 * x[420]).sin() + 0.2 * (x[7] + x[9000]).powi(2),
        &Domain::cube(10_000).unwrap(),
    );
    // The held-out errors are rounding, which differs between processors.
    let is_stable = |line: &&str| !line.starts_with("explains") && !line.starts_with("checked");
    for line in fit.unwrap().to_string().lines().filter(is_stable) {
        assert!(README.contains(line), "{line}");
    }
}

#[test]
fn every_page_is_listed_and_its_code_is_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let doctested = include_str!("../../src/lib.rs");
    for entry in fs::read_dir(root.join("docs")).unwrap() {
        let page = format!("docs/{}", entry.unwrap().file_name().display());
        if page.ends_with(".md") {
            assert!(README.contains(&page), "{page}");
            let has_rust = fs::read_to_string(root.join(&page))
                .unwrap()
                .contains("```rust");
            // That page is the documentation of its module.
            assert!(
                !has_rust || doctested.contains(&page) || page == "docs/theory.md",
                "{page}"
            );
        }
    }
}
