//! A sampler and a decoder of your own, between the library's other stages.

use ridgefn::decoder::{Column, Stop, System};
use ridgefn::ndarray::{ArrayView1, Axis};
use ridgefn::problems::PlantedRidge;
use ridgefn::sampler::Lab;
use ridgefn::sensing::Sensing;
use ridgefn::{Context, Pipeline, Result, Sampler, SparseDecoder, Stage};

/// Adds random points until one brings no new direction.
#[derive(Debug)]
struct UntilNothingNew {
    directions: usize,
}

impl Stage for UntilNothingNew {}

impl Sampler<f64> for UntilNothingNew {
    fn sample(&self, lab: &mut Lab<f64>, cx: &Context) -> Result<()> {
        let phi = Sensing::random_signs(self.directions, cx.dim(), &mut cx.rng("signs", 0))?;
        for earlier in 0..cx.dim() {
            let point = cx.domain.draw(&mut cx.rng("point", earlier));
            let system = lab.measure(point.insert_axis(Axis(0)), &phi)?;
            lab.keep(system);
            let gradients = lab.decode()?;
            if lab.estimate(&gradients)?.rank() <= earlier {
                break;
            }
        }
        Ok(())
    }
}

/// Plain matching pursuit: takes the best column of Phi out of the residual, again and again.
#[derive(Debug)]
struct MatchingPursuit {
    steps: usize,
}

impl MatchingPursuit {
    fn column(&self, phi: &Sensing<f64>, y: ArrayView1<f64>, noise: f64) -> Result<Column<f64>> {
        let (mut residual, mut entries) = (y.to_owned(), Vec::new());
        loop {
            let length = residual.dot(&residual).sqrt();
            if length <= noise {
                return Ok(Column::new(entries, length, Stop::Converged));
            }
            if entries.len() == self.steps {
                return Ok(Column::new(entries, length, Stop::IterationLimit));
            }
            let (input, _) = phi.best_column(residual.view())?;
            let column = phi.column(input)?;
            let weight = column.dot(&residual) / column.dot(&column);
            residual.scaled_add(-weight, &column);
            entries.push((input, weight));
        }
    }
}

impl Stage for MatchingPursuit {}

impl SparseDecoder<f64> for MatchingPursuit {
    fn decode(&self, system: &System<f64>) -> Result<Vec<Column<f64>>> {
        (system.y().columns().into_iter().zip(system.noise()))
            .map(|(y, &noise)| self.column(system.phi(), y, noise))
            .collect()
    }
}

fn main() -> Result<()> {
    let problem = PlantedRidge::sparse(1000, 2, 6, 1)?;
    let fit = Pipeline::builder(UntilNothingNew { directions: 120 })
        .decoder(MatchingPursuit { steps: 200 })
        .fit(|x| problem.value(x), problem.domain())?;
    println!("{fit}");
    println!("true error  {:.1e}", problem.error(fit.subspace())?);
    Ok(())
}
