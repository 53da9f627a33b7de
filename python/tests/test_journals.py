"""Runs that outlive the call of `learn`: in a journal, or on an exception."""

import dataclasses
import errno
import os
import pickle
import platform
import shutil
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from functions import BOUNDS, DIM, DIRECTION, Counted, assert_same, ridge, start

import ridgefn as rf

FIXTURES = Path(__file__).parents[2] / "tests" / "fixtures"


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "runs.jsonl"


def test_a_journal_is_a_table_that_needs_no_f(journal):
    bounds = {f"input {place}": (-1, 1) for place in range(DIM)}
    fit = rf.learn(ridge, bounds, 120, journal=journal, rounds=2)
    runs = rf.load_runs(journal)
    assert runs.names == list(bounds)
    np.testing.assert_array_equal(runs.x, fit.runs.x)
    np.testing.assert_array_equal(runs.y, ridge(runs.x))
    again = rf.from_samples(runs.x, runs.y, bounds=bounds)
    assert rf.subspace_distance(again.directions[:1], DIRECTION) < 0.01


def test_a_changed_f_is_refused_unless_that_is_turned_off(journal):
    fit = rf.learn(ridge, BOUNDS, journal=journal)
    written = journal.read_bytes()
    with pytest.raises(ValueError, match=r"f has changed: it gives 7\.0 .* journal has -?\d"):
        rf.learn(lambda x: 7.0, BOUNDS, journal=journal)
    assert journal.read_bytes() == written
    unchecked = rf.learn(lambda x: 1 / 0, BOUNDS, journal=journal, recheck=False)
    assert unchecked.replayed == fit.queries
    assert "a change in f would not show" in repr(unchecked)


def test_version_1_says_how_many_calls_have_no_points(journal):
    shutil.copyfile(FIXTURES / "journal.jsonl", journal)
    with pytest.raises(ValueError, match="version 1, whose 5 calls"):
        rf.load_runs(journal)
    fit = rf.learn(lambda x: x[0] * x[1] + 0.1, [(0, 2), (-4, 4)], 20, journal=journal)
    assert "5 of its calls could not be used" in repr(fit)
    with pytest.warns(UserWarning, match="4 calls"):
        assert len(rf.load_runs(journal).y) == 20


@pytest.mark.parametrize("workers", [0, 4])
def test_an_outage_ends_the_run_and_is_tried_again(fit, journal, workers):
    calls = []

    def down(x):
        calls.append(1)
        if len(calls) > 15:
            raise OSError("no licence")
        return ridge(x)

    with ThreadPoolExecutor(max(workers, 1)) as pool:
        executor = pool if workers else None
        first = rf.learn(down, BOUNDS, journal=journal, catch=OSError, executor=executor)
    assert first.verdict == "failed"
    assert first.findings[0].kind == "outage"
    assert "no licence" in repr(first)
    assert_same(rf.learn(ridge, BOUNDS, journal=journal), fit)


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="seccomp")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks(fit, journal, code):
    # The kernel answers this child's every flock (call 73) and fcntl (72) F_SETLK (6) with `code`.
    load, equals, answer = 0x20, 0x15, 0x06
    rules = [(load, 0, 0, 0), (equals, 3, 0, 73), (equals, 0, 3, 72), (load, 0, 0, 24)]
    rules += [(equals, 0, 1, 6), (answer, 0, 0, 0x50000 | code), (answer, 0, 0, 0x7FFF0000)]
    with start(f"""
        import ctypes, fcntl, struct
        rules = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *r) for r in {rules}))
        program, prctl = struct.pack("HP", 7, ctypes.addressof(rules)), ctypes.CDLL(None).prctl
        if prctl(38, 1, 0, 0, 0) == 0 and prctl(22, 2, program, 0, 0) == 0:
            try:
                fcntl.lockf(1, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                print(error.errno, rf.learn(ridge, BOUNDS, journal={str(journal)!r}).verdict)
        else:
            print("no filters")
    """) as process:
        printed, errors = process.communicate()
    if printed == "no filters\n":
        pytest.skip("this kernel takes no seccomp filter")
    assert printed == f"{code} good\n", errors
    assert len(rf.load_runs(journal).y) == fit.queries


def test_another_process_is_kept_out_even_after_the_file_was_read(journal):
    program = f"rf.learn(ridge, BOUNDS, journal={str(journal)!r})"
    refusals = []

    def f(x):
        if len(refusals) == 1:
            with start(program) as rival:
                refusals.append(rival.communicate()[1])
        return ridge(x)

    def observer(progress):
        if not refusals:
            refusals.append(len(rf.load_runs(journal).y))

    rf.learn(f, BOUNDS, 5, journal=journal, progress=observer)
    assert refusals[0] == 1
    assert "another run is writing" in refusals[1]


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_saving_to_a_pipe_writes_into_it(fit, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        text = pool.submit(pipe.read_text)
        fit.save(pipe)
        assert "ridgefn-model" in text.result()
    assert stat.S_ISFIFO(pipe.stat().st_mode)


@pytest.mark.parametrize("kind", [RuntimeError, KeyboardInterrupt])
def test_an_exception_carries_the_runs_and_says_how_to_go_on(fit, kind):
    with pytest.raises(kind) as raised:
        rf.learn(Counted(fit.queries - 1, kind()), BOUNDS)
    error = pickle.loads(pickle.dumps(raised.value))
    assert "runs=error.runs" in error.__notes__[-1]
    np.testing.assert_array_equal(error.runs.x, fit.runs.x[:-2])
    np.testing.assert_array_equal(error.runs.y, fit.runs.y[:-2])
    assert rf.learn(ridge, BOUNDS, runs=error.runs).verdict == "good"


def test_so_do_those_of_an_observer_and_of_a_fixed_design():
    def observer(progress):
        if progress.queries == 12:
            raise KeyError

    with pytest.raises(KeyError) as raised:
        rf.learn(ridge, BOUNDS, progress=observer)
    assert len(raised.value.runs.y) == 12
    with pytest.raises(rf.FunctionFailedError) as raised:
        rf.algorithm_1(Counted(9, OSError()), BOUNDS, 2, 20, catch=OSError)
    assert list(np.isnan(raised.value.runs.y)) == [False] * 8 + [True]


def test_calls_that_are_running_when_another_raises_are_carried_too():
    finished, f = [], Counted(30, OSError())

    def slow(x):
        value = f(x)
        time.sleep(0.01)
        finished.append(value)
        return value

    with ThreadPoolExecutor(4) as pool, pytest.raises(OSError, match="finished runs") as raised:
        rf.learn(slow, BOUNDS, 200, rounds=1, executor=pool)
    assert sorted(raised.value.runs.y) == sorted(finished)


def test_an_exception_keeps_its_own_member_called_runs():
    @dataclasses.dataclass
    class QuotaError(Exception):
        runs: int

    with pytest.raises(QuotaError) as raised:
        rf.learn(Counted(9, QuotaError(8)), BOUNDS)
    assert (raised.value.runs, len(raised.value.ridgefn_runs.y)) == (8, 8)
