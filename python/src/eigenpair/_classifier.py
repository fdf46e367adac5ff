"""A classifier for scikit-learn that learns from unlabelled rows too."""

import numbers
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_consistent_length, check_scalar, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from ._inputs import to_pandas
from ._messages import warn
from ._options import Side
from ._sklearn import RandomState, common_options, own_names, place, table_of, table_options
from ._verbs import embed


class FewLabelClassifier(ClassifierMixin, BaseEstimator):
    """Embeds all rows, and fits a classifier to those that have a label. It tunes itself by cross-validation.

    X is an array, a sparse matrix, a frame that may have categories and missing cells, or a list of messages.
    A sparse matrix that is wide and mostly 0 stays sparse, unless `n_neighbors` or `standardize` is set.
    y is -1, None or NaN where there is no label. If its only values are -1 and 1, those are two classes.

    Parameters
    ----------
    n_components : int or None
        The columns of the embedding, the constant one included. None is 64.
    n_neighbors : int or None
        The nearest rows that each is paired with, itself included. None is 11.
    teleport : float or None
        The share of pairs drawn at random. None chooses it from the data.
    standardize : bool or None
        Whether to scale each column to variance 1. None does so if their units differ.
    random_state, n_jobs, verbose :
        As in SpectralEmbedding.

    Attributes
    ----------
    classes_ : array
    transduction_ : array of n_samples
        The label of each fitted row: the given one, or else the prediction.
    probe_ : eigenpair.Probe
        The cross-validated accuracy, and its like.
    model_ : eigenpair.Model
        With the classifier.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_neighbors: int | None = None,
        teleport: float | None = None,
        standardize: bool | None = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
        verbose: bool = True,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.teleport = teleport
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @own_names
    def fit(self, X: Any, y: Any) -> Self:
        """Learns from all of X, and from the labels that y has."""
        for name, least in (("n_components", 1), ("n_neighbors", 2)):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, numbers.Integral, min_val=least)
        if y is None:
            raise ValueError("FewLabelClassifier requires y to be passed, but the target y is None")
        self._is_text = _is_text(X)
        X = self._check(X, reset=True)
        y = _as_column(y)
        check_consistent_length(X, y)
        labelled = _find_labelled(y)
        known = np.array(y[labelled].tolist()) if y.dtype == object else y[labelled]
        if not len(known):
            raise ValueError("y has no label: each is -1, None or NaN")
        check_classification_targets(known)
        self.classes_, counts = np.unique(known, return_counts=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class; it needs at least two")
        if -1 in self.classes_.tolist():
            warn("y has only -1 and 1, so -1 is taken for a class; None and NaN always mean no label")
        self._prior = counts / counts.sum()

        options = common_options(self)
        model = embed(
            X,
            "text" if self._is_text else "table",
            k=self.n_components or (len(y) if len(y) < 64 and not self._is_text else None),
            neighbors=self.n_neighbors and self.n_neighbors - 1,
            teleport=self.teleport,
            standardize=self.standardize,
            **options,
            **table_options(X),
        )
        labels = pd.Series(known, pd.Index(np.flatnonzero(labelled), name="id"))
        side: Side = "groups" if model.info.groups else "items"
        self.probe_ = model.probe(labels, on=side, all_classes=True, trust_labels=True, **options)
        self.model_ = self.probe_.model
        changed = self.probe_.per_class["class"][lambda learned: ~learned.isin(self.classes_)]
        if len(changed):
            raise ValueError(f"y: the program reads one of the classes as {changed.iloc[0]!r}; spell it so")
        predicted = pd.Index(self.classes_).get_indexer(self.probe_.predictions["label"])
        self.transduction_ = self.classes_[np.where(predicted < 0, counts.argmax(), predicted)]
        self.transduction_[labelled] = known
        return self

    @own_names
    def predict_proba(self, X: Any) -> npt.NDArray[np.float64]:
        """Returns a probability for each of `classes_`. A row with no known word or feature gets the labels' shares."""
        check_is_fitted(self)
        X = self._check(X, reset=False)
        options = common_options(self, seeded=False) | table_options(X) | {"probabilities": True}
        count, width = len(X) if self._is_text else X.shape[0], len(self.classes_)

        def pick(new: Any) -> pd.DataFrame:
            # A class has no column if all its messages were without words.
            return new.probabilities.reindex(columns=self.classes_, fill_value=0)

        chances = place(self.model_, X, range(count), width, pick, options)
        chances[np.isnan(chances).any(axis=1)] = self._prior
        chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def predict(self, X: Any) -> npt.NDArray[Any]:
        """Returns each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        predicted: npt.NDArray[Any] = self.classes_[likeliest]
        return predicted

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns the accuracy on the rows that have a label, so that cross-validation works on few labels."""
        predicted, y = self.predict(X), _as_column(y)
        check_consistent_length(predicted, y)
        scored = ~pd.isna(y) if -1 in self.classes_.tolist() else ~(pd.isna(y) | _is_minus_one(y))
        weights = None if sample_weight is None else np.asarray(sample_weight)[scored]
        return float(accuracy_score(np.array(y[scored].tolist()), predicted[scored], sample_weight=weights))

    def _check(self, X: Any, *, reset: bool) -> Any:
        if not self._is_text:
            return table_of(self, X, reset=reset, missing=True)
        if not _is_text(X):
            raise ValueError("X must be a list of messages, as it was in fit")
        return list(to_pandas(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _is_text(X: Any) -> bool:
    X = X if hasattr(X, "columns") else to_pandas(X)
    is_column = isinstance(X, list | tuple | pd.Series) or isinstance(X, np.ndarray) and X.ndim == 1
    return is_column and any(isinstance(cell, str) for cell in X)


def _as_column(y: Any) -> npt.NDArray[Any]:
    """Returns the labels as an array, in which a -1 among strings is still a number."""
    y = to_pandas(y)
    if isinstance(y, list | tuple | pd.Series):
        values = pd.Series(y)
        y = values.to_numpy(None if isinstance(values.dtype, np.dtype) else object)
    column: npt.NDArray[Any] = column_or_1d(y, warn=True)
    return column


def _is_minus_one(y: npt.NDArray[Any]) -> npt.NDArray[np.bool_]:
    found: npt.NDArray[np.bool_] = pd.Series(y, dtype=object).isin([-1, "-1"]).to_numpy()
    return found


def _find_labelled(y: npt.NDArray[Any]) -> npt.NDArray[np.bool_]:
    given: npt.NDArray[np.bool_] = ~pd.isna(y)
    others = given & ~_is_minus_one(y)
    distinct = pd.unique(y[others])
    return given if distinct.tolist() == [1] else others
