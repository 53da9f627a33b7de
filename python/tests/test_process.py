"""Signals, terminals, threads and forks."""

import os
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from functions import BOUNDS, Counted, assert_same, records, ridge, start

import ridgefn as rf

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, terminals or fork")
# Only a hang takes this long.
PATIENCE = 120


def interrupt(program):
    """Sends Ctrl-C once `program` has printed a line."""
    # A shell's background jobs inherit an ignored SIGINT.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with start(listen + program) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            return process.communicate(timeout=PATIENCE)[1]
        finally:
            process.kill()


@posix
@pytest.mark.parametrize("executor", ["None", "ThreadPoolExecutor(1)"])
def test_ctrl_c_leaves_a_journal_that_resumes(fit, tmp_path, executor):
    journal = tmp_path / "runs.jsonl"
    errors = interrupt(f"""
import itertools, threading
from concurrent.futures import ThreadPoolExecutor
calls, release = itertools.count(), threading.Event()
def f(x):
    if next(calls) == 30:
        print("stuck")
        release.wait()
    return ridge(x)
try:
    rf.learn(f, BOUNDS, journal={str(journal)!r}, executor={executor}, catch=Exception)
finally:
    release.set()
""")
    assert errors.strip().endswith("KeyboardInterrupt")
    assert len(records(journal)) == 30
    rest = Counted()
    assert_same(rf.learn(rest, BOUNDS, journal=journal), fit)
    assert rest.calls == fit.queries - 30 + 1


@posix
def test_ctrl_c_ends_a_decode_that_would_take_an_hour():
    errors = interrupt("""
import threading
rng = np.random.default_rng(0)
phi, y = rng.standard_normal((200, 3000)), rng.standard_normal((200, 2000))
threading.Timer(0.3, print).start()
rf.decode(phi, y, rf.LpBasisPursuit())
""")
    assert errors.strip().endswith("KeyboardInterrupt")


@pytest.mark.parametrize(
    "call",
    [
        "rf.learn(lambda x: linger(), BOUNDS)",
        "rf.learn(lambda x: linger(), BOUNDS, vectorized=True, catch=OSError)",
        "rf.learn(ridge, BOUNDS, progress=lambda _: linger())",
        "rf.decode(POINTS, POINTS, lambda phi, y: linger())",
        "rf.learn(ridge, BOUNDS, profile=False).predict(POINTS, lambda x: linger())",
        "rf.learn(lambda x: begun.set() or x @ x, [(0, 1)] * 1000)",
    ],
)
def test_the_interpreter_exits_cleanly_during_work_on_a_daemon_thread(call):
    with start(f"""
        import sys, threading, time
        begun = threading.Event()
        def linger():
            begun.set()
            while True:
                time.sleep(0.001)
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        sys.modules["slow_exit"] = SlowExit()
        threading.Thread(target=lambda: {call}, daemon=True).start()
        begun.wait()
    """) as process:
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == ("", 0)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_run_on_another_thread_calls_f_there(fit, vectorized):
    threads = set()

    def f(x):
        threads.add(threading.get_ident())
        return ridge(x)

    with ThreadPoolExecutor(1) as pool:
        assert_same(pool.submit(rf.learn, f, BOUNDS, vectorized=vectorized).result(), fit)
        assert threads == {pool.submit(threading.get_ident).result()}
        failing = Counted(3, OSError("mine"))
        run = pool.submit(rf.learn, failing, BOUNDS, vectorized=vectorized)
        assert run.exception() is failing.exception


def test_other_threads_run_while_rust_computes(fit):
    points, go, ran = np.zeros((100_000, len(BOUNDS))), threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # The other thread now runs only if the GIL is given up.
    sys.setswitchinterval(PATIENCE)
    try:
        thread.start()
        go.set()
        assert any(fit._model.predict(points) is not None and ran for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@posix
def test_a_forked_child_can_decode_after_its_parent():
    with start(f"""
        import multiprocessing
        def total():
            return rf.decode(POINTS.T, POINTS.T).x.sum()
        expected = total()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(total).get({PATIENCE}) == expected)
    """) as process:
        assert process.communicate()[0] == "True\n"


@posix
def test_a_bar_shows_on_a_terminal():
    import termios

    reader, terminal = os.openpty()
    if hasattr(termios, "tcsetwinsize"):
        termios.tcsetwinsize(terminal, (24, 100))
    with start("rf.learn(ridge, BOUNDS, budget=40)", stderr=terminal) as process:
        assert process.wait(PATIENCE) == 0
    os.set_blocking(reader, False)
    assert re.search(rb"\d\d/40 .* calls/s", os.read(reader, 1 << 16))
    os.close(reader)
    os.close(terminal)


def test_elsewhere_it_shows_only_on_request(capfd):
    rf.learn(ridge, BOUNDS)
    assert capfd.readouterr() == ("", "")
    fit = rf.learn(ridge, BOUNDS, progress=True)
    assert f"{fit.queries} calls" in capfd.readouterr().err
