"""Frames and series of pandas, polars, Arrow and their kin, seen through narwhals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from narwhals.stable.v2 import DataFrame, Series

    Frame: TypeAlias = DataFrame[Any] | Series[Any]


def frame_of(name: str, values: Any) -> Frame | None:
    """`values` as a narwhals frame or series, unless it is neither."""
    if isinstance(values, np.ndarray | np.generic | list | tuple):
        return None
    # Importing it takes longer than importing this whole package.
    import narwhals.stable.v2 as nw

    # Narwhals takes only the chunked forms of Arrow's tables and arrays.
    arrow = nw.dependencies.get_pyarrow()
    if arrow is not None and isinstance(values, arrow.RecordBatch):
        values = arrow.table(values)
    elif arrow is not None and isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    try:
        found = nw.from_native(values, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"{name} has a repeated column name. {error}") from None
    if isinstance(found, nw.LazyFrame):
        return found.collect()
    if isinstance(found, nw.Series) and isinstance(kind := found.dtype, nw.Struct):
        # This is how a polars expression hands over several columns.
        fields = [nw.col("row").struct.field(field.name) for field in kind.fields]
        return found.alias("row").to_frame().select(fields)
    return found if isinstance(found, nw.DataFrame | nw.Series) else None


def columns_of(frame: Frame) -> list[Any]:
    """A series is its own only column."""
    import narwhals.stable.v2 as nw

    return [frame] if isinstance(frame, nw.Series) else list(frame.iter_columns())


def entries_of(frame: Frame) -> NDArray[Any]:
    """The entries, with NaN for each kind of missing one."""
    entries: NDArray[Any] = frame.to_numpy()
    if entries.dtype.kind != "O" or entries.size == 0:
        return entries
    is_missing = np.column_stack([column.is_null().to_numpy() for column in columns_of(frame)])
    return np.where(is_missing.reshape(entries.shape), np.nan, entries)


def index_of(frame: Frame | None) -> Any:
    """The pandas index that labels the rows. Polars and Arrow have none."""
    if frame is None:
        return None
    import narwhals.stable.v2 as nw

    return nw.maybe_get_index(frame)


def without_text(frame: DataFrame[Any]) -> tuple[DataFrame[Any], list[Series[Any]]]:
    """The frame less its columns of text, and those."""
    import narwhals.stable.v2 as nw

    kinds = (nw.String, nw.Categorical, nw.Enum)
    text = [label for label, kind in frame.schema.items() if kind in kinds]
    return frame.drop(text), [frame.get_column(label) for label in text]
