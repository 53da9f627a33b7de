"""The ways to say where f may be called."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, array, column_names, labels, real, whole

_LIMIT_LABELS = [["lower", "upper"], ["low", "high"], ["min", "max"], ["lb", "ub"]]


@dataclass(frozen=True)
class Ball:
    """A ball about the origin in `dim` inputs. f must be defined a tenth of the radius beyond."""

    dim: int
    radius: float = 1.0


class Limits(Protocol):
    """An object like `scipy.optimize.Bounds`."""

    lb: Any
    ub: Any


Bounds = ArrayLike | Ball | Limits | Mapping[str, Any]
LogScales = bool | str | Iterable[str | int | bool]


def domain_of(
    bounds: Bounds,
    names: Iterable[str] | None,
    log_scales: LogScales,
    fallback_names: list[str] | None = None,
) -> _native.Domain:
    """`names` take the place of any that `bounds` has, and those of `fallback_names`."""
    own_names = None
    logs: list[int] = []
    if isinstance(bounds, Ball):
        domain = _native.Domain.ball(whole("dim", bounds.dim), real("radius", bounds.radius))
    else:
        pairs, own_names, logs = _box(bounds)
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise ValueError(
                f"bounds has shape {pairs.shape}, but it must have a (lower, upper) pair for "
                "each input, such as [(0, 1)] * 100"
            )
        domain = _native.Domain.boxed(pairs)
    chosen = (own_names or fallback_names) if names is None else name_list(names)
    if chosen is not None:
        domain = domain.with_names(chosen)
    logs += _places(log_scales, domain)
    return domain.with_log_scales(logs) if logs else domain


def name_list(names: Iterable[object]) -> list[str]:
    if isinstance(names, str):
        raise TypeError(f"names is {names!r}, but it must be a list with a name for each input")
    return [str(name) for name in names]


def _box(bounds: Any) -> tuple[Array, list[str] | None, list[int]]:
    """The pairs, their names, and the inputs on a log scale."""
    if isinstance(bounds, Mapping):
        if "bounds" in bounds and {"num_vars", "names"} & bounds.keys():
            return _salib(bounds)
        return array("bounds", list(bounds.values())), name_list(bounds), []
    if hasattr(bounds, "columns"):
        return *_frame(bounds), []
    if hasattr(bounds, "lb"):
        limits = np.broadcast_arrays(array("bounds.lb", bounds.lb), array("bounds.ub", bounds.ub))
        return np.stack(limits, axis=-1), None, []
    return array("bounds", list(bounds) if isinstance(bounds, Iterator) else bounds), None, []


def _salib(problem: Mapping[str, Any]) -> tuple[Array, list[str] | None, list[int]]:
    names, kinds = problem.get("names"), problem.get("dists")
    kinds = [] if kinds is None else list(kinds)
    for kind in kinds:
        if kind not in ("unif", "logunif"):
            raise ValueError(
                f"the problem has the distribution {kind!r}, but only 'unif' and 'logunif' have "
                "bounds to learn within; give a range for that input"
            )
    pairs = array("bounds", problem["bounds"])
    for what, count in [("num_vars", problem.get("num_vars")), ("dists", len(kinds) or None)]:
        if count is not None and pairs.shape[:1] != (count,):
            raise ValueError(f"{what} is for {count} inputs, but bounds has shape {pairs.shape}")
    logs = [place for place, kind in enumerate(kinds) if kind == "logunif"]
    return pairs, None if names is None else name_list(names), logs


def _frame(frame: Any) -> tuple[Array, list[str] | None]:
    """Inputs are the columns of a frame with two rows, or the rows of one with two columns."""
    pairs, columns, rows = array("bounds", frame), column_names(frame), labels(frame.index)
    if pairs.shape == (2, 2):
        has_limit_columns = columns is None or [name.lower() for name in columns] in _LIMIT_LABELS
        has_limit_rows = rows is not None and [name.lower() for name in rows] in _LIMIT_LABELS
        if rows is not None and not (has_limit_columns or has_limit_rows):
            raise ValueError("bounds is a 2 x 2 frame, so label one axis 'lower' and 'upper'")
        by_column = has_limit_rows or not has_limit_columns
    else:
        by_column = len(pairs) == 2
    return (pairs.T, columns) if by_column else (pairs, rows)


def _places(log_scales: LogScales, domain: _native.Domain) -> list[int]:
    if isinstance(log_scales, bool | np.bool_):
        return list(range(domain.inputs)) if log_scales else []
    items = [log_scales] if isinstance(log_scales, str) else list(log_scales)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != domain.inputs:
            raise ValueError(f"expected {domain.inputs} flags in log_scales, not {len(items)}")
        return [place for place, flag in enumerate(items) if flag]
    places = {name: place for place, name in enumerate(domain.names)}
    for item in items:
        if isinstance(item, str) and item not in places:
            raise ValueError(f"log_scales has {item!r}, but no input has that name")
    return [
        places[item] if isinstance(item, str) else whole("an index in log_scales", item)
        for item in items
    ]
