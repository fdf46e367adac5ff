"""The verbs that start from data."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, Unpack

from ._call import Call
from ._core import NEW_MODEL, PAGE, Path
from ._ids import Ids
from ._inputs import Data, Given, check_rows_of_nodes, put_data, put_with_features, whole_path
from ._labels import Labels, put_labels
from ._model import Model, load, made, read_page
from ._options import Kind, Labelling, Layer, Reading, Side, check_keywords, listed
from ._results import Audit, Sweep, restorers


def embed(
    data: Data,
    kind: Kind | None = None,
    *,
    features: Data = None,
    time: Hashable = None,
    k: int | None = None,
    teleport: float | None = None,
    tolerance: float | None = None,
    neighbors: int | None = None,
    standardize: bool | None = None,
    noise: float | None = None,
    views: int | None = None,
    align: Model | Path | None = None,
    start_from: Model | Path | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Makes a model from pairs, groups, baskets, text or a table. An argument that is None has its flag's default.

    Without `kind`, strings are text, ragged lists are baskets, an array is a table unless it may be pairs, a sparse
    matrix that is not square is groups, and the rest is pairs. A warning says if that is in doubt.
    """
    check_keywords("embed", reading, Reading)
    if start_from is not None:
        start_from = start_from if isinstance(start_from, Model) else load(start_from)
    own_kind = start_from and start_from.info.kind.replace("images", "table")
    with Call({**reading, "time": time}) as call:
        given = put_with_features(call, "data", data, features, kind or own_kind or ("table" if noise else None))
        reply = call.run(
            "embed",
            given.file,
            kind=given.kind,
            k=k,
            teleport=teleport,
            tolerance=tolerance,
            neighbors=neighbors,
            standardize=standardize,
            noise=noise,
            views=views,
            align=_put_model(call, "align", align),
            start_from=_put_model(call, "start_from", start_from),
            path=NEW_MODEL,
        )
        return made(call, given, reply)


def train(
    data: Data,
    *,
    pairs: Data = None,
    encoder: Literal["mlp", "convnet", "resnet18"] | None = None,
    k: int | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
    clip: float | None = None,
    augment: str | None = None,
    teleport: float | None = None,
    size: int | None = None,
    precision: Literal["auto", "float32", "bfloat16"] | None = None,
    max_steps: int | None = None,
    path: Path | None = None,
    resume: bool = False,
    **reading: Unpack[Reading],
) -> Model:
    """Trains a neural encoder on images (a folder, or an array of three or four dimensions) or on a table.

    With `path` the model is saved there, and a checkpoint beside it, from which `resume` goes on after an interrupt.
    """
    check_keywords("train", reading, Reading)
    if resume and path is None:
        raise ValueError("resume=True needs the `path` of the earlier run")
    check_rows_of_nodes("data", data, pairs)
    file = NEW_MODEL if path is None else whole_path(path)
    with Call(reading) as call:
        given = put_data(call, "data", data, "table")
        reply = call.run(
            "train",
            given.file,
            pairs=None if pairs is None else put_data(call, "pairs", pairs, "pairs", described=False).file,
            encoder=encoder,
            k=k,
            epochs=epochs,
            batch=batch,
            learning_rate=learning_rate,
            clip=clip,
            augment=augment,
            teleport=teleport,
            size=size,
            precision=precision,
            max_steps=max_steps,
            resume=resume,
            path=file,
        )
        return made(call, given, reply, file=file)


def sweep(
    data: Data,
    labels: Labels = None,
    kind: Kind | None = None,
    *,
    features: Data = None,
    standardize: bool | None = None,
    noise: float | Sequence[float] | Literal["auto"] | None = None,
    views: int | None = None,
    on: Side | None = None,
    **reading: Unpack[Labelling],
) -> Sweep:
    """Compares settings of `embed`, by a probe on the labels or else by held-out pairs, and recommends one."""
    check_keywords("sweep", reading, Labelling)
    with Call(reading) as call:
        given = put_with_features(call, "data", data, features, kind or (None if noise is None else "table"))
        known = put_labels(call, "labels", labels, given.rows, on=on, described=False)
        reply = call.run(
            "sweep",
            given.file,
            known.file,
            kind=given.kind,
            standardize=standardize,
            noise=list(noise) if isinstance(noise, tuple) else noise and listed(noise),
            views=views,
            on=on,
            report=PAGE,
        )
        return Sweep._of(reply.json, {}, summary=reply.text, html=read_page(call))


def audit(
    vectors: Data | Model = None,
    pairs: Data = None,
    labels: Labels = None,
    *,
    views: tuple[Data, Data] | Model | None = None,
    teleport: float | None = None,
    layer: Layer | None = None,
    **reading: Unpack[Labelling],
) -> Audit:
    """Judges anyone's embedding: `vectors` on a graph of `pairs`, or an encoder's outputs on two `views` of each datum.

    A trained model can stand for both views. Labels add a probe and, on a graph, a certificate.
    """
    check_keywords("audit", reading, Labelling)
    if (views is None) == (vectors is None) or (vectors is None) != (pairs is None):
        raise ValueError("give `vectors` and `pairs`, or else `views`")
    if not (views is None or isinstance(views, Model) or isinstance(views, tuple | list) and len(views) == 2):
        raise ValueError("`views` must be two arrays or frames, or a trained model")
    check_rows_of_nodes("vectors", vectors, pairs)
    with Call(reading) as call:
        if isinstance(views, Model):
            files = [_put_vectors(call, "views", views)]
        elif views is not None:
            files = [_put_vectors(call, f"views[{i}]", view) for i, view in enumerate(views)]
        else:
            files = [_put_vectors(call, "vectors", vectors), put_data(call, "pairs", pairs, "pairs")]
        known = put_labels(call, "labels", labels, files[0].rows, described=False)
        paths = [given.file for given in files]
        reply = call.run("audit", *paths, known.file, views=views is not None, teleport=teleport, layer=layer)
        keys = restorers(files[-1].sides(reply).get("items", Ids()), known.classes(reply))
        return Audit._of(reply.json, keys, summary=reply.text)


def _put_model(call: Call, name: str, model: Model | Path | None) -> str | None:
    if not isinstance(model, Model):
        return None if model is None else whole_path(model)
    model._stored.write(call.folder / name)
    return name


def _put_vectors(call: Call, name: str, vectors: Any) -> Given:
    if isinstance(vectors, Model):
        _put_model(call, name, vectors)
        return Given(name, "table", lambda _: vectors._sides)
    return put_data(call, name, vectors, "table", described=False)
