"""Two classic tests of screening methods."""

from itertools import combinations

import numpy as np

from .simulator import Array, Simulator


def morris() -> Simulator:
    """The function of 20 inputs from Morris (1991), among 480 that do nothing."""
    rng = np.random.default_rng(1991)
    active = rng.choice(500, 20, replace=False)
    singles, pairs = rng.standard_normal(20), np.triu(rng.standard_normal((20, 20)), 1)
    singles[:10] = 20
    pairs[np.triu_indices(6, 1)] = -15
    triples, warped = np.array(list(combinations(range(5), 3))), [2, 4, 6]

    def f(x: Array) -> float:
        z = x[active]
        w = 2 * z - 1
        w[warped] = 2.2 * z[warped] / (z[warped] + 0.1) - 1
        return float(singles @ w + w @ pairs @ w - 10 * w[triples].prod(1).sum() + 5 * w[:4].prod())

    return Simulator(f, [(0.0, 1.0)] * 500)


def sobol_g() -> Simulator:
    """The G function of Saltelli and Sobol (1995), with four inputs of 100 that matter much."""
    damping = np.full(100, 99.0)
    damping[[11, 37, 58, 90]] = 0, 1, 4.5, 9
    return Simulator(
        lambda x: float(np.prod((abs(4 * x - 2) + damping) / (1 + damping))), [(0.0, 1.0)] * 100
    )
