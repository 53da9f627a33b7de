import functools
import itertools
import multiprocessing
import os
import threading
import time
import traceback
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)

import dask
import pytest
from distributed import Client, Future, KilledWorker, LocalCluster
from functions import BOUNDS, Counted, assert_same, records, ridge

import ridgefn as rf


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(
            n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client")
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

    with ThreadPoolExecutor(1) as pool, pytest.raises(OSError, match=r"^$"):
        rf.algorithm_1(slow, BOUNDS, 1, 500, executor=pool)
    assert f.calls < 250


def test_a_broken_pool_is_not_a_failed_run(tmp_path):
    journal = tmp_path / "runs.jsonl"
    with processes() as pool, pytest.raises(BrokenExecutor):
        rf.learn(crashing, BOUNDS, executor=pool, catch=Exception, journal=journal)
    assert records(journal) == []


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
