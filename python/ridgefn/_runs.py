"""The record of calls: of a fit, of a run that an exception ended, or in a journal."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from . import _native
from ._arguments import Array


class Runs:
    """Every run of f, oldest first. It unpacks as `X, y`, and `learn` takes it as `runs=`."""

    def __init__(self, native: _native.Runs) -> None:
        self._runs = native

    @cached_property
    def x(self) -> Array:
        """The points, one a row, in the units of the bounds."""
        return self._runs.points()

    @cached_property
    def y(self) -> Array:
        """f at each point, and NaN where the run failed."""
        return self._runs.values

    @cached_property
    def names(self) -> list[str]:
        """The input in each column of `x`."""
        return self._runs.domain.names

    def __iter__(self) -> Iterator[Array]:
        return iter((self.x, self.y))

    def __repr__(self) -> str:
        return f"<ridgefn.Runs: {len(self.y)} in {self._runs.domain.inputs} inputs>"


def load_runs(path: str | os.PathLike[str]) -> Runs:
    """The finished runs in a journal, with no f. The file is only read, and may be in use."""
    runs = _native.Runs.load(os.fspath(path))
    if runs.unreadable:
        warnings.warn(
            f"{runs.unreadable} calls in {os.fspath(path)} are left out: it lacks their points, "
            "as a journal of version 1 does",
            stacklevel=2,
        )
    return Runs(runs)


@contextlib.contextmanager
def salvaging() -> Iterator[list[_native.Runs]]:
    """Gives any exception the runs that the native module has put in this list."""
    salvaged: list[_native.Runs] = []
    try:
        yield salvaged
    except BaseException as exception:
        if salvaged and len(salvaged[0].values):
            _attach(exception, Runs(salvaged[0]))
        raise


def _attach(exception: BaseException, runs: Runs) -> None:
    # `vars` gets past a frozen dataclass. The same exception may have ended a run before.
    members: dict[str, Any] = vars(exception)
    name = "runs" if isinstance(getattr(exception, "runs", runs), Runs) else "ridgefn_runs"
    note = (
        f"ridgefn: this exception has the {len(runs.y)} finished runs. To go on from them, catch "
        f"it as `error` (at a prompt it is `sys.last_value`) and pass `runs=error.{name}`. "
        "`journal=` keeps runs in a file."
    )
    others = [old for old in members.get("__notes__", []) if not str(old).startswith("ridgefn: ")]
    members.update({name: runs, "__notes__": [*others, note]})
