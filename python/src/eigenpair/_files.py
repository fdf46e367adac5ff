"""Writes arrays and frames as files for the program, and reads its results. It holds no rule about their meaning."""

from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import scipy.sparse
from pandas.api.types import infer_dtype, is_list_like

from ._ids import TIME_UNIT, spell

CHUNK_CELLS = 1 << 17  # how much of an array is converted at once
PARQUET = {"compression": "none", "use_dictionary": False, "write_statistics": False}  # it is read once, at once

_PLAIN = {"string", "integer", "floating", "mixed-integer-float", "boolean", "decimal", "date", "datetime", "empty"}
_TEXT_COLUMNS = ("id", "label", "neighbor", "item", "first", "second", "suggested", "question", "answer")


def write_array(path: Path, array: npt.NDArray[Any]) -> None:
    """Writes .npy in C order, a few rows at a time, so that no layout or type costs a copy."""
    dtype = array.dtype
    if (
        np.ma.is_masked(array) or dtype.kind == "V" or dtype.kind == "f" and dtype.itemsize > 8
    ):  # such as bfloat16 and longdouble
        dtype = np.dtype(np.float64)
    step = max(1, CHUNK_CELLS * len(array) // max(1, array.size))
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": array.shape})
        for start in range(0, len(array), step):
            file.write(np.ma.filled(array[start : start + step].astype(dtype, copy=False), np.nan).tobytes())


def write_sparse(path: Path, matrix: Any) -> None:
    """Writes one of SciPy's sparse matrices as .npz."""
    if matrix.format not in ("csr", "csc", "coo"):
        matrix = matrix.tocsr()
    if matrix.dtype.kind == "f" and matrix.dtype.itemsize > 8:
        matrix = matrix.astype(np.float64)
    with path.open("wb") as file:
        scipy.sparse.save_npz(file, matrix, compressed=False)


def write_frame(path: Path, frame: pd.DataFrame, *, lists: bool = False, keep_index: bool | None = None) -> None:
    """Writes Parquet. A tuple is an id, unless `lists` says that it holds the items of a basket."""
    plain = frame.set_axis([str(name) for name in frame.columns], axis="columns")
    if not plain.columns.is_unique:
        raise ValueError(f"{path.name}: several columns are called {plain.columns[plain.columns.duplicated()][0]!r}")
    plain = pd.DataFrame({name: _plain(column, lists) for name, column in plain.items()}, frame.index, copy=False)
    if not isinstance(frame.index, pd.RangeIndex):
        levels = [_plain(pd.Series(frame.index.get_level_values(j)), False) for j in range(frame.index.nlevels)]
        names = [None if name is None or str(name) in plain.columns else str(name) for name in frame.index.names]
        plain.index = (
            pd.MultiIndex.from_arrays(levels, names=names) if levels[1:] else pd.Index(levels[0], name=names[0])
        )
    try:
        table = pa.Table.from_pandas(plain, preserve_index=keep_index)
    except (pa.ArrowException, UnicodeError) as error:
        raise ValueError(f"{path.name}: {error}") from error
    pq.write_table(table, path, coerce_timestamps=TIME_UNIT, allow_truncated_timestamps=True, **PARQUET)


def _plain(column: pd.Series, lists: bool) -> pd.Series:
    """Returns a column that Parquet can hold. Values of mixed or other types become text."""
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype) and infer_dtype(column.cat.categories) not in _PLAIN:
        column = column.astype(object)
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        column = column.astype(object)
    if column.dtype != object:
        return column
    inferred = infer_dtype(column)
    if inferred in _PLAIN and not (inferred == "integer" and column.dropna().abs().max() >= 2**63):
        return column
    return column.map(lambda cell: _plain_cell(cell, lists), na_action="ignore")


def _plain_cell(cell: Any, lists: bool) -> Any:
    if lists and is_list_like(cell):
        texts = [spell(item) for item in cell if pd.isna(item) is not True]
        return sorted(texts) if isinstance(cell, set | frozenset) else texts  # a set's order changes from run to run
    return cell if isinstance(cell, list | np.ndarray | dict) else spell(cell)


def read_vectors(path: Path) -> pd.DataFrame:
    """Reads exported vectors, whose ids are still text."""
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False).to_pandas(use_threads=False)


def read_table(path: Path) -> pd.DataFrame:
    """Reads a table of results, whose ids are still text."""
    return pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(_TEXT_COLUMNS, pa.string())
            | dict.fromkeys(("score", "confidence", "conductance", "x", "y"), pa.float64())
        ),
    ).to_pandas()
