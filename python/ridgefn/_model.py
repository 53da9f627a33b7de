"""The learned function."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import Array, array, matrix
from ._evaluation import Direct
from ._frames import frame_of
from ._labels import in_order
from ._tasks import Function
from ._threads import calling_back

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Model:
    """Directions A with f(x) close to some g(Ax) and, usually, a predictor. It never holds f.

    Methods take one point a row, in the units of the bounds; a frame's columns are matched by
    name. A flat array is one point, and its result has one dimension fewer.
    """

    def __init__(self, native: _native.Model) -> None:
        self._model = native

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._model,)

    def __repr__(self) -> str:
        profile = "with" if self.has_profile else "without"
        inputs = self._model.domain.inputs
        return f"<ridgefn.Model of rank {self.rank} in {inputs} inputs, {profile} a profile>"

    @property
    def rank(self) -> int:
        """The dimension of the span of the directions."""
        return self._model.rank

    @cached_property
    def directions(self) -> Array:
        """k x d, with rows of unit length, on inputs scaled to [-1, 1]. For a sum, its ridges."""
        return self._model.directions

    @cached_property
    def directions_in_units(self) -> Array:
        """The `directions` as weights of the inputs themselves, or of ln x on a log scale."""
        return self._model.directions_in_units

    @property
    def quadratic_span(self) -> Array:
        """Rows that span two or more quadratic terms of a sum, whose ridges are not unique."""
        return self._model.quadratic_span

    @property
    def linear_part(self) -> Array | None:
        """The direction of all linear terms of a sum, less what the other terms can absorb."""
        return self._model.linear_part

    @cached_property
    def eigenvalues(self) -> Array:
        """The mean squared slope along each principal direction, descending; may pass the rank."""
        return self._model.eigenvalues

    @cached_property
    def activity(self) -> Array:
        """How much each input matters: its mean squared derivative within the directions."""
        return self._model.activity

    @cached_property
    def names(self) -> list[str]:
        """The name of each input: x0, x1 and so on, unless names were given."""
        return self._model.domain.names

    @cached_property
    def _column_names(self) -> list[str]:
        """Kept apart from `names`, which a caller may sort."""
        return self._model.domain.names

    @property
    def ranked_inputs(self) -> list[tuple[str, float]]:
        """The name and activity of each input that matters at all, most active first."""
        return self._model.ranked_inputs

    @property
    def has_profile(self) -> bool:
        """Whether it predicts without f."""
        return self._model.has_profile

    @overload
    def predict(
        self, X: ArrayLike, f: Function | None = None, *, return_std: Literal[False] = False
    ) -> Array: ...

    @overload
    def predict(self, X: ArrayLike, *, return_std: Literal[True]) -> tuple[Array, Array]: ...

    def predict(
        self, X: ArrayLike, f: Function | None = None, *, return_std: bool = False
    ) -> Array | tuple[Array, Array]:
        """The model at each point. With `f`, it is f itself on the directions, for a call a point.

        With `return_std`, the model of `learn` also gives the standard deviation of f about each.
        """
        if return_std:
            if f is not None:
                raise ValueError("return_std is for the model's own predictions; leave out f")
            self._require_profile("use `learn` with profile=True")
            both = self._at(X, lambda points: np.stack(self._model.predict_with_std(points), 1))
            means, deviations = both.T
            return means, deviations
        if f is not None:
            return self._at(X, partial(calling_back, self._model.predict_with, Direct(f, ())))
        self._require_profile("pass f too, as in predict(X, f)")
        return self._at(X, self._model.predict, takes_float32=True)

    def gradients(self, X: ArrayLike) -> Array:
        """The gradient of the prediction at each point, in the units of the bounds."""
        self._require_profile("use `learn` with profile=True")
        return self._at(X, self._model.gradients)

    def coordinates(self, X: ArrayLike) -> Array:
        """Ax for each point, after scaling; for a sum, then the quadratic and linear parts."""
        return self._at(X, self._model.coordinates, takes_float32=True)

    def extrapolates(self, X: ArrayLike) -> NDArray[np.bool_]:
        """For each point, whether it lies beyond the bounds or the range on which g was fitted."""
        return self._at(X, self._model.extrapolates)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as JSON, which `load` and the Rust library read."""
        self._model.save(path)

    def plot(self, X: ArrayLike | None = None, y: ArrayLike | None = None) -> Figure:
        """The eigenvalues and each leading direction's largest weights; needs `ridgefn[plot]`.

        With points `X` and the values `y` of f there, it adds y against the leading coordinates.
        """
        from ._plot import figure_of

        return figure_of(self, X, y)

    def _at(
        self, X: ArrayLike, method: Callable[[Array], NDArray[Any]], takes_float32: bool = False
    ) -> NDArray[Any]:
        """`method` of the points as rows, in the shape of X."""
        is_single = takes_float32 and getattr(X, "dtype", None) == np.float32
        dtype = np.float32 if is_single else np.float64
        frame = frame_of("X", X)
        table = X if frame is None else in_order("X", frame, self._column_names)
        points = array("X", table, dtype)
        results = method(points[None] if points.ndim == 1 else matrix("X", points, dtype))
        shaped: NDArray[Any] = results[0] if points.ndim == 1 else results
        return shaped

    def _require_profile(self, remedy: str) -> None:
        if not self.has_profile:
            raise ValueError(f"this model has directions and no profile; {remedy}")


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a model that `save`, or the Rust library in `f64`, wrote."""
    return Model(_native.Model.load(path))


def subspace_distance(A: ArrayLike, B: ArrayLike) -> float:
    """The sine of the largest angle between the row spans: 0 if equal, 1 if the ranks differ."""
    A, B = np.atleast_2d(array("A", A), array("B", B))
    return _native.subspace_distance(matrix("A", A), matrix("B", B))
