"""`learn` on real simulators, beside the best of five other tools at as many calls.

A cell is the median sine to the true leading direction / the median share of the variance that the
predictor misses. The rivals' scores are kept under target/real; delete it to measure them again.
"""

import argparse
import functools
import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

import ridgefn as rf
from case import Case, cached, case_of
from rivals import RIVALS
from simulators import SIMULATORS, Array

# Far from the seeds of the tests.
FIRST_SEED = 100_000


class Score(NamedTuple):
    sine: float
    missed: float
    calls: int
    is_near: bool
    """Whether the fit's own estimate of `missed` is within a factor of 2."""
    is_covered: bool
    forecast: float


def six_digits(value: float) -> float:
    return float(f"{value:.5e}")


def score_learn(case: Case, budget: int, seed: int, through_files: bool) -> Score:
    simulator = case.simulator

    def rounded(x: Array) -> float:
        return six_digits(simulator.f(np.array([six_digits(value) for value in x])))

    f = rounded if through_files else simulator.f
    fit = rf.learn(f, simulator.bounds, budget or None, seed=seed, progress=False)
    missed = case.missed(fit.predict(simulator.in_units(case.x)))
    lower, upper = fit.unexplained_interval or (np.nan, np.nan)
    return Score(
        case.sine(fit.directions[0]) if fit.rank else 1.0,
        missed,
        fit.queries,
        0.5 < (fit.unexplained or 0) / missed < 2,
        lower <= missed <= upper,
        fit.forecast or np.nan,
    )


def score_rival(case: Case, name: str, budget: int, seed: int) -> Array:
    answer = RIVALS[name](case, budget, seed)
    return np.array([case.sine(answer[0]), case.missed(answer[1])] if answer else [np.inf] * 2)


def best_rival(
    case: Case, budget: int, seeds: range, names: Iterable[str] = RIVALS
) -> tuple[float, float, str]:
    """The least median sine, the least median share, and whose that share is."""
    medians = {}
    for name in names:
        scores = [
            cached(
                f"{case.name}-{name}-{budget}-{seed}",
                functools.partial(score_rival, case, name, budget, seed),
            )
            for seed in seeds
        ]
        medians[name] = np.median(scores, axis=0)
    best = min(medians, key=lambda name: medians[name][1])
    return min(sine for sine, _ in medians.values()), medians[best][1], best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(SIMULATORS))
    parser.add_argument("--budgets", type=int, nargs="+", default=[100, 200, 400], help="0 is none")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--rival-seeds", type=int, default=3, help="0 leaves the rivals out")
    parser.add_argument(
        "--six-digits", action="store_true", help="round inputs and output for learn"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    first, ratios, everything = arguments.first_seed, [], []
    print(
        f"{'model':9}{'budget':>7}{'learn':>16}{'worst':>8}{'forecast':>9}{'calls':>6}  best rival"
    )
    for name in arguments.models:
        for budget in arguments.budgets:
            case, seeds = case_of(name), range(first, first + arguments.seeds)
            scores = [score_learn(case, budget, seed, arguments.six_digits) for seed in seeds]
            everything += scores
            median, most = Score(*np.median(scores, axis=0)), Score(*np.max(scores, axis=0))
            line = f"{name:9}{budget:7}{median.sine:7.3f} / {median.missed:.4f}{most.missed:8.4f}"
            line += f"{median.forecast:9.4f}{most.calls:6.0f}"
            if budget and arguments.rival_seeds:
                rival_seeds = range(first, first + arguments.rival_seeds)
                sine, missed, rival = best_rival(case, budget, rival_seeds)
                ratios.append((median.sine / sine, median.missed / missed))
                line += f"  {sine:.3f} / {missed:.4f} {rival}"
            print(line, flush=True)

    if ratios:
        sine, missed = np.exp(np.log(ratios).mean(0))
        print(f"\nover the best rival, geometric mean: sine {sine:.2f}, missed {missed:.2f}")
    mean = Score(*np.mean(everything, axis=0))
    print(f"own estimate: {mean.is_near:.0%} within a factor of 2, {mean.is_covered:.0%} covered")


if __name__ == "__main__":
    main()
