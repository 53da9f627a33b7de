"""The result of a run."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from . import _native
from ._arguments import Array, whole
from ._model import Model
from ._tasks import interruptibly


class Failure(NamedTuple):
    """A run of f that gave no number."""

    query: int
    """Its place among all calls, counted from 1."""
    reason: str
    point: Array | None
    """Where it was; kept for the first 100 failures."""


class Interval(NamedTuple):
    """A number, and a range that holds the truth about 95 times in 100."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True, repr=False)
class Bootstrap:
    """The result of `Fit.bootstrap`. Its `repr` is a table."""

    eigenvalues: list[Interval]
    distances: list[Interval]
    """Entry j is the sine between the true and the estimated span of the first j + 1 directions."""
    _table: str

    def __repr__(self) -> str:
        return self._table


class Fit(Model):
    """A `Model`, with what it cost and how far it can be trusted. Its `repr` is a short report."""

    def __init__(self, native: _native.Fit) -> None:
        super().__init__(native.model)
        self._fit = native

    def __reduce__(self) -> tuple[Any, ...]:
        return Fit, (self._fit,)

    def __repr__(self) -> str:
        return str(self._fit)

    @property
    def verdict(self) -> str:
        """The conclusion of the check. Only "good" is a pass.

        The others are "unconfirmed", "partial", "noisy", "rough", "no ridge", "not a sum",
        "no variation" and "failed".
        """
        return self._fit.verdict

    @property
    def advice(self) -> str:
        """What the verdict means, and what to do next."""
        return self._fit.advice

    @property
    def unexplained(self) -> float | None:
        """The share of the variation of f that is unexplained on held-out points, if measured."""
        return self._fit.unexplained

    @property
    def noise(self) -> float | None:
        """The standard deviation of the noise in f, if measured."""
        return self._fit.noise

    @property
    def seed(self) -> int:
        """The seed that reproduces the fit."""
        return self._fit.seed

    @property
    def queries(self) -> int:
        """The calls of f, with failed runs and those read back from a journal."""
        return self._fit.queries

    @property
    def queries_by_phase(self) -> dict[str, int]:
        """Those calls under "calibration", "sampling", "profile" and "check"."""
        return dict(self._fit.queries_by_phase)

    @property
    def batches(self) -> int:
        """The rounds that the calls came in. With enough workers, each takes one call's time."""
        return self._fit.batches

    @property
    def failures(self) -> list[Failure]:
        """The runs of f that failed."""
        return [Failure(*fields) for fields in self._fit.failures]

    def bootstrap(self, replicates: int = 200) -> Bootstrap:
        """Intervals for the eigenvalues and for the error of each leading span, with no calls."""
        count = whole("replicates", replicates)
        *intervals, table = interruptibly(lambda: self._fit.bootstrap(count))
        eigenvalues, distances = ([Interval(*ends) for ends in part] for part in intervals)
        return Bootstrap(eigenvalues, distances, table)
