"""-div(a grad u) = 1 on the unit square, after Constantine, Dow and Wang (2014).

The inputs weigh 100 Karhunen-Loeve modes of log a, whose covariance is exp(-|s - t|_1 / length).
u is 0 on three sides and has no flux through the fourth, and the output is its mean there.
"""

import numpy as np
from scipy.linalg import solveh_banded

from .simulator import Array, Simulator

CELLS, MODES = 24, 100


def build(length: float) -> Simulator:
    centres = (np.arange(CELLS) + 0.5) / CELLS
    values, vectors = np.linalg.eigh(np.exp(-abs(centres[:, None] - centres) / length))
    vectors *= np.sign(vectors[0])
    # Rounding keeps the order of equal eigenvalues the same on every machine.
    order = np.argsort(-np.round(np.outer(values, values), 10).ravel(), kind="stable")[:MODES]
    modes = np.array(
        [
            np.sqrt(values[i] * values[j]) * np.outer(vectors[:, i], vectors[:, j]).ravel()
            for i, j in zip(*np.unravel_index(order, (CELLS, CELLS)), strict=True)
        ]
    )

    def f(x: Array) -> float:
        a = np.exp(x @ modes).reshape(CELLS, CELLS)
        east, north = 2 / (1 / a[:-1] + 1 / a[1:]), 2 / (1 / a[:, :-1] + 1 / a[:, 1:])
        band = np.zeros((CELLS + 1, CELLS, CELLS))
        band[1, :, :-1], band[CELLS, :-1] = -north, -east
        diagonal = band[0]
        diagonal[:-1] += east
        diagonal[1:] += east
        diagonal[:, :-1] += north
        diagonal[:, 1:] += north
        for wall in (np.s_[0], np.s_[:, 0], np.s_[:, -1]):
            diagonal[wall] += 2 * a[wall]
        source = np.full(CELLS**2, CELLS**-2.0)
        u = solveh_banded(band.reshape(CELLS + 1, -1), source, lower=True, check_finite=False)
        return float(u[-CELLS:].mean())

    # The box with the variance of the paper's normal inputs.
    return Simulator(f, [(-(3**0.5), 3**0.5)] * MODES)
