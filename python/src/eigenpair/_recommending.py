"""The verbs of a model that recommend."""

from typing import Any, Self, Unpack

import pandas as pd

from ._core import MODEL, NEW_MODEL, TABLE, Core
from ._files import read_table
from ._ids import Ids
from ._inputs import Data, put_data
from ._labels import put_ids, spell_all
from ._options import Common, Reading, check_keywords
from ._results import RecommendationTest, restored


class Recommending(Core):
    """A part of Model."""

    def recommend(
        self,
        ids: Any = None,
        n: int | None = None,
        *,
        items: Any = None,
        only: Any = None,
        exclude: Any = None,
        **common: Unpack[Common],
    ) -> pd.DataFrame:
        """Returns `id`, `rank`, `item` and `score`: the n (10) best items that one id lacks, or several, or all.

        With `items` the list is for a new group that has those. Except for all, `because` names the group's own items
        that add most to each score. `only` and `exclude` list the items that may, and may not, be listed.
        """
        check_keywords("recommend", common, Common)
        if ids is not None and items is not None:
            raise ValueError("give `ids` or `items`, not both")
        everyone = ids is None and items is None
        with self._tuned_for(common)._call("recommend", common, Common) as call:
            reply = call.run(
                "recommend",
                MODEL,
                ids=[] if ids is None else spell_all("ids", ids),
                items=None if items is None else spell_all("items", items),
                only=put_ids(call, "only", only),
                exclude=put_ids(call, "exclude", exclude),
                all=everyone,
                path=TABLE if everyone else None,
                n=n,
            )
            lists = read_table(call.folder / TABLE) if everyone else _flatten(reply.json["recommendations"])
        keys = {"id": self._choosers} | dict.fromkeys(("item", "because"), self._side("items"))
        return restored(lists if items is None else lists.drop(columns="id"), keys)

    def score_pairs(self, pairs: Data, **reading: Unpack[Reading]) -> pd.DataFrame:
        """Returns `first`, `second` and `score` for each pair of an id and an item, in their order."""
        with self._tuned_for(reading)._call("score_pairs", reading, Reading) as call:
            call.run("recommend", MODEL, pairs=put_data(call, "pairs", pairs, self._entries).file, path=TABLE)
            return restored(read_table(call.folder / TABLE), {"first": self._choosers, "second": self._side("items")})

    def test_recommendations(
        self, test: Data, n: int | None = None, *, only: Any = None, exclude: Any = None, **reading: Unpack[Reading]
    ) -> RecommendationTest:
        """Measures lists of n items against entries that the model has not seen, and beside the most popular items."""
        with self._tuned_for(reading)._call("test_recommendations", reading, Reading) as call:
            reply = call.run(
                "recommend",
                MODEL,
                test=put_data(call, "test", test, self._entries).file,
                only=put_ids(call, "only", only),
                exclude=put_ids(call, "exclude", exclude),
                n=n,
            )
            return RecommendationTest._of(reply.json, {}, summary=reply.text)

    def tuned(self, **common: Unpack[Common]) -> Self:
        """Returns the model with its recommendations tuned. Save that one, so that others start at once.

        The verbs that recommend call this, and it does the work only once.
        """
        check_keywords("tuned", common, Common)
        seed = common.get("seed") or 0
        if self.info.kind == "pairs" or self.info.json.get("recommender"):
            return self
        if seed not in self._tuned:
            with self._call("tuned", common, Common) as call:
                call.run("recommend", MODEL, save=NEW_MODEL)
                self._tuned[seed] = self._made_by(call)
        return self._tuned[seed]

    def _tuned_for(self, options: Common) -> Self:
        progress = options.get("progress", True)
        return self.tuned(seed=options.get("seed"), threads=options.get("threads"), progress=progress)

    @property
    def _entries(self) -> str:
        """The kind of data that has a row for an id and an item."""
        return "groups" if self.info.groups else "pairs"

    @property
    def _choosers(self) -> Ids:
        return self._side("groups" if self.info.groups else "items")


def _flatten(lists: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [
        (listed["id"], rank, item["id"], item["score"], item.get("because") or [])
        for listed in lists
        for rank, item in enumerate(listed["items"], 1)
    ]
    return pd.DataFrame(rows, columns=["id", "rank", "item", "score", "because"])
