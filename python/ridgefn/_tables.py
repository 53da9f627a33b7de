"""Fits from runs that already exist."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, matrix, optional_whole, real, vector, whole
from ._bounds import Bounds, LogScales, domain_and_labels, name_list
from ._fit import Fit
from ._labels import in_order, input_labels, names_in, with_rows_of
from ._threads import interruptibly


def from_gradients(
    G: ArrayLike,
    bounds: Bounds | None = None,
    *,
    rank: int | None = None,
    tolerance: float | None = None,
    seed: int = 0,
    names: Iterable[str] | None = None,
    log_scales: LogScales = False,
    points: ArrayLike | None = None,
) -> Fit:
    """The directions, with no profile, from gradients at random points, one a row of `G`.

    With `bounds` they are in its units, and without they are used as they are. Log scales need the
    `points` at which they were taken. By default the data decide the `rank`, and the verdict is
    for a tolerance of 1e-3; with a `tolerance`, the rank is one that meets it. `learn` describes
    the other options.
    """
    inputs = _Inputs("G", G, bounds, names, log_scales)
    gradients, options = inputs.rows("G", G), inputs.options(rank, tolerance, seed)
    places = None
    if points is not None:
        places = inputs.rows("points", with_rows_of("G", G, "points", points))
    return Fit(interruptibly(lambda: _native.from_gradients(gradients, places, options)))


def from_samples(
    X: ArrayLike,
    y: ArrayLike,
    rank: int | None = None,
    bounds: Bounds | None = None,
    *,
    tolerance: float = 1e-3,
    seed: int = 0,
    names: Iterable[str] | None = None,
    log_scales: LogScales = False,
    max_degree: int | None = None,
) -> Fit:
    """The model of `learn`, fitted to the values `y` of f at the rows of `X`.

    The verdict and the error are for the `bounds`, and `advice` names any runs that the table lacks
    for them. Without `bounds` they are for points like the rows, and each input's are its least and
    greatest value. `max_degree` asks for a polynomial of the directions instead, of at most that
    degree. `learn` describes the other options.
    """
    inputs = _Inputs("X", X, bounds, names, log_scales)
    points, options = inputs.rows("X", X), inputs.options(rank, tolerance, seed)
    values = vector("y", with_rows_of("X", X, "y", y))
    degree = optional_whole("max_degree", max_degree)
    return Fit(interruptibly(lambda: _native.from_samples(points, values, degree, options)))


class _Inputs:
    """The domain and names of a table's columns."""

    def __init__(
        self,
        name: str,
        table: ArrayLike,
        bounds: Bounds | None,
        names: Iterable[str] | None,
        log_scales: LogScales,
    ) -> None:
        labels = input_labels(name, table)
        given = None if names is None else name_list(names)
        self._is_renamed, self._domain, own_names = given is not None, None, None
        self._names = given if self._is_renamed else names_in(labels)
        if bounds is not None:
            self._domain, own_names = domain_and_labels(bounds, given, log_scales, names_in(labels))
            self._names = self._domain.names
        elif log_scales is not False:
            raise ValueError("log_scales needs bounds")
        # The labels by which a table may know the inputs, best first.
        self._aliases = [
            self._names,
            own_names,
            labels if self._is_renamed or not own_names else None,
        ]

    def rows(self, name: str, table: ArrayLike) -> Array:
        """With `names=`, a table that has none of the aliases is taken in its own order."""
        labels = set(input_labels(name, table) or ())
        order = next((alias for alias in self._aliases if alias and labels >= set(alias)), None)
        if order is None and not self._is_renamed:
            order = self._names
        return matrix(name, table if order is None else in_order(name, table, order))

    def options(self, rank: int | None, tolerance: float | None, seed: int) -> dict[str, object]:
        return {
            "domain": self._domain,
            "names": self._names if self._domain is None else None,
            "rank": optional_whole("rank", rank),
            "tolerance": None if tolerance is None else real("tolerance", tolerance),
            "seed": whole("seed", seed),
        }
