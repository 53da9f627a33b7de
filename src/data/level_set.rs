//! Points of the domain that a subspace cannot tell apart.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::Subspace;
use crate::domain::Domain;
use crate::linalg::{self, LeastSquares};
use crate::real::Real;

/// Newton's method needs about five; the rest are for points in a corner of the box.
const MAX_NEWTON_STEPS: usize = 40;
const MAX_HALVINGS: usize = 20;

impl<T: Real> Subspace<T> {
    /// The point of `domain` nearest to `target` that has the coordinates A x of `from`, a point of
    /// the domain. A ridge function with this subspace has the same value at both.
    pub(crate) fn slide(
        &self,
        domain: &Domain,
        from: ArrayView1<T>,
        target: Array1<T>,
    ) -> Array1<T> {
        let basis = self.basis();
        let mut moved = target;
        if domain.is_ball() {
            let coordinates = basis.coordinates(from);
            let along = basis.coordinates(moved.view());
            basis.add_to(&mut moved, (-along).view());
            let room = (T::one() - coordinates.dot(&coordinates))
                .max(T::zero())
                .sqrt();
            let length = linalg::norm(moved.view());
            if length > room {
                moved *= room / length;
            }
            basis.add_to(&mut moved, coordinates.view());
        } else {
            let (from, target) = (basis.gather(from), basis.gather(moved.view()));
            let nearest = nearest_in_cube(basis.weights(), from.view(), target.view());
            for (&input, value) in basis.inputs().iter().zip(nearest) {
                moved[input] = value;
            }
        }
        moved
    }
}

fn clamp<T: Real>(value: T) -> T {
    num_traits::clamp(value, -T::one(), T::one())
}

/// The nearest point is `target + A^T multipliers`, clamped, so Newton's method works in k unknowns.
fn nearest_in_cube<T: Real>(
    a: ArrayView2<T>,
    from: ArrayView1<T>,
    target: ArrayView1<T>,
) -> Array1<T> {
    let point_of =
        |multipliers: &Array1<T>| (linalg::apply(a.t(), multipliers.view()) + target).mapv(clamp);
    let gap_of = |point: &Array1<T>| a.dot(&(&from - point));
    let rounding = T::epsilon() * T::of(4.0 * (a.nrows() as f64).sqrt());

    let mut multipliers = a.dot(&(&from - &target));
    let mut point = point_of(&multipliers);
    for _ in 0..MAX_NEWTON_STEPS {
        let gap = gap_of(&point);
        let size = linalg::norm(gap.view());
        if size <= rounding {
            return point;
        }
        let free = &a
            * &point.mapv(|value| {
                if value.abs() < T::one() {
                    T::one()
                } else {
                    T::zero()
                }
            });
        // The damping keeps the step finite when clamped inputs hide a whole direction.
        let damping = Array2::eye(a.nrows()) * (size * T::of(1e-2));
        let Ok(jacobian) =
            LeastSquares::new((linalg::product(free.view(), a.t()) + damping).view())
        else {
            break;
        };
        let step = jacobian.solve_one(gap.view());
        let better = (0..MAX_HALVINGS).find_map(|halvings| {
            let trial = &multipliers + &(&step * T::of(0.5_f64.powi(halvings as i32)));
            let point = point_of(&trial);
            (linalg::norm(gap_of(&point).view()) < size).then_some((trial, point))
        });
        match better {
            Some(next) => (multipliers, point) = next,
            None => break,
        }
    }
    // Close what gap is left exactly, and go from `from` toward the result as far as the box allows.
    let path = linalg::apply(a.t(), gap_of(&point).view()) + point - from;
    let share = path
        .iter()
        .zip(from)
        .fold(T::one(), |share, (&step, &start)| {
            let overshoots = (start + step).abs() > T::one() + rounding;
            if overshoots {
                share.min((step.signum() - start) / step)
            } else {
                share
            }
        });
    (path * share + from).mapv(clamp)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::data::{Directions, orthonormal_rows};
    use crate::random::{gaussian_matrix, stream};

    fn span<T: Real>(rows: Array2<T>) -> Subspace<T> {
        let basis = Directions::from_dense(orthonormal_rows(rows.view()).unwrap().view()).unwrap();
        Subspace::new(basis, array![]).unwrap()
    }

    #[test]
    fn finds_the_nearest_point_when_the_plain_projection_leaves_the_box() {
        // On 2 x + y = 2.7 the point nearest the origin is (1.08, 0.54); in the box, (1, 0.7).
        let (cube, from) = (Domain::cube(2).unwrap(), array![0.9, 0.9]);
        let moved = span(array![[2.0, 1.0]]).slide(&cube, from.view(), array![0.0, 0.0]);
        assert!(linalg::norm((moved - array![1.0, 0.7]).view()) < 1e-14);
    }

    fn keeps_coordinates<T: Real>() {
        for seed in 0..200 {
            let (rng, dim) = (&mut stream(1, "test", seed), 2 + seed % 17);
            let domain = if seed % 3 == 0 {
                Domain::ball(dim)
            } else {
                Domain::cube(dim)
            }
            .unwrap();
            let subspace = span(gaussian_matrix::<T>((1 + seed % dim, dim), rng));
            let mut from = domain.draw::<T>(rng);
            if seed % 3 == 1 {
                from.mapv_inplace(|value| clamp(value * T::of(4.0)));
            }
            let moved = subspace.slide(&domain, from.view(), domain.draw(rng));
            let change = subspace.basis().coordinates((&moved - &from).view());
            assert!(
                linalg::norm(change.view()) < T::epsilon() * T::of(200.0),
                "seed {seed}"
            );
            assert!(
                domain.contains(moved.view(), T::epsilon().f64()),
                "seed {seed}"
            );
        }
    }

    #[test]
    fn stays_in_the_domain_and_keeps_the_coordinates() {
        keeps_coordinates::<f32>();
        keeps_coordinates::<f64>();
    }
}
