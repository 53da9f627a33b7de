//! Published aerodynamic runs, from the folder that `RIDGEFN_DATA` names. docs/tables.md has their source.

use std::path::PathBuf;

use ridgefn::model::Profile;
use ridgefn::ndarray::{Array2, array, s};
use ridgefn::{Domain, from_gradients, from_samples, subspace_distance};

fn read(file: &str) -> Array2<f64> {
    let folder =
        PathBuf::from(std::env::var_os("RIDGEFN_DATA").expect("RIDGEFN_DATA names the folder"));
    let text = std::fs::read_to_string(folder.join(file)).unwrap();
    let fields = text
        .split([',', '\n'])
        .map(str::trim)
        .filter(|field| !field.is_empty());
    let entries: Vec<f64> = fields.map(|field| field.parse().unwrap()).collect();
    let rows = text.lines().filter(|line| !line.trim().is_empty()).count();
    Array2::from_shape_vec((rows, entries.len() / rows), entries).unwrap()
}

fn symmetric(half: f64, inputs: usize) -> Domain {
    Domain::boxed(vec![(-half, half); inputs]).unwrap()
}

#[test]
#[ignore = "needs RIDGEFN_DATA"]
fn airfoil_and_wing_eigenvalues_match_to_four_digits() {
    for (set, half, output, expected) in [
        ("naca0012", 0.01, 0, [855.7, 53.77, 25.06, 15.27]),
        ("naca0012", 0.01, 1, [6.18, 1.186, 0.5945, 0.3673]),
        ("onera_m6", 0.05, 0, [6.362, 0.05523, 0.01741, 0.01199]),
        ("onera_m6", 0.05, 1, [0.0464, 0.02544, 0.005575, 0.00183]),
    ] {
        let both = read(&format!("{set}/gradients.txt"));
        let inputs = both.ncols() / 2;
        let table = from_gradients(both.slice(s![.., output * inputs..(output + 1) * inputs]));
        let (raw, scaled) = (
            table.fit().unwrap(),
            table.domain(symmetric(half, inputs)).fit().unwrap(),
        );
        for (j, expected) in expected.into_iter().enumerate() {
            for found in [
                raw.eigenvalues()[j],
                scaled.eigenvalues()[j] / (half * half),
            ] {
                assert_eq!(format!("{found:.3e}"), format!("{expected:.3e}"), "{set}");
            }
        }
        println!("{scaled}\n{}", scaled.bootstrap(200).unwrap());
        assert!(output == 1 || raw.rank() == 1, "lift has one direction");
    }
}

#[test]
#[ignore = "needs RIDGEFN_DATA"]
fn the_scramjet_has_its_published_direction() {
    let lower = [2.6, 0.1, 122.5, 1.6448e7, 3.0551e6, 0.03, 0.087];
    let upper = [4.6, 1.9, 367.5, 1.9012e7, 3.4280e6, 0.07, 0.203];
    let (inputs, outputs) = (read("hyshot2/inputs.txt"), read("hyshot2/outputs.txt"));
    let table = from_samples(inputs.view(), outputs.column(1))
        .domain(Domain::boxed(lower.into_iter().zip(upper)).unwrap());
    let published = array![[0.6996, 0.4823, -0.027, 0.1997, -0.4738, -0.0602, 0.0957]];
    let free = table.fit().unwrap();
    println!(
        "{free}\n{}\n{:?}",
        free.bootstrap(200).unwrap(),
        free.model.profile()
    );
    assert!(free.subspace().distance_to(published.view()).unwrap() < 0.1);
    let fit = table.max_degree(1).fit().unwrap();
    assert!(
        (fit.directions() - published)
            .iter()
            .all(|error| error.abs() <= 5e-5)
    );
    assert!(matches!(fit.model.profile(), Profile::Polynomial(profile) if profile.degree() == 1));
}

#[test]
#[ignore = "needs RIDGEFN_DATA"]
fn airfoil_lift_has_the_same_direction_without_gradients() {
    let (inputs, outputs) = (read("naca0012/inputs.txt"), read("naca0012/outputs.txt"));
    let gradients = read("naca0012/gradients.txt");
    let truth = from_gradients(gradients.slice(s![.., ..18]))
        .rank(1)
        .fit()
        .unwrap()
        .directions();
    for rank in [Some(1), None] {
        let fit = from_samples(inputs.view(), outputs.column(0))
            .domain(symmetric(0.01, 18))
            .rank(rank)
            .fit()
            .unwrap();
        let sine = subspace_distance(fit.directions().slice(s![..1, ..]), truth.view()).unwrap();
        println!("{fit}\nsine {sine}");
        assert!(sine < 0.1);
    }
}
