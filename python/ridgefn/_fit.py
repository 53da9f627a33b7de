"""The result of a run."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, whole
from ._model import Model
from ._runs import Runs
from ._threads import interruptibly

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Failure(NamedTuple):
    """A run of f that gave no number."""

    query: int
    """Its place among all calls, counted from 1."""
    reason: str
    point: Array | None
    """Where it was; kept for the first 100 failures."""


class Finding(NamedTuple):
    """A fact about a fit: how accurate it is, what structure f has, or why the run ended."""

    kind: str
    """Such as "accurate", "no reduction", "jump", "penalty" or "diminishing returns"."""
    text: str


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
    def unexplained_interval(self) -> tuple[float, float] | None:
        """A 95% interval for `unexplained`, from the model of `learn`."""
        return self._fit.unexplained_interval

    @property
    def forecast(self) -> float | None:
        """What `unexplained` would probably be after twice the calls, if `learn` stopped short."""
        return self._fit.forecast

    @property
    def findings(self) -> list[Finding]:
        """What the verdict rests on, what structure f has and why the run ended."""
        return [Finding(*fields) for fields in self._fit.findings]

    @cached_property
    def runs(self) -> Runs:
        """Every run of f, after any that were given. A fit from a table has none."""
        return Runs(self._fit.runs)

    @cached_property
    def weight_margins(self) -> Array | None:
        """Half the width of a 95% interval about each entry of `directions`, from `learn`."""
        return self._fit.weight_margins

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
    def replayed(self) -> int:
        """How many of them were read back from a journal."""
        return self._fit.replayed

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

    def plot(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Figure:
        """The spectrum, the largest weights with intervals, and f against the first coordinate.

        That panel shows the fit's own runs and the model's curve, or else the points `X` and the
        values `y` of f there. It needs `ridgefn[plot]`.
        """
        from ._plot import figure_of

        own = self._fit.summary_plot() if X is None and y is None else None
        return figure_of(self, X, y, self.weight_margins, own)
