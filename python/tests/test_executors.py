import contextlib
import functools
import itertools
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
import uuid
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from unittest import mock

import cloudpickle
import dask
import numpy as np
import pytest
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.client import ClosedClientError
from functions import BOUNDS, Counted, assert_same, records, ridge

import ridgefn as rf


@contextlib.contextmanager
def local_cluster(workers, deaths):
    """Dask gives up on a task after one more than so many `deaths` of workers."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": deaths}),
        LocalCluster(
            n_workers=workers, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with local_cluster(workers=2, deaths=1) as client:
        yield client


@pytest.fixture(scope="module", params=["threads", "processes", "dask", "dask executor"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client")
    elif request.param == "dask executor":
        yield request.getfixturevalue("client").get_executor()
    else:
        with ThreadPoolExecutor(4) if request.param == "threads" else processes() as pool:
            yield pool


def processes():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


def fragile(x):
    if x[0] > 0.8:
        raise ArithmeticError("diverged")
    return ridge(x)


def crashing(x):
    os._exit(1)


def crashing_once(journal, marker, x):
    if len(journal.read_text().splitlines()) > 30:
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return ridge(x)
        os._exit(1)
    return ridge(x)


def test_the_fit_is_the_serial_one(fit, executor, tmp_path):
    journal = tmp_path / "runs.jsonl"
    assert_same(rf.learn(ridge, BOUNDS, executor=executor, journal=journal), fit)
    assert len(records(journal)) == fit.queries


def test_exceptions_cross_from_the_workers(executor):
    with pytest.raises(ArithmeticError, match="diverged") as raised:
        rf.learn(fragile, BOUNDS, executor=executor)
    assert "in fragile" in "".join(traceback.format_exception(raised.value))
    options = {"catch": ArithmeticError, "min_batch": 8}
    fit = rf.learn(fragile, BOUNDS, executor=executor, **options)
    assert fit.failures
    assert_same(fit, rf.learn(fragile, BOUNDS, **options))


def test_a_vectorized_f_gets_rows_on_an_executor_too(fit):
    with ThreadPoolExecutor(2) as pool:
        assert_same(rf.learn(lambda X: ridge(X[:, :]), BOUNDS, vectorized=True, executor=pool), fit)


def test_results_are_journalled_while_an_earlier_call_still_runs(tmp_path):
    journal, calls, release = tmp_path / "runs.jsonl", itertools.count(), threading.Event()

    def f(x):
        if next(calls) == 1:
            release.wait(60)
        return ridge(x)

    def observer(progress):
        if progress.queries == 9:
            raise KeyboardInterrupt

    with ThreadPoolExecutor(2) as pool:
        with pytest.raises(KeyboardInterrupt):
            rf.algorithm_1(f, BOUNDS, 1, 9, executor=pool, journal=journal, progress=observer)
        assert len(records(journal)) == 9
        release.set()


def failing_beside_a_slow_call(folder, x):
    """The first call to start outlasts the second, which raises."""
    try:
        (folder / "started").touch(exist_ok=False)
    except FileExistsError:
        (folder / "raised").touch()
        raise OSError("no licence") from None
    deadline = time.monotonic() + 60
    while not (folder / "raised").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    time.sleep(0.5)
    return 42.0


def test_a_call_that_is_running_when_another_raises_is_journalled(executor, tmp_path):
    journal, f = tmp_path / "runs.jsonl", functools.partial(failing_beside_a_slow_call, tmp_path)
    with pytest.raises(OSError, match="no licence"):
        rf.algorithm_1(f, BOUNDS, 8, 9, executor=executor, journal=journal)
    assert [record["value"] for record in records(journal)] == [42]


def test_an_exception_cancels_the_queue():
    f = Counted(3, OSError())

    def slow(x):
        time.sleep(0.05)
        return f(x)

    with ThreadPoolExecutor(1) as pool, pytest.raises(OSError, match="finished runs"):
        rf.algorithm_1(slow, BOUNDS, 1, 500, executor=pool)
    assert f.calls < 250


def test_a_broken_pool_is_not_a_failed_run(tmp_path):
    journal = tmp_path / "runs.jsonl"
    with processes() as pool, pytest.raises(BrokenExecutor):
        rf.learn(crashing, BOUNDS, executor=pool, catch=Exception, journal=journal)
    assert records(journal) == []


class Unloadable(float):
    """It pickles, and then fails to load."""

    def __reduce__(self):
        return int, ("not here",)

    def __call__(self, x):
        return 1.0


def returning_a_lock(x):
    return threading.Lock()


def returning_the_unloadable(x):
    return Unloadable()


@pytest.mark.parametrize("kind", ["processes", "dask", "dask executor"])
@pytest.mark.parametrize(
    "f",
    [
        functools.partial(max, threading.Lock()),
        Unloadable(),
        returning_a_lock,
        returning_the_unloadable,
    ],
    ids=["f does not pickle", "f does not load", "y does not pickle", "y does not load"],
)
def test_an_error_in_transit_is_not_a_failed_run(client, tmp_path, kind, f):
    journal, seen = tmp_path / "runs.jsonl", []
    errors = (TypeError, ValueError, pickle.PicklingError, BrokenExecutor)
    with processes() as pool:
        executor = {"processes": pool, "dask": client, "dask executor": client.get_executor()}[kind]
        with pytest.raises(errors, match=r"pickle|not here|terminated abruptly"):
            rf.learn(
                f, BOUNDS, executor=executor, catch=Exception, journal=journal, progress=seen.append
            )
    assert seen == []


class SolverError(Exception):
    """Pickle cannot rebuild it from its `args`."""

    def __init__(self, step, residual):
        super().__init__(f"residual {residual} at step {step}")


def diverging(x):
    raise SolverError(3, 1e9)


def test_a_caught_exception_need_not_pickle(executor):
    fit = rf.learn(diverging, BOUNDS, budget=1, executor=executor, catch=SolverError)
    assert fit.failures[0].reason == "SolverError: residual 1000000000.0 at step 3"


def leaving_a_mark(folder, x):
    (folder / f"{uuid.uuid4()}.run").touch()
    time.sleep(0.02)
    return x[0]


def test_every_call_that_starts_is_journalled_when_a_run_is_stopped(executor, tmp_path):
    def stop(progress):
        if progress.queries == 3:
            raise StopIteration

    journal, f = tmp_path / "runs.jsonl", functools.partial(leaving_a_mark, tmp_path)
    rf.algorithm_1(f, BOUNDS, 1, 500, executor=executor, journal=journal, progress=stop)
    assert 3 <= len(records(journal)) == len(list(tmp_path.glob("*.run"))) < 500


def test_dask_workers_need_no_ridgefn(client):
    def f(x):
        return x[0]

    sent = []

    def spying(task, *arguments, **options):
        sent.append(cloudpickle.dumps(task))
        return Client.map(client, task, *arguments, **options)

    with mock.patch.object(client, "map", spying):
        rf.learn(f, BOUNDS, budget=1, executor=client, catch=OSError)
    program = """
import pickle, sys
sys.modules["ridgefn"] = None
task = pickle.loads(sys.stdin.buffer.read())
task.__globals__["get_worker"] = object
print(pickle.loads(task([0.25])))
"""
    ran = subprocess.run(
        [sys.executable, "-c", program], input=sent[0], stdout=subprocess.PIPE, check=True
    )
    assert ran.stdout.strip() == b"0.25"


def test_the_options_of_a_dask_executor_are_kept(client, tmp_path):
    def f(x):
        (tmp_path / str(os.getpid())).touch()
        return x[0]

    address, pid = min(client.run(os.getpid).items())
    rf.algorithm_1(f, BOUNDS, 1, 9, executor=client.get_executor(workers=[address]))
    assert [path.name for path in tmp_path.iterdir()] == [str(pid)]


@pytest.mark.parametrize("queries", [1, 20])
def test_closing_a_dask_client_ends_the_run(client, tmp_path, queries):
    other, failures = Client(client.scheduler.address, set_as_default=False), []

    def close(progress):
        failures.append(progress.failures)
        if progress.queries == queries:
            other.close()

    f = functools.partial(leaving_a_mark, tmp_path)
    options = {"catch": Exception, "progress": close, "journal": tmp_path / "runs.jsonl"}
    with pytest.raises((CancelledError, ClosedClientError)):
        rf.algorithm_1(f, BOUNDS, 1, 200, executor=other, **options)
    assert set(failures) == {0}


def test_a_dask_worker_killed_mid_run(fit, client, tmp_path):
    journal, marker = tmp_path / "runs.jsonl", tmp_path / "killed"
    before = set(client.run(os.getpid).values())
    f = functools.partial(crashing_once, journal, marker)
    assert_same(rf.learn(f, BOUNDS, executor=client, journal=journal), fit)
    assert len(records(journal)) == fit.queries
    client.wait_for_workers(2, timeout=120)
    assert len(before - set(client.run(os.getpid).values())) == 1


def test_a_cancelled_dask_task_is_not_a_failed_run(client):
    def cancel_all(_):
        client.cancel([Future(key, client) for key in list(client.futures)])

    def slow(x):
        time.sleep(0.2)
        return x[0]

    with pytest.raises(CancelledError):
        rf.algorithm_1(slow, BOUNDS, 200, 1, executor=client, catch=Exception, progress=cancel_all)


def test_a_point_that_kills_every_worker_can_be_a_failed_run(client):
    fit = rf.learn(crashing, BOUNDS, budget=1, executor=client, catch=KilledWorker)
    assert fit.failures[0].reason.startswith("KilledWorker")


def test_the_neighbours_of_a_point_that_kills_workers_do_not_fail():
    points = []
    rf.learn(lambda x: points.append(x) or x[0], BOUNDS, budget=12)

    def f(x):
        if np.array_equal(x, points[1]):
            os._exit(1)
        return x[0]

    with local_cluster(workers=1, deaths=0) as client:
        fit = rf.learn(f, BOUNDS, budget=12, executor=client, catch=Exception)
    assert [failure.point.tolist() for failure in fit.failures] == [points[1].tolist()]
