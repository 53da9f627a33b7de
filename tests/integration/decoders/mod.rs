//! The sensing matrices and decoders, used alone.

mod basis_pursuit;
mod bayes;
mod greedy;
mod hard_inputs;
mod kernels;
mod matrices;
mod noise;

use ndarray::{Array2, ArrayView, ArrayView2, Dimension};
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;
use rand_distr::StandardNormal;
use ridgefn::Real;
use ridgefn::decoder::{
    BasisPursuit, Column, Iht, JointPursuit, LpBasisPursuit, Omp, SparseDecoder, System,
};
use ridgefn::random::{Generator, stream};
use ridgefn::sensing::Sensing;

fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn rng(seed: u64) -> Generator {
    stream(seed, "decoder tests", 0)
}

fn gaussian(shape: (usize, usize), rng: &mut Generator) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || rng.sample(StandardNormal))
}

fn length<D: Dimension>(a: ArrayView<f64, D>) -> f64 {
    a.fold(0.0, |length, &value| length.hypot(value))
}

fn relative_error(found: &Array2<f64>, truth: &Array2<f64>) -> f64 {
    length((found - truth).view()) / length(truth.view())
}

fn cast<T: Real, U: Real>(a: ArrayView2<T>) -> Array2<U> {
    a.mapv(|value| U::of(value.f64()))
}

fn dense<T: Real>(columns: &[Column<T>], dim: usize) -> Array2<f64> {
    let mut x = Array2::zeros((dim, columns.len()));
    for (mut out, column) in x.columns_mut().into_iter().zip(columns) {
        out.assign(&column.to_dense(dim).mapv(T::f64));
    }
    x
}

fn sparse_decoders<T: Real>(sparsity: usize) -> Vec<Box<dyn SparseDecoder<T>>> {
    vec![
        Box::new(Omp::default()),
        Box::new(Iht::new(sparsity)),
        Box::new(BasisPursuit::default()),
        Box::new(LpBasisPursuit::default()),
        Box::new(JointPursuit::default()),
    ]
}

/// A sign matrix, and columns of rank at most 3 with Gaussian entries on a shared support.
struct Planted {
    phi: Sensing<f64>,
    x: Array2<f64>,
    y: Array2<f64>,
}

impl Planted {
    fn new(rows: usize, dim: usize, sparsity: usize, columns: usize, seed: u64) -> Self {
        let rng = &mut rng(seed);
        let phi = Sensing::random_signs(rows, dim, rng).unwrap();
        let values = gaussian((sparsity, 3), rng).dot(&gaussian((3, columns), rng));
        let (mut x, mut y) = (
            Array2::zeros((dim, columns)),
            Array2::zeros((rows, columns)),
        );
        for (index, values) in rand::seq::index::sample(rng, dim, sparsity)
            .into_iter()
            .zip(values.rows())
        {
            x.row_mut(index).assign(&values);
            for (mut row, sign) in y.rows_mut().into_iter().zip(phi.column(index).unwrap()) {
                row.scaled_add(sign, &values);
            }
        }
        Self { phi, x, y }
    }

    fn system(&self) -> System<f64> {
        System::new(self.phi.clone(), self.y.clone()).unwrap()
    }

    fn error<T: Real>(&self, columns: &[Column<T>]) -> f64 {
        relative_error(&dense(columns, self.x.nrows()), &self.x)
    }
}
