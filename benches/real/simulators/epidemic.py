"""The peak number of people infectious in an SEIR epidemic that spreads among 60 towns.

Sizes follow Zipf's law and travel a gravity law. Each town has four inputs, all within 30%: its
contact rate, how much its people travel, and their times to become infectious and to recover.
"""

import numpy as np

from .simulator import Array, Simulator

TOWNS, DAYS, STEP = 60, 300, 1.0


def build() -> Simulator:
    rng = np.random.default_rng(1927)
    people = 2e6 / rng.permutation(np.arange(1, TOWNS + 1))
    places = rng.uniform(0, 300, (TOWNS, 2))
    pull = people / (10 + np.linalg.norm(places[:, None] - places, axis=2)) ** 2
    np.fill_diagonal(pull, 0)
    pull /= pull.sum(1, keepdims=True)

    def f(x: Array) -> float:
        contact, travel, latency, illness = x.reshape(TOWNS, 4).T * np.c_[[0.4, 0.05, 4.0, 5.0]]
        whereabouts = np.diag(1 - travel) + travel[:, None] * pull
        crowds = people @ whereabouts

        def change(state: Array) -> Array:
            susceptible, exposed, infectious = state
            caught = susceptible * (whereabouts @ (contact * (infectious @ whereabouts) / crowds))
            onsets = exposed / latency
            return np.array([-caught, caught - onsets, onsets - infectious / illness])

        state, totals = np.array([people, 0 * people, 10.0 * np.eye(TOWNS)[0]]), []
        for _ in range(round(DAYS / STEP)):
            state = state + STEP * change(state + STEP / 2 * change(state))
            totals.append(state[2].sum())
        return float(max(totals))

    return Simulator(f, [(0.7, 1.3)] * (4 * TOWNS))
