"""Functions with known answers, and what the tests share."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

DIM = 40
BOUNDS = [(-1, 1)] * DIM
DIRECTION = np.zeros(DIM)
DIRECTION[[3, 17]] = 0.6, 0.8
POINTS = np.random.default_rng(1).uniform(-0.8, 0.8, (50, DIM))


def ridge(x):
    """Of a point or of rows, with the same bits either way."""
    t = 0.6 * x[..., 3] + 0.8 * x[..., 17]
    return t + 0.3 * t * t * t


class Counted:
    """`ridge`, until it raises `exception` at call number `fatal`."""

    def __init__(self, fatal=None, exception=None):
        self.calls, self.fatal, self.exception = 0, fatal, exception

    def __call__(self, x):
        self.calls += 1
        if self.calls == self.fatal:
            raise self.exception
        return ridge(x)


def assert_same(fit, other):
    assert repr(fit) == repr(other)
    np.testing.assert_array_equal(fit.directions, other.directions)
    np.testing.assert_array_equal(fit.predict(POINTS), other.predict(POINTS))


def records(journal):
    return [json.loads(line) for line in journal.read_text().splitlines()[1:]]


def start(program, **streams):
    """Runs `program` in a new interpreter that can import this file."""
    header = "import numpy as np, ridgefn as rf\nfrom functions import *\n"
    command = [sys.executable, "-uc", header + textwrap.dedent(program)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen(command, cwd=Path(__file__).parent, text=True, **streams)
