"""Hands labels, and lists of ids, to the program."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from ._call import Call, Reply
from ._files import write_frame
from ._ids import Ids, as_index, spell
from ._inputs import Sides, column_called, is_path, name_columns, to_pandas, whole_path
from ._options import listed

Labels = Any
"""A dict or a Series from ids to classes, a frame, a path, or one class for each row."""


@dataclass
class GivenLabels:
    """Labels that the program can read, as `file`."""

    file: str | None
    side: str | None = None
    """The side that they are for, if their position or the name of their index says so."""
    find_classes: Callable[[dict[str, Any]], Ids] = lambda _: Ids()

    def required(self, name: str) -> str:
        """Returns the file, which there must be."""
        if self.file is None:
            raise ValueError(f"`{name}` is None")
        return self.file

    def classes(self, reply: Reply) -> Ids:
        """Returns the values behind the classes."""
        return self.find_classes(reply.read.get(self.file or "", {}))


def put_labels(
    call: Call,
    name: str,
    labels: Labels,
    sides: Sides,
    *,
    on: str | None = None,
    described: bool = True,
    keep_blanks: bool = False,
) -> GivenLabels:
    """Writes the argument `name`, if it is not None. `sides` are the ids of the things that it labels.

    An id whose label is missing is left out, unless `keep_blanks` leaves that for the program to judge.
    """
    labels = labels.to_pylist() if hasattr(labels, "to_pylist") and _is_column(labels) else labels
    labels = labels.to_list() if _is_column(labels) else to_pandas(labels)
    if labels is None:
        return GivenLabels(None)
    if described:
        name_columns(call, labels)
    if is_path(labels):
        return GivenLabels(whole_path(labels))
    if isinstance(labels, pd.DataFrame) and labels.shape[1] != 1:
        return _put_frame(call, name, labels)
    if isinstance(labels, pd.DataFrame):
        labels = labels.iloc[:, 0]
    sides = {side: ids for side, ids in sides.items() if on in (None, side)}
    if isinstance(labels, pd.Series) and not sides and _has_default_index(labels):
        labels = labels.array  # no id of a file is known to be a row's number from 0
    side = ids = None
    if isinstance(labels, Mapping):
        series, ids = pd.Series(list(labels.values()), dtype=object), as_index(labels)
    elif isinstance(labels, pd.Series):
        series, ids = labels, _ids_of(name, labels.index, sides)
        named = [side for side, own in sides.items() if own.values.name == labels.index.name is not None]
        side = named[0] if len(named) == 1 else None
    else:
        series = _as_series(name, labels)
        side = _side_of_rows(name, len(series), sides)
        ids = sides[side].values if side else None
        keep_blanks = False  # such labels have a blank for all that is not meant
    if ids is not None:
        series = series.set_axis(ids)
        series = series if keep_blanks else series.dropna()
    return GivenLabels(name, side, _write(call, name, series, positional=ids is None))


def _has_default_index(series: pd.Series) -> bool:
    index = series.index
    return index.name is None and isinstance(index, pd.RangeIndex) and bool(index.equals(pd.RangeIndex(len(index))))


def _is_column(labels: Any) -> bool:
    """Reports whether labels are a series of polars or Arrow, which has no index."""
    return hasattr(labels, "to_pandas") and not hasattr(labels, "columns")


def _ids_of(name: str, index: pd.Index, sides: Sides) -> pd.Index:
    """Returns the ids that a Series' index stands for, where it may be that of the data's frame."""
    for ids in sides.values():
        _check_index_of_rows(name, index, ids)
        column = ids.values.name
        if index.name == column:
            continue
        are_rows = ids.rows is not None and index.isin(ids.rows).all()
        if are_rows and index.isin(ids.values).all() or ids.lost_rows and is_integer_dtype(index):
            raise ValueError(
                f"{name}: its index could hold the ids of the column {column!r}, or the index of the data's frame; "
                f"for ids give {name}.to_dict(), and for rows a Series of frame.set_index({column!r})"
            )
        if are_rows and ids.rows is not None:
            return ids.values.take(ids.rows.get_indexer(index))
    return index


def _check_index_of_rows(name: str, index: pd.Index, ids: Ids) -> None:
    """Refuses a label for each row, if its position and its index disagree, and one side is merely numbered."""
    if not ids.ordered or ids.of_graph or index.name or ids.rows is not None or len(index) != len(ids.values):
        return
    numbers = pd.RangeIndex(len(index))
    if index.equals(numbers) != ids.values.equals(numbers):
        raise ValueError(
            f"{name} has a label for each row, but another index than the data: give {name}.to_numpy() "
            f"to go by position, or {name}.to_dict() to go by its index"
        )


def _as_series(name: str, labels: Any) -> pd.Series:
    if isinstance(labels, np.ndarray) and labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if isinstance(labels, np.ndarray) and labels.ndim != 1 or not hasattr(labels, "__len__"):
        raise ValueError(f"{name} must be a dict, a Series, a frame, a path, or one label for each row")
    return pd.Series(labels, dtype=None if hasattr(labels, "dtype") else object)


def _side_of_rows(name: str, count: int, sides: Sides) -> str | None:
    """Returns the side whose rows or nodes so many labels are for. With None, the program goes by its own order."""
    if any(ids.lost_order for ids in sides.values()):
        raise ValueError(f"{name} has no ids, and a saved model does not keep the order of the nodes: give a dict")
    ordered = {side: len(sides[side].values) for side in ("groups", "items") if side in sides and sides[side].ordered}
    for side, rows in ordered.items():
        if rows == count:
            _check_order_of_nodes(name, sides[side])
            return side
    if ordered:
        rows = next(iter(ordered.values()))
        raise ValueError(f"{name} has {count} labels for {rows} rows; give None where there is none, or a dict")
    return None


def _check_order_of_nodes(name: str, ids: Ids) -> None:
    """Refuses labels without ids for a graph whose nodes are numbers, and were not added in their order."""
    if ids.of_graph and is_integer_dtype(ids.values) and not ids.values.is_monotonic_increasing:
        raise ValueError(
            f"{name} has no ids, and the graph's nodes are numbers in another order: give dict(zip(graph, {name})) "
            f"if it follows the nodes, or dict(zip(sorted(graph), {name})) if it follows their numbers"
        )


def _write(call: Call, name: str, series: pd.Series, *, positional: bool) -> Callable[[dict[str, Any]], Ids]:
    """Writes a label a row. A list, but not a tuple, stands for several."""
    if series.dtype == object and any(isinstance(cell, list | set) for cell in series):
        series = series.map(lambda cell: sorted(cell, key=spell) if isinstance(cell, set) else cell).explode()
    codes, distinct = pd.factorize(series)
    texts = np.array([*map(spell, distinct), ""], dtype=object)  # the code of a missing label is -1
    frame = pd.DataFrame({"label": texts[codes]})
    if not positional:
        frame.insert(0, "id", as_index(series.index).array)
    write_frame(call.folder / name, frame)
    classes = Ids.among(distinct, name)
    return lambda _: classes


def _put_frame(call: Call, name: str, frame: pd.DataFrame) -> GivenLabels:
    write_frame(call.folder / name, frame)

    def find_classes(read: dict[str, Any]) -> Ids:
        columns = read.get("columns", [])
        column = column_called(frame, columns[0]) if len(columns) == 1 else None
        return Ids() if column is None else Ids.among(column.to_series().explode(), name)

    return GivenLabels(name, None, find_classes)


def spell_all(argument: str, ids: Any) -> list[str]:
    """Returns the texts of one id or of several."""
    texts = [spell(value) for value in listed(to_pandas(ids))]
    if not texts or "" in texts:
        raise ValueError(f"`{argument}` is empty, or has an empty id")
    return texts


def put_ids(call: Call, name: str, ids: Any) -> str | None:
    """Writes a list of ids, if it is not None. A str is one id, and a Path a file of them."""
    if ids is None:
        return None
    if is_path(ids) and not isinstance(ids, str):
        return whole_path(ids)
    write_frame(call.folder / name, pd.DataFrame({"id": spell_all(name, ids)}))
    return name
