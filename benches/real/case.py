"""A simulator with test points and its true leading direction, to score an answer by."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from simulators import SIMULATORS, Array

CACHE = Path(__file__).parents[2] / "target" / "real"
TEST_SEED, TEST_POINTS = 777, 500
REFERENCE_GRADIENTS, REFERENCE_STEP = 200, 1e-3


def cached(name: str, compute: Callable[[], Array]) -> Array:
    path = CACHE / f"{name}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, compute())
    found: Array = np.load(path)
    return found


class Case:
    """Points are on a scale from -1 to 1."""

    def __init__(self, name: str) -> None:
        self.name, self.simulator = name, SIMULATORS[name]()
        self.dim = len(self.simulator.bounds)
        self.x, self.y = self.random_runs(TEST_SEED, TEST_POINTS)
        self.direction = cached(f"{name}-direction", self._leading_direction)

    def f(self, point: Array) -> float:
        return self.simulator.f(self.simulator.in_units(point))

    def random_runs(self, seed: int, count: int) -> tuple[Array, Array]:
        """Uniform points and f there, without the runs that fail."""
        x = np.random.default_rng(seed).uniform(-1, 1, (count, self.dim))
        y = cached(f"{self.name}-{seed}-{count}", lambda: np.array([self.f(point) for point in x]))
        return x[np.isfinite(y)], y[np.isfinite(y)]

    def gradient(self, point: Array, step: float) -> Array:
        ahead = np.array([self.f(point + step * axis) for axis in np.eye(self.dim)])
        slopes: Array = (ahead - self.f(point)) / step
        return slopes

    def _leading_direction(self) -> Array:
        points = (1 - REFERENCE_STEP) * self.x[:REFERENCE_GRADIENTS]
        gradients = np.array([self.gradient(point, REFERENCE_STEP) for point in points])
        gradients = gradients[np.isfinite(gradients).all(1)]
        leading: Array = np.linalg.svd(gradients, full_matrices=False)[2][0]
        return leading

    def sine(self, direction: Array) -> float:
        cosine = direction @ self.direction / (np.linalg.norm(direction) or 1)
        return float(np.sqrt(max(0, 1 - cosine**2)))

    def missed(self, predictions: Array) -> float:
        """The share of the variance that these predictions at the test points miss."""
        return float(np.mean((predictions - self.y) ** 2) / self.y.var())


case_of = functools.cache(Case)
