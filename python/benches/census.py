"""What `from_samples` says of a fit, against its true error, on the designs that people have.

Each table has a random function, size and design. Its error is measured over the stated bounds or,
where none are given, at fresh points of the design's own law within the ranges of its rows.
"""

import argparse
import itertools
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from SALib.sample import morris, sobol
from scipy.stats import qmc

import ridgefn as rf

Array = NDArray[np.float64]
Function = Callable[[Array], Array]
Random = np.random.Generator

# Far from the seeds of the tests.
FIRST_SEED = 100_000
TOLERANCE, FRESH_POINTS = 1e-3, 4000

PROFILES: list[Function] = [
    lambda t: t,
    lambda t: t**3,
    lambda t: np.exp(1.5 * t),
    lambda t: np.sin(3 * t),
    lambda t: np.cos(2 * t),
    lambda t: np.tanh(2 * t),
    lambda t: 1 / (1 + (t - 0.3) ** 2),
    lambda t: np.abs(t - 0.2),
]

# Effects of two inputs that some designs cannot see.
HIDDEN: list[Function] = [
    lambda x: 2 * x[:, 0] ** 2,
    lambda x: np.sin(np.pi * x[:, 0]),
    lambda x: 2 * x[:, 0] * x[:, 1],
    lambda x: 4 * np.maximum(x[:, 0] - 0.4, 0),
    lambda x: (x[:, 0] - x[:, 1]) ** 2,
]


def function(rng: Random, dim: int) -> Function:
    """A ridge, alone or with a second one, a hidden effect or a faint effect of every input."""
    weights = rng.normal(size=(2, dim)) * (rng.random(dim) < rng.choice([0.4, 1]))
    weights[[0, 1], rng.choice(dim, 2, replace=False)] += 1
    a, b = weights / np.linalg.norm(weights, axis=1, keepdims=True)
    profile, effect = PROFILES[rng.integers(len(PROFILES))], HIDDEN[rng.integers(len(HIDDEN))]
    pair, size = rng.choice(dim, 2, replace=False), rng.choice([0.1, 1])
    extras: list[Function] = [
        lambda x: 0 * x[:, 0],
        lambda x: 0 * x[:, 0],
        lambda x: (x @ b) * (x @ a + x @ b) / 2,
        lambda x: size * effect(x[:, pair]),
        lambda x: size * effect(x[:, pair]),
        lambda x: size * 0.1 * np.sin(2 * x + b).sum(1),
    ]
    extra = extras[rng.integers(len(extras))]
    return lambda x: profile(x @ a) + extra(x)


class Design(NamedTuple):
    rows: Array
    fresh: Array | None = None
    """Other points like the rows, if they have a law."""


def _problem(dim: int) -> dict[str, object]:
    return {"num_vars": dim, "names": list(map(str, range(dim))), "bounds": [[-1, 1]] * dim}


def _uniform(rng: Random, dim: int, count: int = FRESH_POINTS) -> Array:
    return rng.uniform(-1, 1, (count, dim))


def _split(points: Array) -> Design:
    return Design(points[FRESH_POINTS:], points[:FRESH_POINTS])


def random(rng: Random, count: int, dim: int) -> Design:
    return _split(_uniform(rng, dim, FRESH_POINTS + count))


def latin(rng: Random, count: int, dim: int) -> Design:
    return Design(2 * qmc.LatinHypercube(dim, rng=rng).random(count) - 1, _uniform(rng, dim))


def sobol_sequence(rng: Random, count: int, dim: int) -> Design:
    return Design(2 * qmc.Sobol(dim, rng=rng).random(count) - 1, _uniform(rng, dim))


def saltelli(rng: Random, count: int, dim: int) -> Design:
    is_second_order = bool(rng.integers(2))
    bases = max(4, 2 * count // ((1 + is_second_order) * dim + 2))
    rows = sobol.sample(_problem(dim), bases, calc_second_order=is_second_order, seed=rng)
    return Design(rows, _uniform(rng, dim))


def morris_paths(rng: Random, count: int, dim: int) -> Design:
    paths, levels = max(4, count // (dim + 1)), rng.choice([4, 6, 8])
    return Design(morris.sample(_problem(dim), paths, levels, seed=rng))


def factorial(rng: Random, count: int, dim: int) -> Design:
    """The finest grid that the count allows, or some of the corners."""
    levels = np.linspace(-1, 1, max(2, int(count ** (1 / dim))))
    if len(levels) ** dim > count:
        return Design(rng.choice(levels, (count, dim)))
    return Design(np.array(list(itertools.product(levels, repeat=dim))))


def one_at_a_time(rng: Random, count: int, dim: int) -> Design:
    """Sweeps through one point, or short steps from several."""
    if rng.random() < 0.5:
        steps = np.vstack([np.zeros(dim), 10 ** rng.uniform(-7, -2) * np.eye(dim)])
        bases = 0.99 * _uniform(rng, dim, max(4, count // (dim + 1)))
        return Design((bases[:, None] + steps).reshape(-1, dim))
    sweep = np.linspace(-1, 1, max(2, count // dim))
    rows = np.tile(rng.choice([0, 0.5]) * _uniform(rng, dim, 1), (dim, len(sweep), 1))
    rows[range(dim), :, range(dim)] = sweep
    return Design(rows.reshape(-1, dim))


def clustered(rng: Random, count: int, dim: int) -> Design:
    centres = 0.8 * _uniform(rng, dim, rng.choice([1, 3, 8, 20]))
    points = rng.choice(centres, FRESH_POINTS + count)
    points += rng.choice([0.02, 0.1, 0.25]) * rng.normal(size=points.shape)
    return _split(points.clip(-1, 1))


def correlated(rng: Random, count: int, dim: int) -> Design:
    share, (common, own) = (
        rng.choice([0.5, 0.9, 0.99]),
        rng.normal(size=(2, FRESH_POINTS + count, dim)),
    )
    return _split((np.sqrt(share) * common[:, :1] + np.sqrt(1 - share) * own) / 3)


def mixture(rng: Random, count: int, dim: int) -> Design:
    points, parts = _uniform(rng, dim, FRESH_POINTS + count), rng.integers(2, min(dim, 5) + 1)
    points[:, :parts] = 2 * rng.dirichlet(np.full(parts, rng.choice([1, 2])), len(points)) - 1
    return _split(points)


DESIGNS = [random, latin, sobol_sequence, saltelli, morris_paths]
DESIGNS += [factorial, one_at_a_time, clustered, correlated, mixture]


class Result(NamedTuple):
    is_good: bool
    is_wrongly_good: bool
    """Called good, with a true error above twice the tolerance."""
    is_covered: bool
    is_accurate: bool
    """Its true error is under a quarter of the tolerance."""


def table(seed: int) -> tuple[rf.Fit, float]:
    """A fit to a table of the design that is next in turn, and its true error."""
    rng = np.random.default_rng(seed)
    dim, count = int(rng.choice([3, 5, 8, 15])), int(rng.choice([60, 100, 160, 250]))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(balance|convergence) properties")
        design = DESIGNS[seed % len(DESIGNS)](rng, count, dim)
    f, is_stated = function(rng, dim), design.fresh is None or rng.random() < 0.6
    if is_stated or design.fresh is None:
        fresh = _uniform(rng, dim)
    else:
        is_inside = (design.rows.min(0) <= design.fresh) & (design.fresh <= design.rows.max(0))
        fresh = design.fresh[is_inside.all(1)]
    noise = rng.choice([0, 0, 0, 0.01, 0.1]) * f(fresh).std()
    y, truth = (f(x) + noise * rng.normal(size=len(x)) for x in (design.rows, fresh))
    fit = rf.from_samples(design.rows, y, bounds=[(-1, 1)] * dim if is_stated else None)
    return fit, float(np.mean((fit.predict(fresh) - truth) ** 2) / truth.var())


def judge(seed: int) -> Result:
    fit, error = table(seed)
    is_good, (lower, upper) = fit.verdict == "good", fit.unexplained_interval or (0, 0)
    is_wrong = is_good and error > 2 * TOLERANCE
    return Result(is_good, is_wrong, lower <= error <= upper, error < TOLERANCE / 4)


def summary(name: str, results: list[Result]) -> str:
    good, wrong, covered, accurate = np.transpose(results)
    counts = f"{len(results):7}{good.sum():6}{wrong.sum():9}{covered.mean():9.1%}"
    return f"{name:15}{counts}{accurate.sum():10}{(good & accurate).sum():11}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=3000)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
    print(f"{'design':15} tables  good  wrongly  covered  accurate  confirmed")
    everything = []
    for place, design in enumerate(DESIGNS):
        results = [judge(seed) for seed in seeds if seed % len(DESIGNS) == place]
        print(summary(design.__name__, results), flush=True)
        everything += results
    print(summary("all", everything))


if __name__ == "__main__":
    main()
