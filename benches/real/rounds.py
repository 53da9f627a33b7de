"""What a limit on the rounds costs `learn` on real simulators, and its turns on many workers.

A cell is the geometric mean over the seeds of the share of the variance that the model misses.
"""

import argparse
import math
import warnings

import numpy as np

import ridgefn as rf
from case import Case, case_of
from simulators import SIMULATORS, Array

# Far from the seeds of the tests.
FIRST_SEED = 100_000


def score(case: Case, budget: int, seed: int, rounds: int, workers: int) -> tuple[float, int]:
    """The missed share, and the turns that so many workers take. 0 rounds is no limit."""
    simulator, turns = case.simulator, []

    def f(points: Array) -> list[float]:
        turns.append(math.ceil(len(points) / workers))
        return [simulator.f(point) for point in points]

    fit = rf.learn(
        f,
        simulator.bounds,
        budget,
        seed=seed,
        vectorized=True,
        progress=False,
        rounds=rounds or None,
        min_batch=workers,
    )
    return case.missed(fit.predict(simulator.in_units(case.x))), sum(turns)


def geometric_mean(values: list[float]) -> float:
    return float(np.exp(np.log(values).mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(SIMULATORS))
    parser.add_argument("--budgets", type=int, nargs="+", default=[100, 200, 400])
    parser.add_argument("--rounds", type=int, nargs="*", default=[3, 1])
    parser.add_argument("--workers", type=int, nargs="*", default=[], help="try this min_batch")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    limits = {"no limit": (0, 1)}
    limits |= {f"rounds={rounds}": (rounds, 1) for rounds in arguments.rounds}
    limits |= {f"min_batch={workers}": (0, workers) for workers in arguments.workers}
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    missed: dict[str, list[float]] = {label: [] for label in limits}
    turns = dict.fromkeys(limits, 0)
    print(f"{'model':9}{'budget':>7}" + "".join(f"{label:>14}" for label in limits))
    for name in arguments.models:
        for budget in arguments.budgets:
            for label, limit in limits.items():
                scores = [score(case_of(name), budget, seed, *limit) for seed in seeds]
                missed[label].append(geometric_mean([share for share, _ in scores]))
                turns[label] = max(turns[label], *(count for _, count in scores))
            cells = "".join(f"{shares[-1]:14.4f}" for shares in missed.values())
            print(f"{name:9}{budget:7}{cells}", flush=True)

    unlimited = geometric_mean(missed["no limit"])
    ratios = (geometric_mean(shares) / unlimited for shares in missed.values())
    print(f"{'over no limit':16}" + "".join(f"{ratio:14.2f}" for ratio in ratios))
    print(f"{'most turns':16}" + "".join(f"{count:14}" for count in turns.values()))


if __name__ == "__main__":
    main()
