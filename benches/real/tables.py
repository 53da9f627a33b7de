"""`from_samples` on real simulators, beside the best of four other tools on the same random runs.

A cell is the median share of the variance that the predictor misses.
"""

import argparse
import warnings

import numpy as np

import ridgefn as rf
from case import Case, case_of
from compare import FIRST_SEED, best_rival
from rivals import RIVALS
from simulators import SIMULATORS

# Differences need calls of their own.
FROM_TABLES = [name for name in RIVALS if name != "differences"]


def score(case: Case, rows: int, seed: int) -> tuple[float, bool, bool]:
    """The share missed, and whether the fit's estimate is near it and its interval holds it."""
    fit = rf.from_samples(*case.random_runs(seed, rows), bounds=[(-1, 1)] * case.dim)
    missed, (lower, upper) = case.missed(fit.predict(case.x)), fit.unexplained_interval or (0, 0)
    return missed, 0.5 < (fit.unexplained or 0) / missed < 2, lower <= missed <= upper


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(SIMULATORS))
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 200, 400])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    ratios, everything = [], []
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print(f"{'model':9}{'rows':>5}{'missed':>9}  best rival")
    for name in arguments.models:
        for rows in arguments.rows:
            scores = [score(case_of(name), rows, seed) for seed in seeds]
            everything += scores
            missed = np.median(scores, axis=0)[0]
            _, best, rival = best_rival(case_of(name), rows, seeds, FROM_TABLES)
            ratios.append(missed / best)
            print(f"{name:9}{rows:5}{missed:9.4f}  {best:.4f} {rival}", flush=True)

    _, near, covered = np.mean(everything, axis=0)
    mean = np.exp(np.log(ratios).mean())
    print(f"\nover the best rival: {mean:.2f} in the geometric mean, and {max(ratios):.2f} at most")
    print(f"own estimate: {near:.0%} within a factor of 2, {covered:.0%} covered")


if __name__ == "__main__":
    main()
