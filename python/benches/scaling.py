"""The processor time of every entry point, on a usual input and on one ten times as large.

Run it with OPENBLAS_NUM_THREADS=1 and RAYON_NUM_THREADS=1, or idle threads are counted too.
Arguments choose the jobs by part of their name.
"""

import cProfile
import pickle
import pstats
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from timing import best_time

import ridgefn as rf

Array = NDArray[np.float64]
Jobs = dict[str, Callable[[], object]]
SECONDS, SEED = 0.5, 4711


class Ridge:
    """`rank` directions on `support` of `dim` inputs, at a few microseconds a call."""

    def __init__(self, dim: int, rank: int, support: int) -> None:
        rng = np.random.default_rng(SEED)
        self.bounds = [(-1.0, 1.0)] * dim
        self.inputs = rng.choice(dim, support, replace=False)
        self.weights = np.linalg.qr(rng.standard_normal((support, rank)))[0]

    def sum(self, x: Array) -> Any:
        return np.sin(x[..., self.inputs] @ self.weights + 0.3).sum(axis=-1)

    def __call__(self, x: Array) -> Any:
        y = x[..., self.inputs] @ self.weights
        return np.sin(y + 0.3).sum(axis=-1) + 0.25 * y[..., 0] * y[..., -1]


def runs(scale: int, folder: Path) -> Jobs:
    dim = 10_000 * scale
    f, one, journal = Ridge(dim, 3, 30), Ridge(dim, 1, 10), folder / f"{scale}.jsonl"
    one.weights = abs(one.weights)
    small = Ridge(12, 4, 8)
    named = {f"input {place}": pair for place, pair in enumerate(f.bounds)}
    uneven = np.column_stack([-np.ones(dim), np.linspace(0.5, 1.5, dim)])
    return {
        "learn, d = 10,000": partial(rf.learn, f, f.bounds),
        "learn, vectorized": partial(rf.learn, f, f.bounds, vectorized=True),
        "learn, unequal bounds": partial(rf.learn, f, uneven),
        "learn, named inputs": partial(rf.learn, f, named),
        "learn, replaying a journal": partial(rf.learn, f, f.bounds, journal=journal),
        "learn_sum, d = 10,000": partial(rf.learn_sum, f.sum, f.bounds),
        "active_coordinates, d = 10,000": partial(rf.active_coordinates, one, f.bounds, 10, 5, 200),
        "algorithm_1, d = 10,000": partial(rf.algorithm_1, one, f.bounds, 3, 150),
        "algorithm_2, d = 10,000": partial(rf.algorithm_2, f, f.bounds, 3, 5, 450),
        "algorithm_5, 8 points": partial(rf.algorithm_5, small.sum, rf.Ball(12), 4, 8 * scale),
        "cohen, d = 10,000": partial(rf.cohen, one, f.bounds, 150),
    }


def tables(scale: int) -> Jobs:
    rng = np.random.default_rng(SEED)
    X = rng.uniform(-1, 1, (1000 * scale, 20))
    G = rng.standard_normal((1000 * scale, 3)) @ rng.standard_normal((3, 100))
    phi = rng.standard_normal((200, 5000 * scale))
    Y = phi[:, :15] @ rng.standard_normal((15, 5))
    return {
        "from_samples, 1000 x 20": partial(rf.from_samples, X, Ridge(20, 2, 20)(X)),
        "from_gradients, 1000 x 100": partial(rf.from_gradients, G),
        "bootstrap of that": rf.from_gradients(G).bootstrap,
        "decode, Omp, 200 x 5000": partial(rf.decode, phi, Y),
        "decode, BasisPursuit": partial(rf.decode, phi, Y, rf.BasisPursuit()),
    }


@cache
def fit_of(dim: int, support: int) -> rf.Fit:
    f = Ridge(dim, 3, support)
    # Equal bounds would be saved once.
    return rf.learn(f, np.column_stack([-np.ones(dim), np.linspace(0.9, 1.1, dim)]))


def models(scale: int, folder: Path) -> Jobs:
    dense, wide, path = fit_of(1000, 1000), fit_of(10_000 * scale, 30), folder / f"{scale}.json"
    X = np.random.default_rng(SEED).uniform(-1, 1, (1000 * scale, 1000))
    wide.save(path)
    return {
        "predict, 1000 x 1000": partial(dense.predict, X),
        "gradients": partial(dense.gradients, X),
        "extrapolates": partial(dense.extrapolates, X),
        "predict, 1 x 10,000": partial(wide.predict, np.zeros(10_000 * scale)),
        "save, d = 10,000": partial(wide.save, path),
        "load": partial(rf.load, path),
        "pickle and unpickle": lambda: pickle.loads(pickle.dumps(wide)),
    }


def python_time(work: Callable[[], object]) -> float:
    """The time in the package's own Python code and the NumPy calls that it makes."""
    with cProfile.Profile(time.thread_time) as profile:
        work()
    rows = pstats.Stats(profile).stats  # type: ignore[attr-defined]
    package = str(Path(rf.__file__).parent)
    own = sum(row[2] for (file, _, _), row in rows.items() if file.startswith(package))
    builtins = (row for (_, _, name), row in rows.items() if "numpy" in name or "builtins" in name)
    called = sum(
        times[2]
        for row in builtins
        for (file, _, _), times in row[4].items()
        if file.startswith(package)
    )
    return float(own + called)


def growth(is_chosen: Callable[[str], bool], folder: Path) -> None:
    print("| job | usual, ms | ten times, ms | growth | Python layer, ms |\n|---|---|---|---|---|")
    usual, large = (runs(n, folder) | tables(n) | models(n, folder) for n in (1, 10))
    for name in filter(is_chosen, usual):
        # The first run writes the journal.
        usual[name](), large[name]()
        short, long = best_time(usual[name], SECONDS), best_time(large[name], SECONDS)
        times = f"{1e3 * short:.3g} | {1e3 * long:.4g} | {long / short:.1f}"
        print(f"| {name} | {times} | {1e3 * python_time(large[name]):.2f} |", flush=True)


def prediction() -> None:
    print("\nThe speed of predict over that of X @ A.T, for 10,000 x 1000 points\n")
    print("| X | NumPy, ms | all inputs active | 30 active |\n|---|---|---|---|")
    points = np.random.default_rng(SEED).uniform(-1, 1, (10_000, 1000))
    dense, sparse = fit_of(1000, 1000), fit_of(1000, 30)
    for dtype in ["float64", "float32"]:
        for order, X in [("C", points), ("Fortran", np.asfortranarray(points))]:
            X, A = X.astype(dtype), dense.directions.astype(dtype)
            jobs = [
                partial(np.matmul, X, A.T),
                partial(dense.predict, X),
                partial(sparse.predict, X),
            ]
            rounds = [[best_time(job, SECONDS / 5) for job in jobs] for _ in range(5)]
            bare, *ours = np.min(rounds, axis=0)
            speeds = " | ".join(f"{bare / seconds:.2f}" for seconds in ours)
            print(f"| {dtype}, {order} | {1e3 * bare:.1f} | {speeds} |", flush=True)


def importing() -> None:
    program = "import numpy, time; t = time.process_time(); import ridgefn; "
    command = [sys.executable, "-c", program + "print(time.process_time() - t)"]
    seconds = min(float(subprocess.check_output(command)) for _ in range(5))
    print(f"\nimport ridgefn, after NumPy: {1e3 * seconds:.0f} ms")


def main() -> None:
    def is_chosen(name: str) -> bool:
        return any(part in name for part in sys.argv[1:] or [""])

    with tempfile.TemporaryDirectory() as folder:
        growth(is_chosen, Path(folder))
    if is_chosen("predict"):
        prediction()
    if is_chosen("import"):
        importing()


if __name__ == "__main__":
    main()
