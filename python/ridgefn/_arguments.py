"""Numbers, arrays and frames in the form that the native module takes."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def whole(name: str, value: object) -> int:
    """A count or a seed. Whole floats such as 1e3 are taken too."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}, but it must be a whole number")
    number: Any = value
    if not (0 <= number < math.inf and number == int(number) and int(number) < 2**64):
        raise ValueError(f"{name} is {value}, but it must be a whole number from 0 to 2**64 - 1")
    return int(number)


def optional_whole(name: str, value: object) -> int | None:
    return None if value is None else whole(name, value)


def real(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}, but it must be a number")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None


def array(name: str, values: Any, dtype: type = np.float64) -> NDArray[Any]:
    """`values` as aligned floats, copied only if need be. Missing entries become NaN."""
    if type(values) is np.ndarray and values.dtype == dtype and values.flags.aligned:
        return values
    if hasattr(values, "toarray"):
        values = values.toarray()
    try:
        found: NDArray[Any] = np.asanyarray(values)
        if found.dtype.kind not in "biufO" or values is None:
            raise TypeError(f"found {'None' if values is None else found.dtype}")
        if found.dtype.kind == "O" and hasattr(values, "isna"):
            found = np.where(values.isna(), np.nan, found)
        found = found.astype(dtype, copy=False)
        if type(found) is not np.ndarray:
            found = np.asarray(np.ma.filled(found, np.nan))
        return found if found.flags.aligned else found.copy()
    except OverflowError:
        raise ValueError(f"{name} has an entry that is too large for a float") from None
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must hold real numbers, in rows of one length: {error}") from None


def matrix(name: str, values: ArrayLike, dtype: type = np.float64) -> NDArray[Any]:
    found = array(name, values, dtype)
    if found.ndim != 2:
        raise ValueError(f"{name} has shape {found.shape}, but it must have two dimensions")
    return found


def vector(name: str, values: ArrayLike) -> Array:
    """One value a row, as a flat array or a single column."""
    found = array(name, values)
    if found.ndim == 0 or found.shape[1:] not in [(), (1,)]:
        raise ValueError(
            f"{name} has shape {found.shape}, but it must be one number for each point; "
            "fit each output on its own"
        )
    return found.reshape(-1)


def labels(index: Any) -> list[str] | None:
    """The names along an axis of a frame, unless it is only numbered."""
    if index is None or all(isinstance(label, numbers.Integral) for label in index):
        return None
    return [str(label) for label in index]


def column_names(table: object) -> list[str] | None:
    return labels(getattr(table, "columns", None))


def in_order(name: str, table: Any, names: list[str]) -> Array:
    """The rows of `table`. A frame's columns are matched to `names`, if both have names."""
    is_series = hasattr(table, "iloc") and table.ndim == 1
    found = labels(table.index) if is_series else column_names(table)
    if found is None or found == names:
        return array(name, table)
    places = {label: place for place, label in enumerate(found)}
    missing = [label for label in names if label not in places]
    if not missing and len(places) == len(found):
        return array(name, table.take([places[label] for label in names], axis=table.ndim - 1))
    if names == [f"x{place}" for place in range(len(names))]:
        return array(name, table)
    problem = f"no column {missing[0]!r}" if missing else "a repeated column name"
    raise ValueError(f"{name} has {problem}; rename its columns, or pass a plain array")
