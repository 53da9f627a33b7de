"""Ask and tell, for an f that runs elsewhere and answers later."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import Array, array, matrix, vector, whole
from ._bounds import Bounds, LogScales, domain_of
from ._fit import Fit
from ._labels import in_order, with_rows_of
from ._learn import GivenRuns, settings_of
from ._threads import interruptibly


class Session:
    """`learn` without f: it hands out points, and takes their values whenever they come.

    All its state is in the journal, so each step may be a new process with the same arguments.
    Without a journal it lasts as long as this object. `learn` describes the arguments.
    """

    def __init__(
        self,
        bounds: Bounds,
        budget: int | None = None,
        *,
        rounds: int | None = None,
        journal: str | os.PathLike[str] | None = None,
        tolerance: float = 1e-3,
        seed: int = 0,
        profile: bool = True,
        names: Iterable[str] | None = None,
        log_scales: LogScales = False,
        min_batch: int = 1,
        check_points: int | None = None,
        rank: int | None = None,
        runs: GivenRuns | None = None,
    ) -> None:
        self._domain = domain_of(bounds, names, log_scales)
        if journal is None:
            self._folder = tempfile.TemporaryDirectory(prefix="ridgefn-")
            journal = os.path.join(self._folder.name, "runs.jsonl")
        settings = settings_of(
            self._domain,
            budget=budget,
            rounds=rounds,
            # Jobs often change the working directory between steps.
            journal=os.path.abspath(journal),
            tolerance=tolerance,
            seed=seed,
            profile=profile,
            min_batch=min_batch,
            check_points=check_points,
            rank=rank,
            runs=runs,
        )
        self._session = interruptibly(lambda: _native.Session(self._domain, settings))

    @property
    def names(self) -> list[str]:
        """The input in each column of the points."""
        return self._domain.names

    def ask(self) -> tuple[NDArray[np.int64], Array]:
        """The ids and the points, one a row, that are still awaited, or else the next round.

        Both are empty once the run is over.
        """
        ids, points = interruptibly(self._session.ask)
        return np.array(ids, dtype=np.int64), points

    def tell(self, ids: ArrayLike, y: ArrayLike, X: ArrayLike | None = None) -> None:
        """Records f at the points with these ids: any of them, in any order, or a single one.

        A result that is told again is ignored. An unknown id, or another result for the same id,
        raises `ValueError`, and then none of these is recorded.

        Args:
            ids: As `ask` gave them.
            y: One value for each id, with NaN for a failed run.
            X: The points as they were really run, if they were rounded or changed.
        """
        numbers = [whole("an id", number) for number in np.ravel(ids).tolist()]
        y = with_rows_of("ids", ids, "y", y)
        values, points = vector("y", np.atleast_1d(array("y", y))), None
        if X is not None:
            X = in_order("X", with_rows_of("ids", ids, "X", X), self.names)
            points = matrix("X", np.atleast_2d(X))
        interruptibly(lambda: self._session.tell(numbers, values, points))

    def fit(self) -> Fit:
        """The fit to the results so far. It changes nothing."""
        return Fit(interruptibly(self._session.fit))
