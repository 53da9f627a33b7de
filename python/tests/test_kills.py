"""A process that is killed at a random moment loses no run that had come back."""

import contextlib
import os
import signal
import time

import numpy as np
import pytest
from functions import BOUNDS, Counted, assert_same, ridge, start

import ridgefn as rf

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")

EXECUTORS = {
    "none": "None",
    "threads": "ThreadPoolExecutor(3)",
    "forked": "ProcessPoolExecutor(2, multiprocessing.get_context('fork'))",
    "dask": "Client(LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL))",
    "jobqueue": "jobqueue()",
}

RUN = """
import multiprocessing, time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
LOCAL = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0")
if {needs_dask}:
    from distributed import Client, LocalCluster
def jobqueue():
    from dask_jobqueue.local import LocalCluster
    cluster = LocalCluster(cores=1, memory="1GB", nanny=False, scheduler_options=LOCAL)
    cluster.scale(jobs=2)
    return Client(cluster)
def f(x):
    time.sleep(0.005)
    return ridge(x)
def announce(progress):
    print(progress.queries)
rf.learn(f, BOUNDS, journal={journal!r}, executor={executor}, progress=announce)
"""

STEPS = """
session = rf.Session(BOUNDS, budget=90, rounds=3, journal={journal!r})
while len((asked := session.ask())[0]):
    for number, x in zip(*asked):
        session.tell(number, ridge(x))
        print(number)
"""


@contextlib.contextmanager
def killed(program, lines, rng, log):
    """Gives the numbers that `program` printed, and leaves its workers running meanwhile."""
    with (
        log.open("w") as errors,
        start(program, stderr=errors, start_new_session=True) as process,
    ):
        try:
            printed = [process.stdout.readline() for _ in range(lines)]
            time.sleep(rng.uniform(0, 0.01))
            process.kill()
            process.wait()
            assert printed[-1], log.read_text()
            # Workers may hold the pipe open.
            os.set_blocking(process.stdout.fileno(), False)
            printed += iter(process.stdout.readline, "")
            yield [int(line) for line in printed if line.endswith("\n")]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("name", EXECUTORS)
def test_a_killed_run_resumes_while_its_workers_live_on(fit, name, tmp_path):
    journal, rng = tmp_path / "runs.jsonl", np.random.default_rng(list(EXECUTORS).index(name))
    needs_dask = name in ("dask", "jobqueue")
    program = RUN.format(journal=str(journal), executor=EXECUTORS[name], needs_dask=needs_dask)
    moments = sorted(rng.choice(range(1, fit.queries - 5), 2 if needs_dask else 5, replace=False))
    with contextlib.ExitStack() as orphans:
        for moment in moments:
            announced = orphans.enter_context(killed(program, moment, rng, tmp_path / "log"))
            X, y = rf.load_runs(journal)
            assert len(y) >= announced[-1]
            np.testing.assert_array_equal(y, ridge(X))
        rest = Counted()
        assert_same(rf.learn(rest, BOUNDS, journal=journal), fit)
    assert rest.calls == fit.queries - len(y) + 1


def test_a_session_that_is_killed_between_or_within_its_steps(tmp_path):
    journal, rng = tmp_path / "runs.jsonl", np.random.default_rng(0)
    session, told = rf.Session(BOUNDS, budget=90, rounds=3, journal=journal), []
    while len(waiting := session.ask()[0]):
        lines = rng.integers(1, len(waiting), endpoint=True)
        with killed(STEPS.format(journal=str(journal)), lines, rng, tmp_path / "log") as numbers:
            told += numbers
        assert not set(told) & set(session.ask()[0])
    assert len(told) == len(set(told))
    assert_same(session.fit(), rf.learn(ridge, BOUNDS, budget=90, rounds=3))
