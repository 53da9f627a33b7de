"""Times our decoders beside their peers, on the same data and one thread."""

import argparse
import json
import logging
import re
import subprocess
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import threadpoolctl  # type: ignore[import-untyped]

from pipeline import algorithm_2
from problems import RANK, Array, Case, Problem, cases, draw
from solvers import Peer, peers_for

# A peer is a rival if its median error is below this, or within twice ours.
ACCURATE = 1e-3


@dataclass(frozen=True)
class Result:
    name: str
    seconds: float
    """Processor time for each column."""
    errors: Array
    """The relative error of each column that was solved."""

    def __str__(self) -> str:
        return f"{self.name} {1000 * self.seconds:.3g} ({np.median(self.errors):.0e})".strip()

    def rivals(self, ours: "Result") -> bool:
        on_same_columns = np.median(ours.errors[: len(self.errors)])
        return bool(np.median(self.errors) <= max(ACCURATE, 2 * on_same_columns))


@dataclass(frozen=True)
class Bench:
    driver: str
    folder: Path
    seconds: float

    def run_ours(self, case: Case, **more: object) -> Any:
        job = {
            "folder": str(self.folder),
            "method": case.method,
            "precision": case.precision,
            "rows": case.size.rows,
            "sparsity": case.size.sparsity,
            "tolerance": 0,
            "from_array": case.from_array,
            "seconds": self.seconds,
        }
        return json.loads(subprocess.check_output([self.driver, json.dumps(job | more)]))

    def time_peer(self, peer: Peer, problem: Problem) -> Result:
        """The best of repeated passes. A peer too slow for a whole pass gets the first columns."""
        deadline, count = time.process_time() + self.seconds, problem.y.shape[1]
        batch, best = peer.batch or count, np.inf
        while True:
            start, parts = time.process_time(), []
            for first in range(0, count, batch):
                parts.append(peer.solve(problem, problem.y[:, first : first + batch]))
                if time.process_time() > start + 4 * self.seconds:
                    break
            solved = sum(part.shape[1] for part in parts)
            best = min(best, (time.process_time() - start) / solved)
            if time.process_time() > deadline:
                return Result(peer.name, best, problem.errors(np.hstack(parts)))

    def decoders(self, case: Case) -> str:
        problem, count = draw(case), case.size.columns
        problem.phi.T.astype(np.float64, copy=False).tofile(self.folder / "phi")
        problem.y.T.astype(np.float64, copy=False).tofile(self.folder / "y")

        def time_ours(kernel: str | None) -> float:
            seconds = self.run_ours(case, kernel=kernel, tolerance=problem.tolerance)
            return float(seconds or np.nan) / count

        avx2, before = time_ours("avx2"), time_ours(None)
        results = [self.time_peer(peer, problem) for peer in peers_for(case)]
        seconds = min(before, time_ours(None))
        x = np.fromfile(self.folder / "x").reshape(count, -1).T
        return row(case, Result("", seconds, problem.errors(x)), results, avx2)

    def pipelines(self, case: Case) -> str:
        rows, dim, sparsity, points = case.size
        seconds, error = self.run_ours(case, pipeline=(RANK, dim, points))
        directions = np.fromfile(self.folder / "x").reshape(RANK, dim)

        def time_numpy(peer: Peer) -> Result:
            times: list[float] = []
            while sum(times) <= self.seconds:
                start = time.process_time()
                found = algorithm_2(directions, sparsity, points, rows, peer)
                times.append(time.process_time() - start)
            sine = np.linalg.norm(found - found @ directions.T @ directions, 2)
            return Result(peer.name, min(times) / points, np.array([sine]))

        results = [time_numpy(peer) for peer in peers_for(case)]
        return row(case, Result("", seconds / points, np.array([error])), results, np.nan)


def row(case: Case, ours: Result, results: list[Result], avx2: float) -> str:
    best: dict[str, Result] = {}
    for result in sorted(results, key=lambda result: (not result.rivals(ours), result.seconds)):
        best.setdefault(result.name, result)
    fastest, *others = best.values()
    ratio = fastest.seconds / ours.seconds
    goal = f"{case.goal:g}" if ratio >= case.goal else f"{case.goal:g}, missed"
    forced = "" if np.isnan(avx2) else f"{fastest.seconds / avx2:.1f}"
    cells = [case, ours, fastest, f"**{ratio:.1f}**", goal, forced, ", ".join(map(str, others))]
    return f"| {' | '.join(map(str, cells))} |"


def build_driver() -> str:
    command = [
        "cargo",
        "bench",
        "--bench=peers",
        "--no-run",
        "--message-format=json-render-diagnostics",
    ]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return next(str(path) for line in lines if (path := json.loads(line).get("executable")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression that selects rows"
    )
    parser.add_argument(
        "--seconds", type=float, default=0.5, help="how long to repeat each measurement"
    )
    arguments = parser.parse_args()
    # Peers warn when they stop at rounding level; their errors are in the table.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    driver = build_driver()
    libraries = threadpoolctl.threadpool_info()
    print("BLAS kernels:", *{info["architecture"] for info in libraries if "architecture" in info})
    print("Milliseconds a column (median relative error).\n")
    print(
        "| case | method | (m, d, s, n) | ours | fastest peer | ratio | goal | AVX2 | other peers |"
    )
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(driver, Path(folder), arguments.seconds)
        for case in cases():
            if re.search(arguments.pattern, str(case)):
                compare = bench.pipelines if case.end_to_end else bench.decoders
                print(compare(case), flush=True)


if __name__ == "__main__":
    main()
