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

import numpy as np
import threadpoolctl
from problems import Array, Case, Problem, cases, draw
from solvers import GRAM_LIMIT, PEERS, Peer

# A peer is a rival if its median error is below this, or within twice ours.
ACCURATE = 1e-3


@dataclass(frozen=True)
class Result:
    name: str
    seconds: float
    """Processor time for each column."""
    error: float
    """The median relative error of the columns."""

    def __str__(self) -> str:
        return f"{self.name} {1000 * self.seconds:.3g} ({self.error:.0e})".strip()


def median_error(x: Array, problem: Problem) -> float:
    truth = problem.x[:, : x.shape[1]]
    return float(np.median(np.linalg.norm(x - truth, axis=0) / np.linalg.norm(truth, axis=0)))


def time_peer(peer: Peer, problem: Problem, seconds: float) -> Result:
    """The best of repeated passes. A peer too slow for one pass is timed on the first columns."""
    deadline, count = time.process_time() + seconds, problem.y.shape[1]
    batch, best = peer.batch or count, np.inf
    while True:
        start, parts = time.process_time(), []
        for first in range(0, count, batch):
            parts.append(peer.solve(problem, problem.y[:, first : first + batch]))
            if time.process_time() > start + 4 * seconds:
                break
        best = min(best, (time.process_time() - start) / sum(part.shape[1] for part in parts))
        if time.process_time() > deadline:
            return Result(peer.name, best, median_error(np.hstack(parts), problem))


def build_driver() -> str:
    command = ["cargo", "bench", "--bench=peers", "--no-run", "--message-format=json-render-diagnostics"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return next(str(path) for line in lines if (path := json.loads(line).get("executable")))


def run_driver(driver: str, job: dict[str, object]) -> float | None:
    seconds: float | None = json.loads(subprocess.check_output([driver, json.dumps(job)]))
    return seconds


def compare(case: Case, driver: str, folder: Path, seconds: float) -> str:
    problem = draw(case)
    problem.phi.T.astype(np.float64, copy=False).tofile(folder / "phi")
    problem.y.T.astype(np.float64, copy=False).tofile(folder / "y")
    job: dict[str, object] = {
        "folder": str(folder),
        "method": case.method,
        "precision": case.precision,
        "rows": case.size.rows,
        "sparsity": problem.sparsity,
        "tolerance": problem.tolerance,
        "from_array": case.from_array,
        "seconds": seconds,
    }

    def time_ours(kernel: str | None) -> float:
        return (run_driver(driver, job | {"kernel": kernel}) or np.nan) / case.size.columns

    avx2, first = time_ours("avx2"), time_ours(None)
    peers = [peer for peer in PEERS[case.method] if not peer.needs_gram or case.size.dim <= GRAM_LIMIT]
    results = [time_peer(peer, problem, seconds) for peer in peers]
    x = np.fromfile(folder / "x").reshape(case.size.columns, -1).T
    ours = Result("", min(first, time_ours(None)), median_error(x, problem))

    def is_rival(result: Result) -> bool:
        return result.error <= max(ACCURATE, 2 * ours.error)

    results.sort(key=lambda result: (not is_rival(result), result.seconds))
    best: dict[str, Result] = {}
    for result in results:
        best.setdefault(result.name, result)
    fastest, *others = best.values()
    ratio = fastest.seconds / ours.seconds
    verdict = "" if ratio >= case.goal else ", missed"
    return (
        f"| {case} | {ours} | {fastest} | **{ratio:.1f}** | {case.goal:g}{verdict} "
        f"| {fastest.seconds / avx2:.1f} | {', '.join(map(str, others))} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that selects rows")
    parser.add_argument("--seconds", type=float, default=0.5, help="how long to repeat each measurement")
    arguments = parser.parse_args()
    # Peers warn when they stop at rounding level; their errors are in the table.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    driver = build_driver()
    libraries = threadpoolctl.threadpool_info()
    print("BLAS kernels:", *{info["architecture"] for info in libraries if "architecture" in info})
    print("Milliseconds a column (median relative error).\n")
    print("| case | method | (m, d, s, n) | ours | fastest peer | ratio | goal | AVX2 | other peers |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases():
            if re.search(arguments.pattern, str(case)):
                print(compare(case, driver, Path(folder), arguments.seconds), flush=True)


if __name__ == "__main__":
    main()
