"""Arrays, sparse matrices and data frames as the engine's tables. What a column means is the engine's decision."""

import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse

from . import _spinet

Array: TypeAlias = NDArray[Any]
Data: TypeAlias = Any
"""An array or nested lists, a SciPy sparse matrix, or a pandas or polars frame."""

_CELLS_TOGETHER = 1 << 22
_LEAST_TOGETHER = 8


class Cells(NamedTuple):
    """One column: numbers, or codes into `levels` with -1 for a gap."""

    values: Array
    levels: list[str] | None = None
    declared: str | None = None
    """The column option that the column's own type implies, such as "dates"."""


def contiguous(values: ArrayLike, dtype: DTypeLike) -> Array:
    """Copies only where it must."""
    return np.require(values, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def _library_of(X: Data) -> str | None:
    for library in ("pandas", "polars"):
        if library in sys.modules and isinstance(X, sys.modules[library].DataFrame):
            return library
    return None


def is_frame(X: Data) -> bool:
    return _library_of(X) is not None


def frame_names(X: Data) -> list[str] | None:
    """As in scikit-learn, only strings count as names."""
    if not is_frame(X):
        return None
    names = X.columns.tolist() if _library_of(X) == "pandas" else X.columns
    return names if all(issubclass(kind, str) for kind in set(map(type, names))) else None


def factorize(cells: Iterable[Any]) -> tuple[Array, list[Any]]:
    """Codes, and the distinct cells in order of first appearance."""
    codes: dict[Any, int] = {}
    return np.fromiter((codes.setdefault(cell, len(codes)) for cell in cells), np.int32), list(codes)


def is_gap(cell: Any) -> bool:
    if cell is None or ("pandas" in sys.modules and cell is sys.modules["pandas"].NA):
        return True
    return bool(cell != cell)


def _dates(moments: Array) -> Cells:
    ticks, codes = np.unique(moments.view(np.int64), return_inverse=True)
    levels: Array = ticks.view(moments.dtype)
    is_day = np.array_equal(levels, levels.astype("datetime64[D]"), equal_nan=True)
    spelt = np.datetime_as_string(levels, unit="D" if is_day else "ms")
    return Cells(np.where(np.isnat(moments), -1, codes), spelt.tolist(), "dates")


def _array_cells(column: Array) -> Cells:
    if column.dtype.kind == "M":
        return _dates(column)
    if column.dtype.kind == "m":
        return Cells(column / np.timedelta64(1, "s"))
    if column.dtype.kind in "biuf":
        return Cells(column)
    codes, levels = factorize(column.astype(str).tolist() if column.dtype.kind == "S" else column.tolist())
    return Cells(codes, ["" if is_gap(level) else str(level) for level in levels])


def _pandas_cells(column: Any) -> Cells:
    is_category = column.dtype.name == "category"
    if column.dtype.kind in "biuf":
        return Cells(column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype.kind == "c":
        raise _spinet.InputError(f"column {column.name!r}: Complex data not supported")
    if column.dtype.kind in "Mm":
        return _array_cells(column.to_numpy(f"{column.dtype.kind}8[us]"))
    codes, levels = column.factorize()
    return Cells(codes, list(map(str, levels.tolist())), "categories" if is_category else None)


def _polars_cells(column: Any) -> Cells:
    polars = sys.modules["polars"]
    if column.dtype.is_numeric() or column.dtype == polars.Boolean:
        return Cells(column.cast(polars.Float64).to_numpy())
    if column.dtype in (polars.Date, polars.Datetime, polars.Duration):
        return _array_cells(column.to_numpy())
    text = column.cast(polars.String)
    levels = text.drop_nulls().unique(maintain_order=True)
    codes = text.cast(polars.Enum(levels)).to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
    return Cells(codes, levels.to_list(), "categories" if column.dtype in (polars.Categorical, polars.Enum) else None)


def _cells(X: Data, place: int) -> Cells:
    library = _library_of(X)
    if library == "pandas":
        return _pandas_cells(X.iloc[:, place])
    return _polars_cells(X.to_series(place)) if library == "polars" else _array_cells(X[:, place])


def _plain_numbers(X: Data) -> list[bool]:
    """For each column, whether it can be fetched with its neighbours, as one array of numbers."""
    library = _library_of(X)
    if library == "polars":
        # X.dtypes would make an object for each column, and so many of them set off a full garbage collection.
        selectors = sys.modules["polars"].selectors
        others = set(X.select(~(selectors.float() | selectors.integer())).columns)
        return [name not in others for name in X.columns]
    return [dtype.kind in "biuf" for dtype in X.dtypes] if library else [X.dtype.kind in "biuf"] * X.shape[1]


def _numbers(X: Data, places: list[int]) -> Array:
    library, whole = _library_of(X), len(places) == X.shape[1]
    if library == "pandas":
        return np.asarray((X if whole else X.iloc[:, places]).to_numpy(np.float64, na_value=np.nan))
    part = X if whole else X[:, places]
    return np.asarray(part.to_numpy() if library else part)


def add_columns(table: _spinet.Table, X: Data, names: Sequence[str], places: Iterable[int]) -> dict[str, str | None]:
    """Adds columns of a frame, an array or a sparse matrix. For each that holds no numbers, returns its `declared`.

    Neighbouring short columns of numbers go together: a call for each would cost more than its cells.
    """
    X = X.toarray() if sparse.issparse(X) else X
    is_number, most = _plain_numbers(X), _CELLS_TOGETHER // max(X.shape[0], 1) + 1
    declared = {}
    for (numeric, _), run in groupby(places, lambda place: (is_number[place], place // most)):
        part = list(run)
        if numeric and len(part) >= _LEAST_TOGETHER:
            table.add_numbers([names[place] for place in part], contiguous(_numbers(X, part).T, np.float64))
            continue
        for place in part:
            add_column(table, names[place], cells := _cells(X, place))
            if cells.levels is not None:
                declared[names[place]] = cells.declared
    return declared


def add_column(table: _spinet.Table, name: str, cells: Cells) -> None:
    if cells.levels is None:
        table.add_numbers([name], contiguous(cells.values, np.float64)[None])
    else:
        table.add_text(name, contiguous(cells.values, np.int32), cells.levels)


def unused_name(table: _spinet.Table, wished: str) -> str:
    taken = set(map(str.casefold, map(str.strip, table.names)))
    while wished.strip().casefold() in taken:
        wished += "_"
    return wished


def as_numbers(X: Data) -> Data | None:
    """A sparse matrix or an array of numbers; None where a column holds something else."""
    if is_frame(X):
        kinds = (dtype.kind in "biuf" if hasattr(dtype, "kind") else dtype.is_numeric() for dtype in X.dtypes)
        if not all(kinds):
            return None
        return X.to_numpy(np.float64, na_value=np.nan) if _library_of(X) == "pandas" else X.to_numpy()
    if X.dtype.kind != "O":
        return X if X.dtype.kind in "biuf" else None
    if any(isinstance(cell, str) for cell in X.flat):
        return None
    return X.astype(np.float64)


def like(X: Data, values: Array) -> Data:
    """The values in a frame with the names of X, where X is one."""
    library = _library_of(X)
    if library == "polars":
        return type(X)(values, schema=X.columns, orient="row")
    return values if library is None else type(X)(values, columns=X.columns)


def set_block(table: _spinet.Table, X: Data, *, keep_bytes: bool) -> None:
    """Rows of float32, float64 and bytes are borrowed. To the engine, bytes are pixels."""
    if sparse.issparse(X):
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        indices = X.indices.view(np.uint32) if X.indices.dtype == np.int32 else X.indices.astype(np.uint32)
        table.set_sparse(X.indptr.astype(np.uint64), indices, contiguous(X.data, np.float32), X.shape[1])
    elif keep_bytes and X.dtype in (np.uint8, np.bool_):
        table.set_dense(np.require(X, requirements="C").view(np.uint8))
    else:
        fits_float32 = X.dtype.itemsize <= (4 if X.dtype.kind == "f" else 2)
        table.set_dense(contiguous(X, np.float32 if fits_float32 else np.float64))


def to_python(table: _spinet.Table) -> Data:
    """An array for a table without names, and else a dict of columns, which pandas and polars take."""
    if (block := table.block()) is not None:
        return block
    return {
        name: np.array([*cells[1], None], object)[cells[0]] if isinstance(cells, tuple) else cells
        for name, cells in table.columns().items()
    }
