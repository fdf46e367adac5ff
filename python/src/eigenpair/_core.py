"""What every verb of a model needs: its file, and the values behind its ids."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any, Self

from ._call import Call, Reply
from ._ids import Ids
from ._inputs import Sides
from ._options import Common, check_keywords
from ._results import Info
from ._stored import Stored

Path = str | os.PathLike[str]

# The files in a call's folder.
MODEL, NEW_MODEL, TABLE, VECTORS, PAGE = "model", "new.model", "table.csv", "vectors.parquet", "page.html"


class Core:
    """The base of Model."""

    def __init__(self, stored: Stored, ids: Sides, info: Reply | None = None) -> None:
        self._stored = stored
        self._ids = ids  # of "items", "groups" and "classes", as far as they are more than text
        self._reply = info
        self._tuned: dict[int, Self] = {}  # by seed

    @property
    def info(self) -> Info:
        """What the model holds, and how it was made."""
        if self._reply is None:
            with self._call("info", {}, Common) as call:
                self._reply = call.run("info", MODEL)
        return Info._of(self._reply.json, {}, summary=self._reply.text)

    def __repr__(self) -> str:
        return self.info.summary

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_tuned": {}}

    @contextlib.contextmanager
    def _call(self, verb: str, options: Mapping[str, Any], allowed: type) -> Iterator[Call]:
        """Starts a call whose folder holds the model."""
        check_keywords(verb, options, allowed)
        with Call(options) as call:
            self._stored.write(call.folder / MODEL)
            yield call

    def _made_by(self, call: Call, **ids: Ids) -> Self:
        """Returns the model that a call has made from this one."""
        return type(self)(Stored.read(call.folder / NEW_MODEL), self._ids | ids)

    def _side(self, name: str | None) -> Ids:
        """Returns the ids of "items", "groups" or "classes". None is the side that the program takes by default."""
        if name is None:
            name = "groups" if self.info.kind in ("text", "counts") or self.info.noise else "items"
        return self._ids.get(name, Ids())

    @property
    def _sides(self) -> Sides:
        return {name: ids for name, ids in self._ids.items() if name != "classes"}
