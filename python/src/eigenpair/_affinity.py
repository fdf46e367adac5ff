"""The graphs that scikit-learn's `affinity` names, other than that of nearest rows, as pairs for the program."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse
from sklearn import config_context
from sklearn.metrics import pairwise_kernels
from sklearn.neighbors import NearestNeighbors

from ._call import Call
from ._files import CHUNK_CELLS, PARQUET
from ._ids import Ids
from ._inputs import Given, Written
from ._messages import NothingKnownError

Rows = Any  # an array or a sparse matrix, of two dimensions

_SCHEMA = pa.schema({"source": pa.int32(), "target": pa.int32(), "weight": pa.float32()})
_LEAST_WEIGHT = 1e-20  # as a fraction of the largest; the solver's float32 could not weigh an item that has only less


class Affinity:
    """Says how alike any row is to each of the rows that were fitted.

    `weigh` takes some rows, and returns those weights. A fitted row's weight to itself is left out, as in scikit-learn.
    """

    def __init__(self, X: Rows, weigh: Callable[[Rows], Rows], *, largest: float = 1.0) -> None:
        self._weigh = weigh
        self._largest = largest or 1.0
        self._count: int = X.shape[0]

    def fitted(self, X: Rows) -> Written:
        """Returns the pairs among the fitted rows."""
        return Written(lambda call, name: self._write(call, name, X, 0))

    def new(self, X: Rows) -> Written:
        """Returns the pairs that join new rows to the fitted ones, whose numbers they continue."""
        return Written(lambda call, name: self._write(call, name, X, self._count))

    def _write(self, call: Call, name: str, X: Rows, first: int) -> Given:
        pairs = 0
        with pq.ParquetWriter(call.folder / name, _SCHEMA, **PARQUET) as file:
            for start, block in self._blocks(X):
                if (block.data < 0).any():
                    raise ValueError("Negative values in data: an affinity must be 0 or more, and larger means closer")
                source, weight = block.row + (first + start), block.data / self._largest
                kept = (source != block.col) & ~(weight < _LEAST_WEIGHT)
                file.write_table(pa.table([source[kept], block.col[kept], weight[kept].astype("f4")], schema=_SCHEMA))
                pairs += kept.sum()
        if not pairs:
            raise NothingKnownError("X: no row has an affinity above 0 to another")
        ids = Ids(pd.RangeIndex(first, first + X.shape[0]), ordered=True)
        return Given(name, "pairs", lambda _: {"items": ids})

    def _blocks(self, X: Rows) -> Iterator[tuple[int, Any]]:
        """Yields the weights of a few rows at a time. Those of a kernel are never all in memory."""
        weigh = self._weigh
        width = self._count
        if not isinstance(weigh, Kernel):
            X, weigh = weigh(X), as_given
            if scipy.sparse.issparse(X):
                X, width = X.tocsr(), X.nnz // X.shape[0] + 1
        step = max(1, CHUNK_CELLS // width)
        for start in range(0, X.shape[0], step):
            yield start, scipy.sparse.coo_array(weigh(X[start : start + step]))


def as_given(X: Rows) -> Rows:
    """Weighs the rows of a precomputed affinity."""
    return X


class Kernel:
    """Weighs rows by one of scikit-learn's kernels."""

    def __init__(self, X: Rows, metric: Any, parameters: dict[str, Any]) -> None:
        self._X = X.astype(np.float64)  # a copy, so that later changes to X do not reach the model
        self._metric = metric
        self._parameters = parameters

    def __call__(self, X: Rows) -> Rows:
        return pairwise_kernels(X, self._X, metric=self._metric, filter_params=True, **self._parameters)


class Function:
    """Weighs rows by a function from all rows to their affinity matrix."""

    def __init__(self, X: Rows, function: Callable[[Rows], Rows]) -> None:
        self._X = X.copy()
        self._function = function

    def __call__(self, X: Rows) -> Rows:
        if X.shape == self._X.shape and np.array_equal(_row_keys(X), _row_keys(self._X)):
            return self._function(X)
        count = self._X.shape[0]
        stack = scipy.sparse.vstack if scipy.sparse.issparse(self._X) else np.vstack
        return scipy.sparse.csr_array(self._function(stack([self._X, X])))[count:, :count]


class Nearest:
    """Gives a weight of 1 to each row's nearest, by one of scikit-learn's metrics."""

    def __init__(self, X: Rows, n_neighbors: int, metric: str) -> None:
        self._search = NearestNeighbors(n_neighbors=n_neighbors, metric=metric).fit(X)

    def __call__(self, X: Rows) -> Rows:
        with config_context(working_memory=32):  # MiB of distances at a time
            return self._search.kneighbors_graph(X, mode="connectivity")


class KnownRows:
    """Recognises the rows that were fitted, without keeping them."""

    def __init__(self, X: Rows) -> None:
        self._keys, self._first = np.unique(_row_keys(X), return_index=True)

    def find(self, X: Rows) -> npt.NDArray[np.intp]:
        """Returns for each row the number of a fitted row that equals it, or -1."""
        at = pd.Index(self._keys).get_indexer(_row_keys(X))
        return np.where(at >= 0, self._first[at], -1)


def _row_keys(X: Rows) -> npt.NDArray[np.uint64]:
    """Returns a hash of each row, which equal rows share whether they are sparse or dense."""

    def key(columns: npt.NDArray[Any], values: npt.NDArray[Any]) -> bytes:
        kept = values != 0
        content = columns[kept].astype(np.int64).tobytes() + values[kept].astype(np.float64).tobytes()
        return hashlib.blake2b(content, digest_size=8).digest()

    if isinstance(X, pd.DataFrame):  # whose last column numbers the rows
        return np.asarray(pd.util.hash_pandas_object(X.iloc[:, :-1], index=False))
    if scipy.sparse.issparse(X):
        X = X if X.has_sorted_indices else X.sorted_indices()
        keys = (key(X.indices[a:b], X.data[a:b]) for a, b in zip(X.indptr, X.indptr[1:], strict=False))
    else:
        columns = np.arange(X.shape[1])
        keys = (key(columns, row) for row in X)
    return np.frombuffer(b"".join(keys), dtype=np.uint64)
