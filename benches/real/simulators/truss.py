"""The tip deflection of a cross-braced cantilever of 30 x 4 bays, after Bendsoe and Sigmund (2003).

The inputs are the areas of its 510 members.
"""

import numpy as np
from scipy.linalg import solveh_banded

from .simulator import Array, Simulator

LONG, HIGH, BAND = 30, 4, 16


def build() -> Simulator:
    nodes = [(i, j) for i in range(LONG + 1) for j in range(HIGH + 1)]
    bars = np.array(
        [
            (nodes.index((i, j)), nodes.index((i + a, j + b)))
            for i, j in nodes
            for a, b in [(1, 0), (0, 1), (1, 1), (1, -1)]
            if 0 < i + a <= LONG and 0 <= j + b <= HIGH
        ]
    )
    spans = np.diff(np.array(nodes, float)[bars], axis=1)[:, 0]
    lengths = np.linalg.norm(spans, axis=1)[:, None]
    strains = np.c_[-spans, spans] / lengths**2
    freedoms = np.repeat(2 * bars, 2, axis=1) + np.array([0, 1, 0, 1])
    size, fixed, tip = 2 * len(nodes), 2 * (HIGH + 1), 2 * nodes.index((LONG, HIGH // 2)) + 1
    row, column = np.tril_indices(4)
    slots = ((freedoms[:, row] - freedoms[:, column]) * size + freedoms[:, column]).ravel()
    stiffness = strains[:, row] * strains[:, column] * lengths
    load = np.eye(size)[tip, fixed:]

    def f(x: Array) -> float:
        band = np.bincount(slots, (stiffness * x[:, None]).ravel(), BAND * size).reshape(BAND, size)
        return float(load @ solveh_banded(band[:, fixed:], load, lower=True, check_finite=False))

    return Simulator(f, [(0.5, 1.5)] * len(bars))
