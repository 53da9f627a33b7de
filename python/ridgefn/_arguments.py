"""Numbers, arrays and frames in the form that the native module takes."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._frames import columns_of, entries_of, frame_of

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
    frame = frame_of(name, values)
    if frame is None and hasattr(values, "toarray"):
        values = values.toarray()
    try:
        found: NDArray[Any] = np.asanyarray(values) if frame is None else entries_of(frame)
        if found.dtype.kind not in "biufO" or values is None:
            raise TypeError(f"found {'None' if values is None else found.dtype}")
        found = found.astype(dtype, copy=False)
        if type(found) is not np.ndarray:
            found = np.asarray(np.ma.filled(found, np.nan))
        return found if found.flags.aligned else found.copy()
    except OverflowError:
        raise ValueError(f"{name} has an entry that is too large for a float") from None
    except (TypeError, ValueError) as error:
        if frame is not None and len(frame.shape) == 2:
            # The first column that fails on its own gives its name.
            for column in columns_of(frame):
                array(f"column {column.name!r} of {name}", column, dtype)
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
