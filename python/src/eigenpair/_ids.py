"""The program's ids are text. This module spells Python's values so, and turns the text back into them."""

import contextlib
import datetime
import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_integer_dtype

from ._messages import warn

TIME_UNIT = "us"  # of the times that the program is given, which it spells as whole numbers
_FLOAT = re.compile(r"-?\d+(\.\d+)?([eE]\+\d+)?")


def spell(value: Any) -> str:
    """Returns the text by which the program knows an id or a class."""
    match value:
        case str():
            return unicodedata.normalize("NFC", value.strip())
        case bool() | np.bool_():
            return str(int(value))
        case float() | np.floating() if float(value).is_integer():
            return str(int(value))
        case datetime.datetime() | np.datetime64():
            return str(pd.Timestamp(value).as_unit(TIME_UNIT).asm8.view(np.int64))
        case datetime.date():
            return str((value - datetime.date(1970, 1, 1)).days)
        case tuple():  # whose str would tell NumPy's numbers from Python's
            return "(" + ", ".join(map(spell, value)) + ")"
    return spell(str(value))


def as_index(values: Iterable[Any]) -> pd.Index:
    """Returns values as a flat index of their own type, in which a tuple is one value."""
    if isinstance(values, pd.MultiIndex):
        return values.to_flat_index()
    if not isinstance(values, pd.Index | pd.Series | np.ndarray | pd.api.extensions.ExtensionArray):
        values = list(values)
    index = pd.Index(values, tupleize_cols=False)
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index), name=index.name, tupleize_cols=False)
    return index.infer_objects()


@dataclass(frozen=True)
class Ids:
    """The values behind the ids of one side of a model, or behind its classes."""

    values: pd.Index = field(default_factory=lambda: pd.Index([], dtype=object))
    """The distinct values. Numbers need none, but only their dtype."""
    ordered: bool = False
    """Whether the input had one row or node for each value, in this order."""
    rows: pd.Index | None = None
    """The index of the input's frame, if one of its columns held the values."""
    lost_order: bool = False
    lost_rows: bool = False
    """Whether the model had an order of its own, or those rows, before it was saved."""
    of_graph: bool = False
    """Whether the order is that of a networkx graph, which is the order in which its nodes were added."""

    @classmethod
    def among(cls, values: Iterable[Any], argument: str, *, ordered: bool = False, rows: Any = None) -> Self:
        """Returns the ids that occur in some values. Strings that differ only in spaces are one, the first."""
        index = as_index(values)
        distinct = index.dropna().unique().infer_objects()
        ordered = ordered and len(distinct) == len(index)
        if is_integer_dtype(distinct.dtype):
            return cls(distinct if ordered else distinct[:0], ordered, rows if ordered else None)
        ids = cls(distinct, ordered, rows if ordered else None)
        if ids._texts.is_unique:
            return ids
        repeated = ids._texts.duplicated()
        first, second, *_ = distinct[ids._texts == ids._texts[repeated][0]]
        if ordered or not all(isinstance(twin, str) for twin in distinct[ids._texts.duplicated(keep=False)]):
            raise ValueError(
                f"{argument}: {first!r} and {second!r} differ, but would be one, since ids and classes count as "
                "trimmed text; make them equal, or rename one"
            )
        warn(f"{argument}: texts that are equal once trimmed count as one ({repeated.sum()}): {first!r} and {second!r}")
        return cls(distinct[~repeated])

    @classmethod
    def numbered(cls, count: int) -> Self:
        """Returns the ids of rows that are numbered from 0."""
        return cls(pd.RangeIndex(count), ordered=True)

    @cached_property
    def _texts(self) -> pd.Index:
        return pd.Index([spell(value) for value in self.values], dtype=object)

    def restore(self, texts: Iterable[str]) -> pd.Index:
        """Returns the values that some texts stand for. A text that stands for none stays text."""
        index = as_index(texts)
        dtype = self.values.dtype
        with contextlib.suppress(ValueError, OverflowError, TypeError):
            if is_integer_dtype(dtype) or is_float_dtype(dtype):
                numbers = index.astype("string[pyarrow]").astype(f"{np.dtype(dtype.type).name}[pyarrow]")
                return numbers.astype(dtype)
            if is_bool_dtype(dtype):
                return index.astype(int).astype(dtype)
            if dtype.kind == "M" and self.values.empty:
                times = pd.to_datetime(index.astype(np.int64), unit=TIME_UNIT, utc=True)
                return times.tz_convert(self.values.tz).astype(dtype)
        if self.values.empty:
            return index
        at = self._texts.get_indexer(index)
        if (at >= 0).all():
            return self.values.take(at)
        # Among whole numbers, the program spells the text "2.0" as "2".
        whole = {
            spell(float(text)): value
            for text, value in zip(self._texts, self.values, strict=True)
            if _FLOAT.fullmatch(text)
        }
        return as_index(self.values[i] if i >= 0 else whole.get(text, text) for i, text in zip(at, index, strict=True))

    def index(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Indexes a result by its column `id`."""
        ids = self.restore(frame.pop("id")).rename(self.values.name or "id")
        return frame.set_axis(ids)

    def arrange(self, frame: pd.DataFrame, *, pad: bool = True) -> pd.DataFrame:
        """Indexes a result by its column `id`, in the input's order. A row that has no result is missing values."""
        frame = self.index(frame)
        if not self.ordered:
            return frame
        order = self.values.rename(frame.index.name)
        if frame.index.equals(order):
            return frame.set_axis(order)
        if not frame.index.isin(order).all():  # the model has things that this input lacked
            order = order.append(frame.index.difference(order, sort=False))
        if not pad:
            order = order[order.isin(frame.index)]
        if len(order) > len(frame):
            exact = frame.select_dtypes(["integer", "bool"]).convert_dtypes()  # which can hold missing values
            frame = frame.assign(**exact)
        return frame.reindex(order)

    def joined(self, other: "Ids") -> "Ids":
        """Returns the ids that are in either, in the order of the first that has one."""
        first, second = (other, self) if other.ordered and not self.ordered else (self, other)
        if second.values.empty:
            return first
        values = first.values.append(second.values).unique().rename(first.values.name)
        rows = first.rows if len(values) == len(first.values) else None
        return replace(Ids.among(values, "features", ordered=first.ordered, rows=rows), of_graph=first.of_graph)

    def typed(self) -> "Ids":
        """Returns ids of the same type that name nothing."""
        return Ids(self.values[:0].copy(deep=True))

    def to_tag(self, *, by_row: bool) -> str:
        """Returns what a model file keeps of these ids. `by_row` says that the program keeps their order itself."""
        is_numbering = self.ordered and self.values.equals(pd.RangeIndex(len(self.values)))
        name = self.values.name
        kept = {
            "dtype": str(self.values.dtype),
            "name": name if isinstance(name, str) else None,
            "count": len(self.values) if is_numbering else 0,
            "lost_order": self.lost_order or self.ordered and not is_numbering and not by_row,
            "lost_rows": self.lost_rows or self.rows is not None and not self.rows.equals(self.values),
        }
        return json.dumps(kept)

    @classmethod
    def from_tag(cls, tag: str) -> Self:
        """Is the inverse of to_tag."""
        kept = json.loads(tag)
        values = pd.RangeIndex(kept["count"]) if kept["count"] else pd.Index([], dtype=kept["dtype"])
        return cls(values.rename(kept["name"]), bool(kept["count"]), None, kept["lost_order"], kept["lost_rows"])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_texts"}
