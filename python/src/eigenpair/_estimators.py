"""The estimators that stand in for those of scikit-learn."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

import numpy as np
import numpy.typing as npt
import scipy.sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.metrics.pairwise import kernel_metrics
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from ._affinity import Affinity, Function, Kernel, KnownRows, Nearest, Rows, as_given
from ._messages import warn
from ._model import Model
from ._sklearn import Pick, RandomState, common_options, own_names, place, table_of, table_options
from ._verbs import embed

_PRECOMPUTED = ("precomputed", "precomputed_nearest_neighbors")
_NEIGHBORS = 11  # the program's 10, and the row itself
_MOST_DENSE_COLUMNS = 1000  # the program's search would give memory to every zero


class _Spectral(BaseEstimator):
    """What the two estimators share: the graph of the rows, and the placing of new ones."""

    affinity: str | Callable[..., Any]
    n_neighbors: int | None
    gamma: float | None
    eigen_tol: float | Literal["auto"]
    teleport: float | None
    standardize: bool | None
    random_state: RandomState
    n_jobs: int | None
    verbose: bool

    model_: Model
    n_neighbors_: int

    def _check(self, X: Any, *, reset: bool) -> Rows:
        if self.affinity == "nearest_neighbors":
            return table_of(self, X, reset=reset)
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_min_samples=2 if reset else 1)

    def _kernel(self, X: Rows) -> Callable[[Rows], Rows]:
        raise NotImplementedError

    def _fit_graph(self, X: Any, k: int | None) -> Rows:
        """Makes the model, with up to k columns, and returns X as it was checked."""
        known = ("nearest_neighbors", *_PRECOMPUTED, *kernel_metrics())
        if not callable(self.affinity) and self.affinity not in known:
            raise ValueError(f"affinity is {self.affinity!r}; it must be a function or one of {', '.join(known)}")
        if self.n_neighbors is not None:
            check_scalar(self.n_neighbors, "n_neighbors", numbers.Integral, min_val=2)
        if self.gamma is not None and self.affinity in known[:3]:
            warn(f'gamma has no effect with affinity={self.affinity!r}; it is for affinity="rbf"')
        X = self._check(X, reset=True)
        count = X.shape[0]
        self.n_neighbors_ = min(count, self.n_neighbors or _NEIGHBORS)
        self._affinity = self._find_affinity(X)
        # An affinity does not say which weight is a row's own, so a fitted row must be recognised.
        self._known = KnownRows(X) if self._affinity else None
        of_table = {"neighbors": self.n_neighbors_ - 1, "standardize": self.standardize, **table_options(X)}
        if self._affinity and self.standardize:
            raise ValueError('standardize=True applies only to affinity="nearest_neighbors"')
        options = common_options(self) | ({} if self._affinity else of_table)
        self.model_ = embed(
            self._affinity.fitted(X) if self._affinity else X,
            "table",
            k=min(count, k) if k else None,
            teleport=self.teleport,
            tolerance=None if self.eigen_tol == "auto" else self.eigen_tol or None,
            **options,
        )
        lacking = count - self.model_.info.items
        if lacking:
            warn(f"X: rows that have no affinity to any other: {lacking}")
        return X

    def _find_affinity(self, X: Rows) -> Affinity | None:
        if self.affinity == "nearest_neighbors":
            stays_sparse = scipy.sparse.issparse(X) and X.shape[1] > _MOST_DENSE_COLUMNS and not self.standardize
            return Affinity(X, Nearest(X.copy(), self.n_neighbors_, "euclidean")) if stays_sparse else None
        if self.affinity not in _PRECOMPUTED:
            return Affinity(X, self._kernel(X))
        if X.shape[0] != X.shape[1]:
            raise ValueError(f"X is {X.shape[0]} × {X.shape[1]}, but affinity={self.affinity!r} needs a square matrix")
        if self.affinity == "precomputed":
            return Affinity(X, as_given, largest=float(X.max()))
        return Affinity(X, Nearest(X, self.n_neighbors_, "precomputed"))

    def _place(self, X: Any, model: Model, fitted: npt.NDArray[Any], pick: Pick) -> npt.NDArray[np.float64]:
        """Returns what `pick` takes of each row's placement, or NaN. `fitted` has that of the fitted rows."""
        X = self._check(X, reset=False)
        options = common_options(self, seeded=False)
        equal = self._known.find(X) if self._known else np.full(X.shape[0], -1)
        result = fitted[equal].astype(np.float64)
        new = np.flatnonzero(equal < 0)
        if len(new) and self._affinity:
            rows = self._affinity.new(X if len(new) == X.shape[0] else X[new])
            result[new] = place(model, rows, range(len(fitted), len(fitted) + len(new)), fitted.shape[1], pick, options)
        elif len(new):
            result[new] = place(model, X, range(X.shape[0]), fitted.shape[1], pick, options | table_options(X))[new]
        return result

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.affinity in _PRECOMPUTED
        return tags


class SpectralEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Spectral):
    """scikit-learn's SpectralEmbedding, with `transform`.

    Each column is scikit-learn's times a factor: it has a mean square of its eigenvalue, whatever the number of rows.

    Parameters
    ----------
    n_components : int
        The columns of the embedding. The constant one is dropped, and not counted.
    affinity : "nearest_neighbors", "rbf", "precomputed", "precomputed_nearest_neighbors" or a function
        As in scikit-learn. A function is given rows, and returns their affinity matrix.
    gamma : float or None
        Of the rbf kernel. None is 1 / n_features.
    random_state : int, RandomState or None
        None is the seed 0.
    eigen_tol : float or "auto"
        The largest residual of an eigenvector.
    n_neighbors : int or None
        The nearest rows that each is paired with, itself included. None is 11.
    n_jobs : int or None
        The threads to use. None is all cores.
    teleport : float or None
        The share of pairs drawn at random. 0 is scikit-learn's graph, and None chooses it from the data.
    standardize : bool or None
        Whether to scale each column to variance 1. None does so if their units differ.
    verbose : bool
        Whether work of over a second shows its progress.

    Attributes
    ----------
    embedding_ : array of n_samples × n_components
    eigenvalues_ : array of n_components
        Of the normalised affinity matrix; the Laplacian's are 1 less these.
    model_ : eigenpair.Model
    n_neighbors_, n_features_in_, feature_names_in_ :
        As in scikit-learn.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        affinity: str | Callable[..., Any] = "nearest_neighbors",
        gamma: float | None = None,
        random_state: RandomState = None,
        eigen_tol: float | Literal["auto"] = "auto",
        n_neighbors: int | None = None,
        n_jobs: int | None = None,
        teleport: float | None = 0.0,
        standardize: bool | None = False,
        verbose: bool = True,
    ) -> None:
        self.n_components = n_components
        self.affinity = affinity
        self.gamma = gamma
        self.random_state = random_state
        self.eigen_tol = eigen_tol
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.teleport = teleport
        self.standardize = standardize
        self.verbose = verbose

    @own_names
    def fit(self, X: Any, y: Any = None) -> Self:
        """Embeds the rows of X. It ignores y."""
        check_scalar(self.n_components, "n_components", numbers.Integral, min_val=1)
        X = self._fit_graph(X, self.n_components + 1)
        vectors = self.model_.vectors(**common_options(self, seeded=False)).to_numpy()
        self.embedding_ = self._without_constant(vectors, X)
        self.eigenvalues_ = self.model_.info.eigenvalues[1:]
        self._n_features_out = self.n_components
        if len(self.eigenvalues_) < self.n_components:
            warn(f"X has too few distinct rows for n_components={self.n_components}, so the last columns are 0")
        return self

    def fit_transform(self, X: Any, y: Any = None) -> npt.NDArray[np.floating[Any]]:
        """Embeds the rows of X, and returns `embedding_`."""
        return self.fit(X).embedding_

    @own_names
    def transform(self, X: Any) -> npt.NDArray[np.floating[Any]]:
        """Places new rows. With a precomputed affinity, X has a column for each fitted row.

        A row that was fitted gets its own vector again, and one that has no affinity to any gets zeros.
        """
        check_is_fitted(self)
        k = self.model_.info.k
        fitted = np.c_[np.ones(len(self.embedding_)), self.embedding_[:, : k - 1]]
        return self._without_constant(self._place(X, self.model_, fitted, lambda applied: applied.vectors), X)

    def _without_constant(self, vectors: npt.NDArray[Any], X: Any) -> npt.NDArray[np.floating[Any]]:
        dtype = np.float32 if getattr(X, "dtype", None) == np.float32 else np.float64
        embedding = np.zeros((len(vectors), self.n_components), dtype)
        embedding[:, : vectors.shape[1] - 1] = np.nan_to_num(vectors[:, 1:])
        return embedding

    def _kernel(self, X: Rows) -> Callable[[Rows], Rows]:
        if callable(self.affinity):
            return Function(X, self.affinity)
        return Kernel(X, self.affinity, {"gamma": self.gamma})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class SpectralClustering(ClusterMixin, _Spectral):
    """scikit-learn's SpectralClustering, with `predict`.

    Parameters
    ----------
    n_clusters : int or None
        None chooses the number.
    n_components : int or None
        The eigenvectors to use. None is twice the clusters, and at least 16; or 64 if their number is chosen.
    affinity : "nearest_neighbors", "precomputed", "precomputed_nearest_neighbors", a kernel's name or a function
        As in scikit-learn, whose default is "rbf". A kernel compares all pairs of rows.
    gamma, degree, coef0, kernel_params :
        Of the kernel, as in scikit-learn. A gamma of None is 1.
    n_neighbors, random_state, eigen_tol, n_jobs, teleport, standardize, verbose :
        As in SpectralEmbedding.

    Attributes
    ----------
    labels_ : array of n_samples
        Clusters are numbered from the heaviest. A row that has no affinity to any other has -1.
    n_clusters_ : int
    clustering_ : eigenpair.Clustering
        Describes each cluster.
    model_ : eigenpair.Model
    """

    def __init__(
        self,
        n_clusters: int | None = 8,
        *,
        n_components: int | None = None,
        random_state: RandomState = None,
        gamma: float | None = None,
        affinity: str | Callable[..., Any] = "nearest_neighbors",
        n_neighbors: int | None = None,
        eigen_tol: float | Literal["auto"] = "auto",
        degree: float = 3,
        coef0: float = 1,
        kernel_params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        teleport: float | None = None,
        standardize: bool | None = False,
        verbose: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.random_state = random_state
        self.gamma = gamma
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.eigen_tol = eigen_tol
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.n_jobs = n_jobs
        self.teleport = teleport
        self.standardize = standardize
        self.verbose = verbose

    @own_names
    def fit(self, X: Any, y: Any = None) -> Self:
        """Clusters the rows of X. It ignores y."""
        for name in ("n_clusters", "n_components"):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, numbers.Integral, min_val=1)
        X = self._fit_graph(X, self.n_components or (max(16, 2 * self.n_clusters) if self.n_clusters else 64))
        self._known = self._known or KnownRows(X)
        self.clustering_ = self.model_.cluster(self.n_clusters, **common_options(self))
        self.labels_ = self.clustering_.labels.fillna(-1).to_numpy(np.int64, copy=True)
        self.n_clusters_ = len(self.clustering_.clusters)
        return self

    @own_names
    def predict(self, X: Any) -> npt.NDArray[np.int64]:
        """Gives new rows a cluster, and fitted ones their own. A precomputed X has a column for each fitted row."""
        check_is_fitted(self)
        if self.n_clusters_ == 1:
            return np.zeros(self._check(X, reset=False).shape[0], np.int64)
        labels = self._place(X, self.clustering_.model, self.labels_[:, None], _labels)
        return np.nan_to_num(labels[:, 0], nan=-1).astype(np.int64)

    def _kernel(self, X: Rows) -> Callable[[Rows], Rows]:
        parameters = dict(self.kernel_params or {})
        if not callable(self.affinity):
            parameters |= {"gamma": 1 if self.gamma is None else self.gamma, "degree": self.degree, "coef0": self.coef0}
        return Kernel(X, self.affinity, parameters)


def _labels(new: Any) -> Any:
    return new.predictions[["label"]]
