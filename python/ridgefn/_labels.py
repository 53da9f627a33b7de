"""Matching the columns of a table to the inputs, and its rows to another table's, by label."""

import re
from collections.abc import Iterable
from typing import Any

from ._arguments import Array, array
from ._frames import frame_of, index_of

# Polars numbers columns as "column_0", and Arrow has only text for labels.
_NUMBER = re.compile(r"(?:column_)?([0-9]{1,18})")


def _numbers(labels: list[str]) -> list[int] | None:
    found = [_NUMBER.fullmatch(label) for label in labels]
    return [int(match[1]) for match in found if match] if all(found) else None


def names_in(labels: Iterable[object] | None) -> list[str] | None:
    """The labels along an axis as text, unless they only count from 0 as a frame's do at first."""
    texts = [] if labels is None else [str(label) for label in labels]
    return None if _numbers(texts) == list(range(len(texts))) else texts


def input_labels(name: str, table: object) -> list[str] | None:
    """The labels of a frame's columns, or of the entries of a series, which is one point."""
    frame: Any = frame_of(name, table)
    if frame is None:
        return None
    labels = frame.columns if len(frame.shape) == 2 else index_of(frame)
    return None if labels is None else [str(label) for label in labels]


def in_order(name: str, table: Any, names: list[str]) -> Array:
    """The entries of `table`, with its columns in the order of the input `names`."""
    frame: Any = frame_of(name, table)
    labels = None if frame is None else input_labels(name, frame)
    places = None if labels is None or labels == names else _places(name, labels, names)
    if places is not None:
        return array(name, frame[:, places] if len(frame.shape) == 2 else frame[places])
    return array(name, table if frame is None else frame)


def _places(name: str, labels: list[str], names: list[str]) -> list[int] | None:
    """The column of each input, or None if the labels say nothing about the order."""
    places = {label: place for place, label in enumerate(labels)}
    if len(places) < len(labels):
        raise ValueError(f"{name} has a repeated label; rename it, or pass a plain array")
    missing = [label for label in names if label not in places]
    if not missing:
        return [places[label] for label in names]
    numbers, counting = _numbers(labels) or [], list(range(len(labels)))
    if names == [f"x{place}" for place in range(len(names))]:
        # Inputs with no names are known by their numbers.
        return sorted(counting, key=numbers.__getitem__) if sorted(numbers) == counting else None
    # A file with no header leaves its columns numbered in order, though maybe not from 0.
    if numbers == counting or (numbers and numbers == sorted(numbers) and not _numbers(names)):
        return None
    raise ValueError(
        f"{name} has no column {missing[0]!r}; rename its columns, or pass a plain array"
    )


def with_rows_of(other_name: str, other: object, name: str, table: Any) -> Any:
    """`table` with its rows in the order of those of `other`, if both have labels for them."""
    frame: Any = frame_of(name, table)
    index, wanted = index_of(frame), index_of(frame_of(other_name, other))
    # Unequal lengths are reported where they are for arrays.
    if index is None or wanted is None or len(index) != len(wanted) or index.equals(wanted):
        return table
    remedy = "give both the same index, or pass a plain array to pair the rows in order"
    if not (index.is_unique and wanted.is_unique):
        raise ValueError(f"{other_name} and {name} have unlike indexes with repeats; {remedy}")
    places = index.get_indexer(wanted)
    if places.min() < 0:
        label = wanted[places < 0].tolist()[0]
        raise ValueError(f"{name} has no row {label!r}, which {other_name} has; {remedy}")
    return frame[places]
