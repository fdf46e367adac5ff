"""The results of the verbs. A field is the JSON key of that name; a list of objects is a frame."""

from __future__ import annotations

import dataclasses
import functools
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import numpy.typing as npt
import pandas as pd

from ._display import as_frame, as_text
from ._ids import Ids

if TYPE_CHECKING:
    from ._model import Model

Floats = npt.NDArray[np.float64]
Restorers = Mapping[str, Ids]
"""For each key that holds ids or classes, at any depth, the values behind them."""

_CLASS_KEYS = ("class", "classes", "label", "suggested", "mostly_to", "positive")
_ID_KEYS = ("id", "unplaced", "unfamiliar")


def restorers(ids: Ids, classes: Ids) -> Restorers:
    """Returns the restorers for a result about one side of a model."""
    return dict.fromkeys(_ID_KEYS, ids) | dict.fromkeys(_CLASS_KEYS, classes)


def restored(frame: pd.DataFrame, keys: Restorers) -> pd.DataFrame:
    """Returns a frame with values in place of the texts of its ids and classes."""
    for key in frame.columns.intersection(list(keys)):
        column = frame[key]
        if len(column) and isinstance(column.iloc[0], list):
            frame[key] = [keys[key].restore(texts).tolist() for texts in column]
        elif (column == "").any():
            frame[key] = pd.Series([keys[key].restore([t])[0] if t else None for t in column], frame.index, object)
        else:
            frame[key] = keys[key].restore(column)
    return frame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """What every result has. A figure that does not apply is None."""

    json: dict[str, Any]
    """All of the command's JSON, in which ids are text."""
    summary: str = ""
    """What the command prints for people."""

    @classmethod
    def _of(cls, json: dict[str, Any], keys: Restorers, **given: Any) -> Self:
        """Builds a result from JSON, but for the fields that are given."""
        types = _field_types(typing.cast(Any, cls))
        read = {name: _convert(name, json.get(name), types[name], keys) for name in types if name not in given}
        read.update({"json": json, "summary": ""}, **given)
        return cls(**read)

    def __repr__(self) -> str:
        shown = {name: value for name, value in self.json.items() if not isinstance(value, list | dict)}
        return self.summary or f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in shown.items())})"


@functools.cache
def _field_types(cls: type[Result]) -> dict[str, tuple[Any, ...]]:
    """Returns the types that each field may have."""
    hints = typing.get_type_hints(cls, localns={"Model": Any})
    return {f.name: (hints[f.name], *typing.get_args(hints[f.name])) for f in dataclasses.fields(cls)}


def _convert(name: str, value: Any, types: tuple[Any, ...], keys: Restorers) -> Any:
    if value is None:
        return None
    if pd.DataFrame in types:
        return restored(pd.DataFrame(value), keys)
    if Floats in types:
        return np.array(value, dtype=np.float64)
    for kind in types:
        if isinstance(kind, type) and issubclass(kind, Result):
            return kind._of(value, keys)
    if name in keys and isinstance(value, list):
        return keys[name].restore(value).tolist()
    return keys[name].restore([value]).tolist()[0] if name in keys and isinstance(value, str) else value


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Info(Result):
    """What a model holds, and how it was made."""

    kind: str
    items: int
    groups: int
    pairs: int
    total_weight: float
    components: int
    k: int
    teleport: float
    tolerance: float | None
    seed: int
    neighbors: int
    standardize: bool
    recall: float | None
    eigenvalues: Floats
    max_residual: float | None
    loss: float
    for_apply: bool | None
    probe: dict[str, Any] | None
    training: dict[str, Any] | None
    noise: dict[str, Any] | None
    features: dict[str, Any] | None
    tags: dict[str, str] | None
    notes: list[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Guarantee(Result):
    """What is promised of the accepted predictions."""

    max_error: float | None
    min_recall: float | None
    confidence: float
    threshold: float | None
    accepted: int
    total: int
    coverage: float
    check_size: int
    classes: pd.DataFrame
    unfamiliar: list[Any]
    advice: str


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ProbeScores(Result):
    """A classifier's figures, on labels that it has not seen."""

    on: str
    classes: int
    train_size: int
    test_size: int
    accuracy: float | None
    interval: list[float | None]
    approximate: bool
    baseline_accuracy: float | None
    features_accuracy: float | None
    unsmoothed_accuracy: float | None
    smoothed: bool
    auc: float | None
    average_precision: float | None
    micro_f1: float | None
    per_class: pd.DataFrame
    reasons: pd.DataFrame | None
    suspects: pd.DataFrame | None
    guarantee: Guarantee | None
    notes: list[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Probe(ProbeScores):
    """A classifier, its figures and its predictions."""

    predictions: pd.DataFrame
    """The label and the confidence of every thing, by id. With `positive` it is a queue, sorted by `score`."""
    model: Model
    """The model with this classifier, whose `apply` labels new things."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Paged(Result):
    """A result that draws itself in a notebook."""

    html: str | None
    """The report: one page that needs no network."""

    def _repr_html_(self) -> str:
        return as_frame(self.html) if self.html else as_text(repr(self))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Certificate(Paged):
    """How wrong the best linear classifier on a model's vectors can be. Only a `certified` bound is proved."""

    evidence: str
    certified: bool
    confidence: float | None
    vacuous: bool | None
    diagnosis: str | None
    advice: str
    on: str
    size: int
    labelled: int
    k: int
    teleport: float
    leakage: float | None
    chance_leakage: float | None
    alpha: float | None
    gap: float | None
    textbook_bound: float | None
    plain_bound: float | None
    walk_bound: float | None
    walk_steps: int | None
    bound: float | None
    error: float | None
    unweighted_error: float | None
    baseline_error: float | None
    spectrum: Floats
    by_k: pd.DataFrame | None
    by_leakage: pd.DataFrame | None
    classes: pd.DataFrame | None
    suspects: pd.DataFrame | None
    notes: list[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Applied(Result):
    """New things, placed in a model."""

    on: str
    placed: int
    unplaced: list[Any]
    """The ids of those that touch nothing known."""
    unfamiliar: list[Any]
    """And of those that are unlike any known thing, the unplaced included."""
    vectors: pd.DataFrame
    predictions: pd.DataFrame | None
    """The label and the confidence of each, if the model has a classifier."""
    probabilities: pd.DataFrame | None
    """A column for each class, if they were asked for."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Clustering(Result):
    """A partition of a model's things."""

    on: str
    clusters: pd.DataFrame
    """A row for each cluster, the heaviest first."""
    labels: pd.Series
    """The cluster of each thing, by id."""
    modularity: float
    worst_conductance: float
    choice: dict[str, Any] | None
    notes: list[str]
    _learn: Callable[[], Model]

    @functools.cached_property
    def model(self) -> Model:
        """The model whose `apply` labels new things by their cluster. It is made when it is first asked for."""
        return self._learn()


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RecommendationTest(Result):
    """How well lists hold entries that were hidden."""

    n: int
    ids: int
    entries: int
    recall: float
    ndcg: float
    popularity_recall: float
    notes: list[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Audit(Result):
    """Anyone's embedding, judged by the spectral contrastive loss."""

    items: int
    k: int
    loss: float
    optimal_loss: float | None
    excess_loss: float | None
    ritz_values: Floats
    eigenvalues: Floats | None
    angles: Floats | None
    effective_rank: float
    probe_error: float | None
    probe: ProbeScores | None
    certificate: Certificate | None
    notes: list[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sweep(Paged):
    """A comparison of the settings of embed."""

    measure: str
    baseline: float
    test_size: int
    settings: pd.DataFrame
    recommended: dict[str, Any]
    noise_levels: pd.DataFrame | None
    notes: list[str]
