"""Hands what a notebook holds to the program, and remembers the values behind the ids."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import scipy.sparse
from pandas.api.types import is_list_like, is_numeric_dtype

from ._call import Call, Reply
from ._files import write_array, write_frame, write_sparse
from ._ids import Ids, as_index
from ._options import listed

Data = Any
"""A path, an array, a sparse matrix, a pandas or polars frame, a list of strings or of rows, or a networkx graph."""

Sides = dict[str, Ids]
"""The ids of "items", and of any "groups"."""

Read = dict[str, dict[str, Any]]
"""What the program says of each file that it has read."""

_FEATURES = "features"
_COLUMN_OPTIONS = ("columns", "id", "ignore", "time")
_GROUPED = ("groups", "baskets", "text")
_LINK_NAMES = {"pairs": ["source", "target", "weight"], "groups": ["group", "item", "weight"]}


@dataclass
class Given:
    """Data that the program can read, as `file`."""

    file: str
    kind: str
    find_ids: Callable[[Read], Sides] = lambda _: {}
    rows: Sides = field(default_factory=dict)
    """The ids of rows or nodes whose order the file does not tell, for labels that go by position."""

    def sides(self, reply: Reply) -> Sides:
        """Returns the ids, now that the program has said in which columns it found them."""
        return self.find_ids(reply.read)


@dataclass
class Written:
    """Data that writes its own file, given the call and the argument's name."""

    write: Callable[[Call, str], Given]


def is_path(data: object) -> bool:
    """Reports whether data names a file or a folder."""
    return isinstance(data, str | os.PathLike)


def _is_graph(data: object) -> bool:
    return hasattr(data, "edges") and hasattr(data, "nodes")


def check_rows_of_nodes(name: str, rows: Data, graph: Data) -> None:
    """Refuses a row for each node of a graph, if the rows have no ids and their numbers are not the nodes in order."""
    if not _is_graph(graph) or hasattr(rows, "columns") or isinstance(rows, pd.Series):
        return
    count = rows.shape[0] if hasattr(rows, "shape") else len(rows) if isinstance(rows, list) else None
    if count == len(graph) and list(graph) != list(range(len(graph))):
        raise ValueError(
            f"{name} has no ids, and the graph's nodes are not 0, 1, 2 and so on in order: give a frame or a Series "
            "with index=list(graph) if its rows follow the nodes, or with the default index if row i is of node i"
        )


def whole_path(path: str | os.PathLike[str]) -> str:
    """Returns a path that holds in the program's folder too."""
    return os.path.join(os.getcwd(), os.path.expanduser(path))


def to_pandas(data: Any) -> Any:
    """Converts the frames and series of polars and Arrow, and leaves the rest."""
    return data.to_pandas() if hasattr(data, "to_pandas") else data


def put_data(call: Call, name: str, data: Data, kind: str | None, *, described: bool = True) -> Given:
    """Writes the argument `name`. Without a kind, its type settles one.

    `described` says whether the call's options for reading are about it.
    """
    if isinstance(data, Written):
        return data.write(call, name)
    data = to_pandas(data)
    if kind == "counts":  # a model of a table that stayed sparse
        kind = "table"
        data = scipy.sparse.csr_array(data) if isinstance(data, np.ndarray) else data
    if described:
        name_columns(call, data)
    if is_path(data):
        return Given(whole_path(data), kind or "pairs")
    if scipy.sparse.issparse(data):
        return _put_sparse(call, name, data, kind)
    if _is_graph(data):
        return _put_graph(call, name, data, kind or "pairs")
    if isinstance(data, pd.DataFrame):
        return _put_frame(call, name, data, kind or "pairs")
    if isinstance(data, pd.Series) and data.index.nlevels == 2 and is_numeric_dtype(data):  # as groupby leaves
        return _put_frame(call, name, data.to_frame("weight"), kind or "pairs")
    if isinstance(data, pd.Series):
        return _put_series(call, name, data, kind)
    if hasattr(data, "__array__"):
        return _put_array(call, name, data if np.ma.is_masked(data) else np.asarray(data), kind)
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise ValueError(
            f"{name} is a {type(data).__name__}; give a path, an array, a sparse matrix, a frame, a list or a graph"
        )
    return _put_series(call, name, pd.Series(list(data), dtype=object), kind)


def put_with_features(call: Call, name: str, data: Data, features: Data, kind: str | None) -> Given:
    """Is put_data for pairs whose items may have features, which become an option of the call.

    Then `id` and `ignore` are about the features, and there need be no pairs.
    """
    if features is None:
        return put_data(call, name, data, kind)
    check_rows_of_nodes(_FEATURES, features, data)
    data, features = to_pandas(data), to_pandas(features)
    name_columns(call, features, _COLUMN_OPTIONS if data is None else ("id", "ignore"))
    is_text = isinstance(features, list | pd.Series) and any(isinstance(cell, str) for cell in features)
    own = put_data(call, _FEATURES, features, "text" if is_text else "table", described=False)
    call.options[_FEATURES] = own.file
    pairs = Given("", "pairs")
    if data is not None:
        name_columns(call, data, ("columns",))
        pairs = put_data(call, name, data, kind or "pairs", described=False)

    def find_ids(read: Read) -> Sides:
        described = own.find_ids(read)
        both = [
            ids for ids in (pairs.find_ids(read).get("items"), described.get("items", described.get("groups"))) if ids
        ]
        return {"items": functools.reduce(Ids.joined, both)} if both else {}

    return Given(pairs.file, pairs.kind, find_ids, pairs.rows)


def name_columns(call: Call, data: Any, options: Iterable[str] = _COLUMN_OPTIONS) -> None:
    """Spells the columns that the options name. The program counts from 1, so an int can only be a frame's label."""
    labels = list(data.columns) if isinstance(data, pd.DataFrame) else []

    def spelled(option: str, column: Any) -> str:
        if column in labels:
            return str(labels.index(column) + 1) if str(column).isdigit() else str(column)
        if not isinstance(column, str):
            raise ValueError(
                f'`{option}`: no column is called {column!r}; give a name, or a number from 1 as text, such as "1"'
            )
        return column

    for option in options:
        given = call.options.get(option)
        if given is not None:
            columns = given if isinstance(given, tuple) and given not in labels else listed(given)
            call.options[option] = [spelled(option, column) for column in columns]


def _row_sides(kind: str, rows: Ids) -> Sides:
    """Names the side whose things are the rows. With noise, those of a table are groups."""
    return {"groups": rows} if kind in _GROUPED else {"items": rows, "groups": rows}


def _put_sparse(call: Call, name: str, matrix: Any, kind: str | None) -> Given:
    if matrix.ndim != 2:
        raise ValueError(f"{name} is a sparse array of {matrix.ndim} dimensions; it needs 2")
    rows, columns = map(Ids.numbered, matrix.shape)
    kind = kind or ("pairs" if matrix.shape[0] == matrix.shape[1] else "groups")
    write_sparse(call.folder / name, matrix)
    sides = {"groups": rows, "items": columns} if kind == "groups" else {"items": rows}
    return Given(name, kind, lambda _: {"groups": rows} | sides, sides)


def _put_graph(call: Call, name: str, graph: Any, kind: str) -> Given:
    if kind != "pairs":
        raise ValueError(f'{name} is a graph, which gives pairs: leave out kind="{kind}"')
    nodes = replace(Ids.among(list(graph.nodes), name, ordered=True), of_graph=True)
    edges = pd.DataFrame(list(graph.edges(data="weight", default=1)), columns=_LINK_NAMES["pairs"], dtype=object)
    alone = [node for node, degree in graph.degree if degree == 0]
    if alone and _FEATURES not in call.options:
        call.note(f"{name}: nodes that have no edge get no vector ({len(alone)}): {', '.join(map(repr, alone[:5]))}")
    write_frame(call.folder / name, edges)
    return Given(name, kind, lambda _: {"items": nodes}, {"items": nodes})


def _put_array(call: Call, name: str, array: npt.NDArray[Any], kind: str | None) -> Given:
    if array.ndim == 0:
        raise ValueError(f"{name} is a single value, with no rows")
    if array.dtype.names:
        return _put_frame(call, name, pd.DataFrame(array), kind or "pairs")
    if array.dtype.kind in "OUT" and array.ndim <= 2 or kind == "baskets" and not call.options.get("layout"):
        return _put_series(call, name, pd.Series(array.tolist(), dtype=object), kind)
    kind = kind or (_guessed(call, name, "pairs", "table") if _may_be_pairs(array) else "table")
    write_array(call.folder / name, array)

    def find_ids(read: Read) -> Sides:
        if read.get(name, {}).get("layout") == "matrix":
            return {"groups": Ids.numbered(len(array)), "items": Ids.numbered(array.shape[1])}
        if kind in _LINK_NAMES or call.options.get("id"):
            return dict.fromkeys(("items", "groups"), Ids(pd.Index([], dtype=_id_dtype(array))))
        return _row_sides(kind, Ids.numbered(len(array)))

    return Given(name, kind, find_ids)


def _id_dtype(array: npt.NDArray[Any]) -> Any:
    return array.dtype.newbyteorder("=") if array.dtype.kind in "iu" else np.float64


def _may_be_pairs(array: npt.NDArray[Any]) -> bool:
    """Reports whether an array has two whole numbers, and perhaps a weight, in each row or each column."""
    if array.ndim != 2 or array.dtype.kind not in "iuf":
        return False
    if len(array) == 2 and array.dtype.kind != "f":
        return True
    return array.shape[1] in (2, 3) and bool(np.all(array[:, :2] % 1 == 0))


def _put_series(call: Call, name: str, series: pd.Series, kind: str | None) -> Given:
    """Writes messages, baskets, or the rows of any other kind."""
    cells = series.dropna()
    if cells.empty:
        raise ValueError(f"{name} has no rows")
    if not is_list_like(cells.iloc[0]):
        kind = kind or ("text" if isinstance(cells.iloc[0], str) else "table")
        if kind not in ("text", "table"):
            raise ValueError(f"{name} has single values, such as {cells.iloc[0]!r}, where {kind} need a list a row")
        return _put_frame(call, name, series.to_frame("text" if kind == "text" else "value"), kind)
    if not cells.map(is_list_like).all():
        raise ValueError(f"{name} has both lists and single values")
    kind = kind or _kind_of_rows(call, name, cells)
    if kind == "baskets" or kind == "groups" and not isinstance(series.index, pd.RangeIndex):
        return _put_frame(call, name, series.to_frame("items"), "baskets")
    if cells.map(len).nunique() > 1:
        raise ValueError(f'{name} has rows of different lengths; lists of items want kind="baskets"')
    frame = pd.DataFrame(list(map(list, cells)), index=cells.index, dtype=object)
    if kind in _LINK_NAMES and frame.shape[1] in (2, 3):
        return _put_frame(call, name, frame.set_axis(_LINK_NAMES[kind][: frame.shape[1]], axis="columns"), kind)
    return _put_frame(call, name, frame.rename(columns=lambda j: f"column {j + 1}"), kind)


def _kind_of_rows(call: Call, name: str, rows: pd.Series) -> str:
    first = rows.iloc[0]
    if rows.map(len).nunique() > 1 or isinstance(first, set | frozenset):
        return "baskets"
    has_weight = len(first) == 3 and isinstance(first, tuple) and not isinstance(first[2], str)
    id_count = 2 if has_weight else None
    if any(isinstance(cell, float | np.floating) for row in rows for cell in row[:id_count]):
        return "table"
    are_words = isinstance(first[0], str) if len(first) else True
    if len(first) == 2 or has_weight:
        return (
            "pairs" if isinstance(first, tuple) else _guessed(call, name, "pairs", "baskets" if are_words else "table")
        )
    return "baskets" if are_words else _guessed(call, name, "table", "baskets")


def _guessed(call: Call, name: str, kind: str, other: str) -> str:
    call.note(f'{name} could be kind="{kind}" or kind="{other}", and is taken for the first; give one to settle it')
    return kind


def _put_frame(call: Call, name: str, frame: pd.DataFrame, kind: str) -> Given:
    unnamed = frame.index.names == [None]
    if unnamed and kind in _LINK_NAMES and not call.options.get("layout") and frame.shape[1] <= 3:
        frame = frame.reset_index(drop=True)
    elif unnamed and not frame.index.is_unique:
        if kind not in _LINK_NAMES:
            call.note(f"{name}: the index has repeats, so the rows are numbered from 0")
        frame = frame.reset_index(drop=True)
    lists = kind == "baskets" or call.options.get("layout") == "lists"
    write_frame(
        call.folder / name, frame, lists=lists, keep_index=True if kind == "baskets" or name == _FEATURES else None
    )
    return Given(name, kind, lambda read: _frame_sides(name, frame, kind, read.get(name, {})))


def column_called(frame: pd.DataFrame, name: str) -> pd.Index | None:
    """Returns the column or the level of the index that the program calls so, if there is one."""
    for j, label in enumerate(frame.columns):
        if str(label).strip() == name:
            return as_index(frame.iloc[:, j])
    for j, label in enumerate(frame.index.names):
        if name in (str(label), f"__index_level_{j}__"):
            return as_index(frame.index.get_level_values(j))
    return None


def _frame_sides(name: str, frame: pd.DataFrame, kind: str, read: dict[str, Any]) -> Sides:
    layout = read.get("layout")
    if kind not in ("table", "text", "images") and layout not in ("lists", "matrix"):
        first, second = (column_called(frame, column) for column in read["columns"][:2])
        if first is None or second is None:  # they are fields of a struct, or elements of a list
            return {}
        if kind == "pairs":
            return {"items": Ids.among(first.unique().append(second.unique()).rename(None), name)}
        return {"groups": Ids.among(first, name), "items": Ids.among(second, name)}

    own = column_called(frame, read.get("id", ""))
    is_index = own is None or own.equals(frame.index)
    rows = Ids.among(frame.index if own is None else own, name, ordered=True, rows=None if is_index else frame.index)
    if layout not in ("lists", "matrix"):
        return _row_sides(kind, rows)
    others = frame.loc[:, [str(label) != read["id"] for label in frame.columns]]
    if layout == "matrix":
        items = as_index(others.columns.tolist())
    else:
        listing = [column for _, column in others.items() if is_list_like(column.iloc[0])]
        items = as_index(pd.concat([c.explode() for c in listing or [c for _, c in others.items()]]).rename(None))
    if kind == "pairs":
        return {"items": rows if layout == "matrix" else Ids.among(rows.values.append(items), name)}
    return {"groups": rows, "items": Ids.among(items, name)}
