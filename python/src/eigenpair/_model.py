"""A model, and the verbs that start from one."""

from __future__ import annotations

import contextlib
import functools
import os
import warnings
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Unpack

import pandas as pd

from ._call import Call, Reply
from ._display import as_text, map_plot, respell_page, spectrum_plot
from ._files import read_table, read_vectors, write_frame
from ._ids import Ids, spell
from ._inputs import Data, Given, Sides, is_path, put_data, to_pandas, whole_path
from ._labels import Labels, put_labels, spell_all
from ._messages import EigenpairWarning, renaming
from ._options import Common, Labelling, Layer, Reading, Side, check_keywords
from ._results import Applied, Certificate, Clustering, Info, Probe, restored, restorers
from ._stored import Stored

Path = str | os.PathLike[str]

# The files in a call's folder.
MODEL, NEW_MODEL, TABLE, VECTORS, PAGE = "model", "new.model", "table.csv", "vectors.parquet", "page.html"

_TAG = "python."  # starts the tags under which a model file keeps the types of its ids
_MOST_MAPPED = 30_000  # a notebook draws the map of a model of up to so many things


class Model:
    """Vectors for some things, made by `embed` or `train`, or opened by `load`.

    A model never changes: a verb that adds to it, such as `probe`, has the new model in its result.
    Each verb is the command of its name, and each argument the flag of its name.
    """

    def __init__(self, stored: Stored, ids: Sides, info: Reply | None = None) -> None:
        self._stored = stored
        self._ids = ids  # of "items", "groups" and "classes", as far as they are more than text
        self._reply = info

    @property
    def info(self) -> Info:
        """What the model holds, and how it was made."""
        if self._reply is None:
            with self._call("info", {}, Common) as call:
                self._reply = call.run("info", MODEL)
        return Info._of(self._reply.json, {}, summary=self._reply.text)

    def vectors(
        self, *, on: Side | None = None, unit: bool = False, layer: Layer | None = None, **common: Unpack[Common]
    ) -> pd.DataFrame:
        """Returns a row for each id. The first column is constant. `unit` gives the vectors that `similar` compares."""
        with self._call("vectors", common, Common) as call:
            call.run("export", MODEL, path=VECTORS, on=on, unit=unit, layer=layer)
            return self._side(on).arrange(read_vectors(call.folder / VECTORS))

    def map(self, *, on: Side | None = None, layer: Layer | None = None, **common: Unpack[Common]) -> pd.DataFrame:
        """Returns `x` and `y` for each id: a layout that keeps neighbours together."""
        with self._call("map", common, Common) as call:
            call.run("export", MODEL, path=TABLE, map=True, on=on, layer=layer)
            return self._side(on).arrange(read_table(call.folder / TABLE))

    def similar(
        self,
        ids: Any = None,
        n: int | None = None,
        *,
        on: Side | None = None,
        layer: Layer | None = None,
        **common: Unpack[Common],
    ) -> pd.DataFrame:
        """Returns `id`, `rank`, `neighbor` and `score`: the n (10) nearest to one id, to several, or to all."""
        texts = [] if ids is None else spell_all("ids", ids)
        with self._call("similar", common, Common) as call:
            call.run("similar", MODEL, ids=texts, all=ids is None, n=n, path=TABLE, on=on, layer=layer)
            return restored(read_table(call.folder / TABLE), dict.fromkeys(("id", "neighbor"), self._side(on)))

    def recommend(
        self, ids: Any = None, n: int | None = None, *, items: Any = None, **common: Unpack[Common]
    ) -> pd.DataFrame:
        """Returns `id`, `rank`, `item` and `score`: the n (10) best items that one id lacks, or several, or all.

        With `items` the list is for a new group that has those. Except for all, `because` names the group's own items
        that add most to each score.
        """
        everyone = ids is None and items is None
        with self._call("recommend", common, Common) as call:
            reply = call.run(
                "recommend",
                MODEL,
                ids=[] if ids is None else spell_all("ids", ids),
                items=None if items is None else spell_all("items", items),
                all=everyone,
                path=TABLE if everyone else None,
                n=n,
            )
            lists = read_table(call.folder / TABLE) if everyone else _flatten(reply.json["recommendations"])
        keys = {"id": self._side("groups" if self.info.groups else "items")}
        keys |= dict.fromkeys(("item", "because"), self._side("items"))
        return restored(lists if items is None else lists.drop(columns="id"), keys)

    def probe(
        self,
        labels: Labels,
        *,
        test: Labels = None,
        test_data: Data = None,
        positive: Hashable = None,
        multi_label: bool = False,
        smoothing: bool = True,
        features: bool = True,
        trust_labels: bool = False,
        ensemble: int | None = None,
        data: Data = None,
        on: Side | None = None,
        layer: Layer | None = None,
        **reading: Unpack[Labelling],
    ) -> Probe:
        """Fits a classifier to a few labels, and measures it on `test` or else by nested cross-validation."""
        with self._call("probe", reading, Labelling) as call:
            new = self._put_own_kind(call, "test_data", test_data)
            images = self._put_own_kind(call, "data", data)
            about_labels = new is None and images is None
            given = put_labels(call, "labels", labels, self._sides, on=on, described=about_labels)
            tested = put_labels(call, "test", test, new.rows if new else self._sides, on=on, described=False)
            reply = call.run(
                "probe",
                MODEL,
                given.required("labels"),
                test=tested.file,
                test_data=new and new.file,
                data=images and images.file,
                positive=None if positive is None else spell(positive),
                multi_label=multi_label,
                no_smoothing=not smoothing,
                no_features=not features,
                trust_labels=trust_labels,
                ensemble=ensemble,
                on=on or given.side,
                layer=layer,
                predictions=TABLE,
                path=NEW_MODEL,
            )
            ids, classes = self._side(reply.json["on"]), given.classes(reply)
            predictions = _with_classes(read_table(call.folder / TABLE), classes, multi_label)
            return Probe._of(
                reply.json,
                restorers(ids, classes),
                summary=reply.text,
                predictions=ids.arrange(predictions) if positive is None else ids.index(predictions),
                model=Model(Stored.read(call.folder / NEW_MODEL), self._ids | {"classes": classes}),
            )

    def certify(
        self,
        labels: Labels = None,
        *,
        answers: Data = None,
        data: Data = None,
        report_ids: bool = False,
        on: Side | None = None,
        layer: Layer | None = None,
        **reading: Unpack[Labelling],
    ) -> Certificate:
        """Bounds the best classifier's error, and says what to change.

        Labels for all things give a proof, and so do `answers` to the questions of `ask`. Some labels give an estimate.
        """
        with self._call("certify", reading, Labelling) as call:
            given = put_labels(call, "labels", labels, self._sides, on=on)
            images = self._put_own_kind(call, "data", data, described=False)
            reply = call.run(
                "certify",
                MODEL,
                given.file,
                answers=_put_answers(call, answers),
                data=images and images.file,
                on=on or given.side,
                layer=layer,
                report=PAGE,
                report_ids=report_ids,
            )
            keys = restorers(self._side(reply.json["on"]), given.classes(reply))
            return Certificate._of(reply.json, keys, summary=reply.text, html=read_page(call))

    def ask(self, n: int, *, on: Side | None = None, **common: Unpack[Common]) -> pd.DataFrame:
        """Draws n pairs. Put True in `answer` where `first` and `second` are of one class, and else False."""
        with renaming(ask="n"), self._call("ask", common, Common) as call:
            reply = call.run("certify", MODEL, ask=n, on=on, path=TABLE)
            questions = read_table(call.folder / TABLE).assign(answer=None)
        return restored(questions, dict.fromkeys(("first", "second"), self._side(reply.json["on"])))

    def apply(
        self,
        data: Data,
        *,
        probabilities: bool = False,
        on: Side | None = None,
        layer: Layer | None = None,
        **reading: Unpack[Reading],
    ) -> Applied:
        """Gives vectors to new things, and labels if the model has a classifier. The data is of the model's kind."""
        with self._call("apply", reading, Reading) as call:
            new = put_data(call, "data", data, self.info.kind)
            chances = "probabilities.parquet" if probabilities else None
            reply = call.run("apply", MODEL, new.file, path=VECTORS, probabilities=chances, on=on, layer=layer)
            side = reply.json["on"]
            ids = new.sides(reply).get(side, Ids())
            all_are_new = side == "groups" or self.info.kind in ("table", "images")

            def read(file: str) -> pd.DataFrame:
                frame = _with_classes(read_vectors(call.folder / file), self._side("classes"), self._multi_label)
                return ids.arrange(frame, pad=all_are_new)

            placed = read(VECTORS)
            k = reply.json["k"]
            return Applied._of(
                reply.json,
                restorers(ids, Ids()),
                summary=f"Placed {reply.json['placed']:,} new {side}, and not {len(reply.json['unplaced']):,}.",
                vectors=placed.iloc[:, :k],
                predictions=placed.iloc[:, k:] if reply.json["labelled"] else None,
                probabilities=read(chances).set_axis(self._classes, axis="columns") if chances else None,
            )

    def cluster(
        self, n: int | None = None, *, on: Side | None = None, layer: Layer | None = None, **common: Unpack[Common]
    ) -> Clustering:
        """Divides the things into n clusters, and describes each. Without n it chooses the number."""
        with self._call("cluster", common, Common) as call:
            reply = call.run("cluster", MODEL, n=n, on=on, layer=layer, path=TABLE)
            ids = self._side(reply.json["on"])
            labels = ids.arrange(read_table(call.folder / TABLE))["cluster"]
        again = {"n": n, "on": on, "layer": layer, **common, "progress": bool(common.get("progress", True))}
        learn = functools.partial(self._with_clusters, again)
        return Clustering._of(reply.json, restorers(ids, Ids()), summary=reply.text, labels=labels, _learn=learn)

    def for_apply(self) -> Model:
        """Returns a model that can be handed on without the data. It serves `apply`."""
        with self._call("for_apply", {}, Common) as call:
            call.run("export", MODEL, for_apply=True, path=NEW_MODEL)
            # Its pickle too must not name the things that it has dropped.
            return Model(Stored.read(call.folder / NEW_MODEL), {name: ids.typed() for name, ids in self._ids.items()})

    def export(self, path: Path, *, on: Side | None = None, unit: bool = False, layer: Layer | None = None) -> None:
        """Writes the vectors as .csv, .tsv, .npy, .parquet or .vec, or a trained encoder as .onnx."""
        with self._call("export", {}, Common) as call:
            call.run("export", MODEL, path=whole_path(path), on=on, unit=unit, layer=layer)

    def save(self, path: Path) -> None:
        """Writes the model file, which `load`, the command line and the Go library open."""
        tags = [f"{_TAG}{name}={ids.to_tag()}" for name, ids in self._ids.items()]
        with self._call("save", {}, Common) as call:
            call.run("export", MODEL, whole=True, tag=tags, path=whole_path(path))

    def __repr__(self) -> str:
        return self.info.summary

    def _repr_html_(self) -> str:
        info = self.info
        plots = spectrum_plot(info.eigenvalues)
        if max(info.items, info.groups) <= _MOST_MAPPED:
            with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore", category=EigenpairWarning):
                plots += map_plot(self.map().to_numpy())  # some models have none
        return f"<div>{as_text(info.summary)}{plots}</div>"

    @contextlib.contextmanager
    def _call(self, verb: str, options: Mapping[str, Any], allowed: type) -> Iterator[Call]:
        """Starts a call whose folder holds the model."""
        check_keywords(verb, options, allowed)
        with Call(options) as call:
            self._stored.write(call.folder / MODEL)
            yield call

    def _side(self, name: str | None) -> Ids:
        """Returns the ids of "items", "groups" or "classes". None is the side that the program takes by default."""
        if name is None:
            name = "groups" if self.info.kind == "text" or self.info.noise else "items"
        return self._ids.get(name, Ids())

    @property
    def _sides(self) -> Sides:
        return {name: ids for name, ids in self._ids.items() if name != "classes"}

    @property
    def _classes(self) -> pd.Index:
        return self._side("classes").restore((self.info.probe or {})["classes"]).rename(None)

    @property
    def _multi_label(self) -> bool:
        return bool((self.info.probe or {}).get("multi_label"))

    def _put_own_kind(self, call: Call, name: str, data: Data, *, described: bool = True) -> Given | None:
        return None if data is None else put_data(call, name, data, self.info.kind, described=described)

    def _with_clusters(self, options: Mapping[str, Any]) -> Model:
        with Call(options) as call:
            self._stored.write(call.folder / MODEL)
            call.run("cluster", MODEL, save=NEW_MODEL, quiet=True)
            return Model(Stored.read(call.folder / NEW_MODEL), self._ids | {"classes": Ids(pd.RangeIndex(0))})


def made(call: Call, given: Given, reply: Reply, *, file: str = NEW_MODEL) -> Model:
    """Returns the model that a call has made from some data."""
    is_info = "eigenvalues" in reply.json
    has_groups = bool(reply.json.get("groups"))
    sides = {side: ids for side, ids in given.sides(reply).items() if side == "items" or has_groups}
    if reply.json.get("noise"):  # the items are views of the rows
        sides.pop("items", None)
    return Model(Stored.read(call.folder / file), sides, reply if is_info else None)


def load(path: Path) -> Model:
    """Opens a model file. Ids have the type that `Model.save` recorded, and are otherwise text."""
    with Call({}) as call:
        file = call.folder / whole_path(path)
        stored = Stored.read(file)
        reply = call.run("info", str(file))
    tags = reply.json.get("tags", {})
    names = [name for name in ("items", "groups", "classes") if _TAG + name in tags]
    return Model(stored, {name: Ids.from_tag(tags[_TAG + name]) for name in names}, reply)


def read_page(call: Call) -> str:
    """Returns the report that a call wrote."""
    return respell_page((call.folder / PAGE).read_text(encoding="utf-8"))


def _put_answers(call: Call, answers: Data) -> str | None:
    if answers is None:
        return None
    if is_path(answers):
        return whole_path(answers)
    frame = pd.DataFrame(to_pandas(answers)).reset_index(drop=True)
    write_frame(call.folder / "answers", frame.map(spell, na_action="ignore"))
    return "answers"


def _with_classes(frame: pd.DataFrame, classes: Ids, multi_label: bool) -> pd.DataFrame:
    """Restores the column `label`, if there is one. Several labels become a list."""
    if multi_label and "label" in frame:
        frame["label"] = [text.split("|") if text else [] for text in frame["label"]]
    return restored(frame, {"label": classes})


def _flatten(lists: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [
        (listed["id"], rank, item["id"], item["score"], item.get("because") or [])
        for listed in lists
        for rank, item in enumerate(listed["items"], 1)
    ]
    return pd.DataFrame(rows, columns=["id", "rank", "item", "score", "because"])
