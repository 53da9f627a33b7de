"""The ways to say where f may be called."""

import numbers
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, array, real, whole
from ._frames import frame_of, index_of, without_text
from ._labels import in_order, names_in, with_rows_of

_LOWER, _UPPER = (
    re.compile(rf"({words})[ _.-]?(bounds?|limits?)?", re.IGNORECASE)
    for words in ["lower|low|lo|minimum|min|lb", "upper|high|hi|maximum|max|ub"]
)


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
LogScales = bool | str | Iterable[str | int | bool] | Mapping[str, bool]


def domain_of(bounds: Bounds, names: Iterable[str] | None, log_scales: LogScales) -> _native.Domain:
    """`names` take the place of any that `bounds` has."""
    given = None if names is None else name_list(names)
    return domain_and_labels(bounds, given, log_scales, None)[0]


def domain_and_labels(
    bounds: Bounds, names: list[str] | None, log_scales: LogScales, columns: list[str] | None
) -> tuple[_native.Domain, list[str] | None]:
    """The domain and the names that `bounds` has. Failing all names, a table's `columns` serve."""
    own_names = None
    logs: list[int] = []
    if isinstance(bounds, Ball):
        domain = _native.Domain.ball(whole("dim", bounds.dim), real("radius", bounds.radius))
        chosen = columns if names is None else names
        domain = domain if chosen is None else domain.with_names(chosen)
    else:
        pairs, own_names, logs = _box(bounds, {*(names or ()), *(columns or ())})
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise ValueError(
                f"bounds has shape {pairs.shape}, but it must have a (lower, upper) pair for "
                "each input, such as [(0, 1)] * 100"
            )
        domain = _native.Domain.boxed(pairs, (own_names or columns) if names is None else names)
    logs += _log_places(log_scales, domain)
    return domain.with_log_scales(logs) if logs else domain, own_names


def name_list(names: Iterable[object]) -> list[str]:
    if isinstance(names, str):
        raise TypeError(f"names is {names!r}, but it must be a list with a name for each input")
    return [str(name) for name in names]


def _box(bounds: Any, known_names: set[str]) -> tuple[Array, list[str] | None, list[int]]:
    """The pairs, their names, and the inputs on a log scale."""
    if isinstance(bounds, Mapping):
        if "bounds" in bounds and {"num_vars", "names"} & bounds.keys():
            return _salib(bounds)
        return _named_pairs(bounds), name_list(bounds), []
    frame = frame_of("bounds", bounds)
    if frame is not None and len(frame.shape) == 2:
        return *_frame(frame, known_names), []
    if frame is None and hasattr(bounds, "lb"):
        upper = with_rows_of("bounds.lb", bounds.lb, "bounds.ub", bounds.ub)
        limits = np.broadcast_arrays(array("bounds.lb", bounds.lb), array("bounds.ub", upper))
        return np.stack(limits, axis=-1), None, []
    return array("bounds", list(bounds) if isinstance(bounds, Iterator) else bounds), None, []


def _named_pairs(bounds: Mapping[Any, Any]) -> Array:
    try:
        return array("bounds", list(bounds.values()))
    except TypeError:
        for name, pair in bounds.items():
            what = f'the range of input "{name}"'
            if array(what, pair).shape != (2,):
                raise TypeError(f"{what} is {pair!r}, but it must be (lower, upper)") from None
        raise


def _salib(problem: Mapping[str, Any]) -> tuple[Array, list[str] | None, list[int]]:
    names, kinds = problem.get("names"), problem.get("dists")
    names, kinds = None if names is None else name_list(names), [] if kinds is None else list(kinds)
    for place, kind in enumerate(kinds):
        if kind not in ("unif", "logunif"):
            mention = f'"{names[place]}"' if names and place < len(names) else place
            raise ValueError(
                f"input {mention} has the distribution {kind!r}, but only 'unif' and 'logunif' "
                "have bounds to learn within; give a range for it"
            )
    pairs = array("bounds", problem["bounds"])
    for what, count in [("num_vars", problem.get("num_vars")), ("dists", len(kinds) or None)]:
        if count is not None and pairs.shape[:1] != (count,):
            raise ValueError(f"{what} is for {count} inputs, but bounds has shape {pairs.shape}")
    logs = [place for place, kind in enumerate(kinds) if kind == "logunif"]
    return pairs, names, logs


def _frame(frame: Any, known_names: set[str]) -> tuple[Array, list[str] | None]:
    """One axis holds the two limits, and the other the inputs."""
    rows = names_in(index_of(frame))
    rest, text = without_text(frame)
    # Polars and Arrow have no index, so a column of text labels their rows.
    if rows is None and len(text) == 1:
        frame, rows = rest, name_list(text[0])
    entries, columns = array("bounds", frame), names_in(frame.columns)
    in_rows, in_columns = _limits(rows), _limits(columns)
    if in_columns and entries.shape[1] == 2:
        return entries[:, in_columns], rows
    if in_rows and len(entries) == 2:
        return entries[in_rows].T, columns
    if in_rows or in_columns:
        raise ValueError(
            f"bounds has the {'rows' if in_rows else 'columns'} {rows if in_rows else columns}; "
            "keep only the two limits there, or pass a dict from name to (lower, upper)"
        )
    if len(entries) != 2 or (entries.shape == (2, 2) and columns is None):
        return entries, rows
    if entries.shape == (2, 2) and not set(columns or ()) <= known_names:
        lower, upper = entries.T
        rows_make_a_box = (lower <= upper).all() and (lower < upper).any()
        if rows is not None or rows_make_a_box:
            raise ValueError(
                f"bounds is a 2 x 2 frame, and its columns {columns} could be inputs or limits; "
                "label one axis 'lower' and 'upper', or pass a dict from name to (lower, upper)"
            )
    return entries.T, columns


def _limits(labels: list[str] | None) -> list[int] | None:
    """The places of the lower and the upper limit, if the labels name both."""
    lower, upper = (
        [place for place, label in enumerate(labels or ()) if words.fullmatch(label.strip())]
        for words in (_LOWER, _UPPER)
    )
    return [lower[0], upper[0]] if lower and upper else None


def _log_places(log_scales: Any, domain: _native.Domain) -> list[int]:
    """The inputs that `log_scales` picks."""
    if isinstance(log_scales, bool | np.bool_):
        return list(range(domain.inputs)) if log_scales else []
    if isinstance(log_scales, Mapping):
        if not all(map(_is_flag, log_scales.values())):
            raise ValueError(f"log_scales is {log_scales}, but each value must be True or False")
        places = _named_places(name_list(log_scales), domain)
        return [place for place, flag in zip(places, log_scales.values(), strict=True) if flag]
    series = frame_of("log_scales", log_scales)
    if series is not None and len(series.shape) == 2:
        raise TypeError("log_scales is a frame, but it must be one of its columns, or a list")
    items = [log_scales] if isinstance(log_scales, str) else log_scales
    items = list(items) if series is None else series.to_list()
    if not _are_flags(items, domain.inputs, has_labels=names_in(index_of(series)) is not None):
        return _named_places(items, domain)
    if len(items) != domain.inputs:
        raise ValueError(f"expected {domain.inputs} flags in log_scales, not {len(items)}")
    flags = items if series is None else in_order("log_scales", series, domain.names)
    return np.flatnonzero(flags).tolist()


def _are_flags(items: list[Any], inputs: int, has_labels: bool) -> bool:
    """Zeros and ones are flags unless they make sense as indices, which never repeat."""
    if not (items and all(map(_is_flag, items))):
        return False
    if has_labels or any(isinstance(item, bool | np.bool_) for item in items):
        return True
    if items == [1, 0] and inputs == 2:
        raise ValueError(
            "log_scales is [1, 0], which could be flags or indices; write [True, False] for the "
            "first input, or True for both"
        )
    return len(set(items)) < len(items) or max(items) >= inputs


def _is_flag(item: object) -> bool:
    return isinstance(item, numbers.Real | np.bool_) and item in (0, 1)


def _named_places(items: list[Any], domain: _native.Domain) -> list[int]:
    """The inputs with these names or indices."""
    places = {name: place for place, name in enumerate(domain.names)}
    found = []
    for item in items:
        if isinstance(item, str):
            if item not in places:
                raise ValueError(f"log_scales has {item!r}, but no input has that name")
            found.append(places[item])
            continue
        index = whole("an index in log_scales", item)
        if places.get(str(index), index) != index and index < domain.inputs:
            raise ValueError(
                f"log_scales has {index}, which is the index of one input and the label of "
                f"another; write a label as text, such as '{index}'"
            )
        found.append(places.get(str(index), index))
    return found
