"""The time of `learn` on one and on eight Dask workers, for an f that sleeps 50 ms."""

import time
from typing import Any

import numpy as np
from distributed import Client, LocalCluster

import ridgefn as rf

DIM, WORKERS, SLEEP_SECONDS = 1000, 8, 0.05


def f(x: Any) -> Any:
    time.sleep(SLEEP_SECONDS)
    return np.tanh(x[:5].sum() / 2) + (x[500:505].sum() / 4) ** 2


def main() -> None:
    print("| workers | min_batch | calls | rounds | verdict | seconds | speed-up |")
    print("|---|---|---|---|---|---|---|")
    serial = None
    for workers, min_batch in [(1, 1), (WORKERS, 1), (WORKERS, WORKERS)]:
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
            # A worker's first task pays for its imports.
            client.run(f, np.zeros(DIM))
            start = time.perf_counter()
            fit = rf.learn(f, [(-1, 1)] * DIM, executor=client, min_batch=min_batch, progress=False)
            seconds = time.perf_counter() - start
        serial = serial or seconds
        cost = f"{fit.queries} | {fit.batches} | {fit.verdict} | {seconds:.1f}"
        print(f"| {workers} | {min_batch} | {cost} | {serial / seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
