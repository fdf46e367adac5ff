"""What the estimators share."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import joblib
import numpy as np
import numpy.typing as npt
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from ._inputs import Data, to_pandas
from ._messages import NothingKnownError, renaming
from ._model import Model
from ._results import Applied

RandomState = int | np.random.RandomState | None
Pick = Callable[[Applied], Any]
"""Takes a frame from the result of `apply`."""

_P = ParamSpec("_P")
_R = TypeVar("_R")
_ROW = "row number"  # the column of ids that a frame is given, so that none of its own is taken for that
_NAMES = {
    "data": "X",
    "labels": "y",
    "k": "n_components",
    "n": "n_clusters",
    "neighbors": "n_neighbors",
    "tolerance": "eigen_tol",
    "seed": "random_state",
    "threads": "n_jobs",
}


def own_names(method: Callable[_P, _R]) -> Callable[_P, _R]:
    """Makes a method's messages name the estimators' arguments."""

    @functools.wraps(method)
    def renamed(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        with renaming(**_NAMES):
            return method(*args, **kwargs)

    return renamed


def common_options(estimator: Any, *, seeded: bool = True) -> dict[str, Any]:
    """Returns the options for `random_state`, `n_jobs` and `verbose`."""
    seed = estimator.random_state if seeded else None
    if seed is not None and not isinstance(seed, int | np.integer):
        seed = check_random_state(seed).randint(2**31)
    threads = None if estimator.n_jobs is None else joblib.effective_n_jobs(estimator.n_jobs)
    return {"seed": seed, "threads": threads, "progress": bool(estimator.verbose)}


def table_of(estimator: Any, X: Any, *, reset: bool, missing: bool = False) -> Any:
    """Checks X as scikit-learn does. A frame stays one if it has categories, or if `missing` cells are allowed."""
    if not hasattr(X, "columns") or not missing and _has_only_numbers(X):
        finite = "allow-nan" if missing else True
        least = 2 if reset else 1
        return validate_data(
            estimator, X, reset=reset, accept_sparse="csr", ensure_all_finite=finite, ensure_min_samples=least
        )
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    frame = to_pandas(X)
    if len(frame) < (2 if reset else 1):
        raise ValueError(f"X has {len(frame)} samples, which is too few")
    if not hasattr(estimator, "feature_names_in_"):  # then columns go by position, as an array's do
        frame = frame.set_axis([f"column {j + 1}" for j in range(frame.shape[1])], axis="columns")
    return frame.set_axis(pd.RangeIndex(len(frame))).assign(**{_ROW: np.arange(len(frame))})


def _has_only_numbers(frame: Any) -> bool:
    """Takes a frame of pandas or of polars."""
    if isinstance(frame, pd.DataFrame):
        return all(map(is_numeric_dtype, frame.dtypes))
    return hasattr(frame, "dtypes") and all(dtype.is_numeric() for dtype in frame.dtypes)


def table_options(X: Any) -> dict[str, Any]:
    """Returns the options that make every column of a checked X a feature."""
    return {"id": _ROW, "columns": list(X.columns[:-1])} if isinstance(X, pd.DataFrame) else {}


def place(
    model: Model, data: Data, ids: range, width: int, pick: Pick, options: dict[str, Any]
) -> npt.NDArray[np.float64]:
    """Returns a row of `width` numbers for each of the ids of some new data, or NaN if it touches nothing known."""
    if model.info.kind == "counts" and not (data != 0).sum():
        return np.full((len(ids), width), np.nan)
    try:
        picked = pick(model.apply(data, **options))
    except NothingKnownError:
        return np.full((len(ids), width), np.nan)
    placed: npt.NDArray[np.float64] = picked.reindex(ids).to_numpy(np.float64, copy=True, na_value=np.nan)
    return placed
