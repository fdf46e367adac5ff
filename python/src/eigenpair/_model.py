"""A model, and the verbs that start from one."""

from __future__ import annotations

import contextlib
import functools
import warnings
from collections.abc import Hashable, Mapping
from typing import Any, Unpack

import pandas as pd

from ._call import Call, Reply
from ._core import MODEL, NEW_MODEL, PAGE, TABLE, VECTORS, Path
from ._display import as_text, map_plot, respell_page, spectrum_plot
from ._files import read_table, read_vectors, write_frame
from ._ids import Ids, spell
from ._inputs import Data, Given, is_path, put_data, put_with_features, to_pandas, whole_path
from ._labels import Labels, put_labels, spell_all
from ._messages import EigenpairWarning, renaming
from ._options import Common, Labelling, Layer, Reading, Side
from ._recommending import Recommending
from ._results import Applied, Certificate, Clustering, Probe, restored, restorers
from ._server import Server
from ._stored import Stored

_TAG = "python."  # starts the tags under which a model file keeps the types of its ids
_MOST_MAPPED = 30_000  # a notebook draws the map of a model of up to so many things


class Model(Recommending):
    """Vectors for some things, made by `embed` or `train`, or opened by `load`.

    A model never changes: a verb that adds to it, such as `probe`, has the new model in its result.
    Each verb is the command of its name, and each argument the flag of its name.
    """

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

    def suggest(
        self,
        labels: Labels = None,
        n: int | None = None,
        *,
        random: bool = False,
        multi_label: bool = False,
        on: Side | None = None,
        layer: Layer | None = None,
        **reading: Unpack[Labelling],
    ) -> pd.DataFrame:
        """Returns the n (20) unlabelled things whose labels would teach most, with an empty column `label`.

        With `random` they are a check sample (of 400), for the `test` of `probe`.
        """
        labels = None if isinstance(labels, Mapping | pd.Series | pd.DataFrame) and not len(labels) else labels
        with self._call("suggest", reading, Labelling) as call:
            given = put_labels(call, "labels", labels, self._sides, on=on)
            reply = call.run(
                "suggest",
                MODEL,
                given.file,
                n=n,
                random=random,
                multi_label=multi_label,
                on=on or given.side,
                layer=layer,
                path=TABLE,
            )
        return self._side(reply.json["on"]).index(pd.DataFrame({"id": reply.json["ids"], "label": None}))

    def probe(
        self,
        labels: Labels,
        *,
        test: Labels = None,
        test_data: Data = None,
        features: Data = None,
        positive: Hashable = None,
        max_error: float | None = None,
        min_recall: float | None = None,
        confidence: float | None = None,
        multi_label: bool = False,
        smoothing: bool = True,
        use_features: bool = True,
        trust_labels: bool = False,
        suspects: bool = False,
        ensemble: int | None = None,
        data: Data = None,
        on: Side | None = None,
        layer: Layer | None = None,
        **reading: Unpack[Labelling],
    ) -> Probe:
        """Fits a classifier to a few labels, and measures it on `test` or else by nested cross-validation.

        With `max_error` or `min_recall`, `test` is a check sample, and predictions gain the column `accepted`.
        `test_data` and `features` describe new things, as for `apply`, which the test then names. With `suspects`
        the result lists all the labels that look wrong, and not just the worst.
        """
        with self._call("probe", reading, Labelling) as call:
            new = None
            if test_data is not None or features is not None:
                new = put_with_features(call, "test_data", test_data, features, self.info.kind)
            images = self._put_images(call, data)
            given = put_labels(call, "labels", labels, self._sides, on=on, described=new is None)
            is_check = max_error is not None or min_recall is not None
            sides = new.rows if new else self._sides
            tested = put_labels(call, "test", test, sides, on=on, described=False, keep_blanks=is_check)
            reply = call.run(
                "probe",
                MODEL,
                given.required("labels"),
                test=tested.file,
                test_data=new and new.file or None,
                data=images,
                positive=None if positive is None else spell(positive),
                multi_label=multi_label,
                no_smoothing=not smoothing,
                no_features=not use_features,
                max_error=max_error,
                min_recall=min_recall,
                confidence=confidence,
                trust_labels=trust_labels,
                ensemble=ensemble,
                on=on or given.side,
                layer=layer,
                suspects="suspects.csv" if suspects else None,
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
                model=self._made_by(call, classes=classes),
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
            images = self._put_images(call, data)
            reply = call.run(
                "certify",
                MODEL,
                given.file,
                answers=_put_answers(call, answers),
                data=images,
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
        data: Data = None,
        *,
        features: Data = None,
        probabilities: bool = False,
        on: Side | None = None,
        layer: Layer | None = None,
        **reading: Unpack[Reading],
    ) -> Applied:
        """Gives vectors to new things, and labels if the model has a classifier. The data is of the model's kind."""
        with self._call("apply", reading, Reading) as call:
            new = put_with_features(call, "data", data, features, self.info.kind)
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
                summary=f"Vectors for new {side}: {reply.json['placed']:,}.\n{reply.text}".strip(),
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
        marks = {"members": ids, "items": self._side("items")}.get(reply.json["marked_by"], Ids())
        keys = {"examples": ids, "marks": marks}
        return Clustering._of(reply.json, keys, summary=reply.text, labels=labels, _learn=learn)

    def serve(
        self,
        listen: str = "127.0.0.1:0",
        *,
        labels: Path | None = None,
        data: Data = None,
        on: Side | None = None,
        layer: Layer | None = None,
        **reading: Unpack[Reading],
    ) -> Server:
        """Starts the HTTP server and its page in the background, by default on a free port of this machine.

        The page keeps the labels that are given there in the CSV file `labels`, and shows `data` beside each id.
        """
        with contextlib.ExitStack() as running:
            call = running.enter_context(self._call("serve", reading, Reading))
            shown = None
            if data is not None:
                shown = put_data(call, "data", data, "text" if self.info.kind == "text" else "table").file
            file = labels and whole_path(labels)
            # It is quiet, since nothing reads what it says from here on.
            reply = call.run("serve", MODEL, listen=listen, labels=file, data=shown, on=on, layer=layer, quiet=True)
            call.give_notes()
            return Server(reply.json["url"], running.pop_all())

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
        by_row = self.info.kind not in ("pairs", "groups")
        tags = [f"{_TAG}{name}={ids.to_tag(by_row=by_row)}" for name, ids in self._ids.items()]
        with self._call("save", {}, Common) as call:
            call.run("export", MODEL, whole=True, tag=tags, path=whole_path(path))

    def _repr_html_(self) -> str:
        info = self.info
        plots = spectrum_plot(info.eigenvalues)
        if max(info.items, info.groups) <= _MOST_MAPPED:
            with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore", category=EigenpairWarning):
                plots += map_plot(self.map().to_numpy())  # some models have none
        return f"<div>{as_text(info.summary)}{plots}</div>"

    @property
    def _classes(self) -> pd.Index:
        return self._side("classes").restore((self.info.probe or {})["classes"]).rename(None)

    @property
    def _multi_label(self) -> bool:
        return bool((self.info.probe or {}).get("multi_label"))

    def _put_images(self, call: Call, data: Data) -> str | None:
        return None if data is None else put_data(call, "data", data, self.info.kind, described=False).file

    def _with_clusters(self, options: Mapping[str, Any]) -> Model:
        with Call(options) as call:
            self._stored.write(call.folder / MODEL)
            call.run("cluster", MODEL, save=NEW_MODEL, quiet=True)
            return self._made_by(call, classes=Ids(pd.RangeIndex(0)))


def made(call: Call, given: Given, reply: Reply, *, file: str = NEW_MODEL) -> Model:
    """Returns the model that a call has made from some data."""
    is_info = "eigenvalues" in reply.json
    has_groups = bool(reply.json.get("groups"))
    sides = {side: ids for side, ids in given.sides(reply).items() if side == "items" or has_groups}
    if reply.json.get("noise") or reply.json.get("kind") == "counts":  # the items are views of the rows, or features
        sides.pop("items", None)
    return Model(Stored.read(call.folder / file), sides, reply if is_info else None)


def load(path: Path) -> Model:
    """Opens a model file. Ids have the type that `Model.save` recorded, and are otherwise text."""
    with Call({}) as call:
        file = call.folder / whole_path(path)
        reply = call.run("info", str(file))
        stored = Stored.read(file)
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
