"""What Python costs: for each call of f, and for `decode` beside Rust on the same arrays."""

import json
import os
import subprocess
import tempfile
from functools import partial
from operator import itemgetter
from pathlib import Path

import numpy as np
from timing import best_time

import ridgefn as rf

SECONDS, ROUNDS = 0.3, 5
# Rows, columns, non-zero entries and right-hand sides.
SIZES = [(50, 500, 5, 1), (100, 1000, 10, 10), (200, 5000, 20, 1), (200, 5000, 20, 50)]


def calls() -> None:
    """An upper bound: all of a run with next to no decoding, less f."""
    f, count = itemgetter(0), 100 * 101
    point = np.zeros(100)
    alone = best_time(lambda: sum(map(f, [point] * count)), SECONDS)
    run = partial(rf.active_coordinates, f, [(-1, 1)] * 100, 1, 100, 100, check_points=0)
    seconds = min(best_time(partial(run, progress=False), SECONDS) for _ in range(ROUNDS))
    print(f"a call at d = 100: {1e6 * (seconds - alone) / count:.2f} microseconds beyond f\n")


def decoding(folder: Path) -> None:
    command = ["cargo", "bench", "--bench", "peers", "--no-run", "--message-format=json"]
    built = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    *_, driver = filter(None, (json.loads(line).get("executable") for line in built.splitlines()))
    print("| method | m x d | n | Rust, ms | Python, ms | ratio |\n|---|---|---|---|---|---|")
    for rows, columns, sparsity, count in SIZES:
        rng = np.random.default_rng(0)
        phi = np.asfortranarray(rng.standard_normal((rows, columns)))
        supports = [rng.choice(columns, sparsity, replace=False) for _ in range(count)]
        y = np.array([phi[:, support] @ rng.standard_normal(sparsity) for support in supports]).T
        phi.T.tofile(folder / "phi")
        y.T.tofile(folder / "y")
        job = {"folder": str(folder), "precision": "float64", "rows": rows, "sparsity": sparsity}
        job |= {"tolerance": 0, "from_array": True, "seconds": SECONDS}
        for method, decoder in [
            ("OMP", rf.Omp(tolerance=0)),
            ("basis pursuit", rf.BasisPursuit(tolerance=0)),
        ]:
            rust = python = np.inf
            for _ in range(ROUNDS):
                reply = subprocess.check_output([driver, json.dumps(job | {"method": method})])
                rust = min(rust, float(reply))
                python = min(python, best_time(partial(rf.decode, phi, y, decoder), SECONDS))
            times = f"{1e3 * rust:.3f} | {1e3 * python:.3f} | {python / rust:.2f}"
            print(f"| {method} | {rows} x {columns} | {count} | {times} |", flush=True)


if __name__ == "__main__":
    # The Rust side uses one thread.
    os.environ["RAYON_NUM_THREADS"] = "1"
    calls()
    with tempfile.TemporaryDirectory() as folder:
        decoding(Path(folder))
