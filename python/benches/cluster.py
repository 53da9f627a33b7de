"""The time of `learn` on one and on eight workers, for an f that sleeps 50 ms."""

import contextlib
import time
import timeit
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from distributed import Client, LocalCluster

import ridgefn as rf

DIM, WORKERS, SLEEP_SECONDS = 1000, 8, 0.05


def f(x: Any) -> Any:
    time.sleep(SLEEP_SECONDS)
    return np.tanh(x[:5].sum() / 2) + (x[500:505].sum() / 4) ** 2


@contextlib.contextmanager
def dask(workers: int) -> Iterator[Any]:
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        # A worker's first task pays for its imports.
        client.run(f, np.zeros(DIM))
        yield client


def best_time(executor: Any, repeats: int) -> float:
    run = partial(rf.learn, f, [(-1, 1)] * DIM, executor=executor, progress=False)
    return min(timeit.repeat(run, number=1, repeat=repeats))


def main() -> None:
    fit = rf.learn(f, [(-1, 1)] * DIM, executor=ThreadPoolExecutor(WORKERS), progress=False)
    print(f"{fit.queries} calls in {fit.batches} rounds\n")
    print(f"| executor | 1 worker, s | {WORKERS} workers, s | speed-up |\n|---|---|---|---|")
    pools: list[Any] = [ThreadPoolExecutor, ProcessPoolExecutor, dask]
    for pool in pools:
        with pool(1) as executor:
            one = best_time(executor, 1)
        with pool(WORKERS) as executor:
            many = best_time(executor, 3)
        print(f"| {pool.__name__} | {one:.1f} | {many:.2f} | {one / many:.1f} |", flush=True)


if __name__ == "__main__":
    main()
