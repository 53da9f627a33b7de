"""Algorithm 2 in NumPy, on the function of `PlantedRidge`."""

import numpy as np

from problems import Array, Problem
from solvers import Peer

STEP = float(np.sqrt(np.finfo(np.float64).eps))
# Just above the relative error of a forward difference with that step.
TOLERANCE = 1e-6


def algorithm_2(directions: Array, sparsity: int, points: int, rows: int, peer: Peer) -> Array:
    """The directions that it finds, one a row. f takes all the probes of a point in one call."""
    rank, dim = directions.shape
    support = np.flatnonzero(directions[0])
    weights, phases = directions[:, support].T, 0.3 * np.arange(1, rank + 1)

    def f(x: Array) -> Array:
        y = x[..., support] @ weights
        return np.asarray((np.sin(y + phases) + 0.5 * y * np.roll(y, -1, axis=-1)).sum(axis=-1))

    rng = np.random.default_rng(0)
    entry = 1 / np.sqrt(rows)
    phi = np.where(rng.integers(2, size=(dim, rows), dtype=bool), entry, -entry).T
    steps, probes = phi * (STEP / entry), np.empty_like(phi)
    base = rng.uniform(STEP - 1, 1 - STEP, (points, dim))
    y = np.array([f(np.add(steps, x, out=probes)) - f(x) for x in base]).T
    lengths = np.linalg.norm(y, axis=0)
    problem = Problem(phi, y / lengths, np.empty(0), sparsity, TOLERANCE)
    batch = peer.batch or points
    x = np.hstack(
        [peer.solve(problem, problem.y[:, j : j + batch]) for j in range(0, points, batch)]
    )
    return np.asarray(np.linalg.svd(x * lengths, full_matrices=False).U[:, :rank].T)
