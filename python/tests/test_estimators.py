import pickle
import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.linalg
import scipy.sparse
from sklearn import cluster, manifold
from sklearn.datasets import load_digits, make_blobs, make_moons, make_swiss_roll
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from eigenpair import EigenpairWarning, FewLabelClassifier, SpectralClustering, SpectralEmbedding

CLOUD = np.random.default_rng(0).random((240, 2)) * [2.3, 1.5]


def wide_rbf(X):
    return rbf_kernel(X, gamma=3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [SpectralEmbedding(), SpectralClustering(), FewLabelClassifier(4)], ids=repr)
def test_passes_the_checks_of_scikit_learn(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize(
    ("settings", "X"),
    [
        ({"n_neighbors": 10}, CLOUD),
        ({"affinity": "rbf", "gamma": 3.0}, CLOUD),
        ({"affinity": wide_rbf}, CLOUD),
        ({"affinity": "precomputed"}, wide_rbf(CLOUD)),
        ({"affinity": "precomputed"}, kneighbors_graph(CLOUD, 8)),
        ({"affinity": "precomputed_nearest_neighbors", "n_neighbors": 10}, pairwise_distances(CLOUD)),
    ],
)
def test_columns_are_those_of_scikit_learn(settings, X):
    with warnings.catch_warnings(action="ignore"):  # of a graph that is not symmetric
        theirs = manifold.SpectralEmbedding(3, random_state=0, **settings).fit_transform(X)
    ours = SpectralEmbedding(3, **settings)
    embedding = ours.fit_transform(X)
    cosines = np.sum(embedding * theirs, axis=0) / np.linalg.norm(embedding, axis=0) / np.linalg.norm(theirs, axis=0)
    assert np.all(np.abs(cosines) > 0.9999)
    assert np.array_equal(ours.transform(X[5:9]), embedding[5:9])


def test_new_rows_of_a_kernel_get_the_nystrom_extension():
    old, new = CLOUD[:200], CLOUD[200:]
    weights = rbf_kernel(new, old, gamma=3)
    fitted = SpectralEmbedding(affinity="precomputed").fit(wide_rbf(old))
    expected = weights @ fitted.embedding_ / weights.sum(axis=1, keepdims=True) / fitted.eigenvalues_
    assert np.allclose(fitted.transform(weights), expected, atol=1e-4)
    assert np.array_equal(fitted.transform(np.zeros((1, 200))), [[0, 0]])
    for settings in {"affinity": "rbf", "gamma": 3}, {"affinity": wide_rbf}:
        assert np.allclose(SpectralEmbedding(**settings).fit(old).transform(new), expected, atol=1e-3)


def test_new_rows_lie_in_order_along_a_roll():
    X, position = make_swiss_roll(3000, random_state=0)
    placed = SpectralEmbedding().fit(X[:2500]).transform(X[2500:])
    assert abs(pd.Series(placed[:, 0]).corr(pd.Series(position[2500:]), method="spearman")) > 0.99


def test_a_row_without_affinity_keeps_its_place():
    weights = scipy.linalg.block_diag([[0]], np.ones((5, 5)), np.ones((4, 4)))
    with pytest.warns(EigenpairWarning, match="no affinity to any other: 1"):
        labels = SpectralClustering(2, affinity="precomputed").fit_predict(weights)
    assert labels.tolist() == [-1] + [0] * 5 + [1] * 4


@pytest.mark.parametrize("settings", [{"affinity": "nearest_neighbors"}, {"affinity": "rbf", "gamma": 60}])
def test_clusters_the_moons_as_scikit_learn_does_and_predicts(settings):
    X, moon = make_moons(500, noise=0.05, random_state=0)
    ours = SpectralClustering(2, **settings).fit(X[:400])
    with warnings.catch_warnings(action="ignore"):  # of a graph in two parts
        theirs = cluster.SpectralClustering(2, random_state=0, **settings).fit(X[:400])
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert adjusted_rand_score(np.r_[ours.labels_, ours.predict(X[400:])], moon) == 1


def test_fitted_rows_are_predicted_as_they_were_clustered():
    frame = pd.DataFrame({"x": CLOUD[:, 0], "y": CLOUD[:, 1], "kind": "all alike"})
    for X in CLOUD, frame:
        fitted = SpectralClustering(9).fit(X)
        assert np.array_equal(fitted.predict(X[::-1]), fitted.labels_[::-1])


def test_few_labels_beat_a_regression_on_digits():
    X, digit = load_digits(return_X_y=True)
    y = np.where(np.arange(1200) < 50, digit[:1200], -1)
    ours = FewLabelClassifier().fit(X[:1200], y)
    theirs = LogisticRegression().fit(X[:50], y[:50])
    assert ours.score(X[1200:], digit[1200:]) > theirs.score(X[1200:], digit[1200:]) + 0.03
    assert np.mean(ours.transduction_ == digit[:1200]) > 0.85
    assert ours.score(X[:1200], y) > 0.95


def test_the_classifier_takes_messages_and_frames():
    messages = ["win cash now", "cash prize win", "prize now", "lunch at noon", "noon lunch ok", "ok at noon", "?"]
    text = FewLabelClassifier().fit(messages, ["spam", "spam", -1, "ham", "ham", "ham", None])
    assert text.transduction_.tolist() == ["spam"] * 3 + ["ham"] * 4
    assert text.predict(["a prize", "zzz", "lunch"]).tolist() == ["spam", "ham", "ham"]
    assert np.allclose(text.predict_proba(["zzz"]), [[0.6, 0.4]])

    side = np.arange(60) % 2
    frame = pd.DataFrame({"id": side * 9 + CLOUD[:60, 0], "city": np.array(["Oslo", "Rome", None])[np.arange(60) % 3]})
    fitted = FewLabelClassifier().fit(frame.set_axis([7] * 60), np.where(np.arange(60) < 12, side, -1))
    assert fitted.predict(pl.from_pandas(frame)).tolist() == side.tolist()


def test_searches_in_parallel_and_is_pickled_for_another_process(tmp_path):
    X, y = make_blobs(150, centers=3, cluster_std=0.5, random_state=0)
    pipeline = make_pipeline(SpectralEmbedding(), LogisticRegression())
    grid = [
        {"spectralembedding__n_components": [1, 3]},
        {"spectralembedding": [SpectralEmbedding(3)], "logisticregression": [FewLabelClassifier(4)]},
    ]
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert np.all(search.cv_results_["mean_test_score"][1:] > 0.95)
    parts = GridSearchCV(SpectralClustering(), {"n_clusters": [2, 3]}, scoring="adjusted_rand_score", cv=2, n_jobs=2)
    assert parts.fit(X, y).best_params_ == {"n_clusters": 3}

    fitted = [search.best_estimator_, parts.best_estimator_, FewLabelClassifier(4).fit(X, y)]
    script = (
        "import pickle, sys; X, fitted = pickle.load(sys.stdin.buffer); print([f.predict(X).tolist() for f in fitted])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((X + 0.01, fitted)))
    assert printed.decode().strip() == str([f.predict(X + 0.01).tolist() for f in fitted])


@pytest.mark.parametrize(
    ("estimator", "X", "message"),
    [
        (SpectralEmbedding(n_neighbors=1500), np.arange(4000.0).reshape(-1, 2), "neighbors is 1499"),
        (SpectralEmbedding(eigen_tol=-1), CLOUD, "`eigen_tol` is -1"),
        (SpectralEmbedding(affinity="nearest"), CLOUD, "affinity is 'nearest'"),
        (SpectralEmbedding(affinity="precomputed"), CLOUD, "square"),
        (SpectralEmbedding(affinity="precomputed"), -np.ones((4, 4)), "Negative"),
        (SpectralEmbedding(), CLOUD * 1e300, r"^X, row 0 \(from 0\): "),
        (SpectralClustering(30), CLOUD[:20], "`n_clusters` is 30"),
    ],
)
def test_refusals_name_the_estimators_arguments(estimator, X, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X)


def test_python_holds_no_copy_of_the_input():
    X = np.asfortranarray(np.random.default_rng(0).random((2000, 1500), np.float32))
    tracemalloc.start()
    fitted = SpectralEmbedding().fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).transform(X[:3]), fitted.embedding_[:3])


def test_a_wide_sparse_matrix_is_never_made_dense():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    words = np.array([rng.choice(30, 12, replace=False) + 30 * topic for topic in y]) * 100_000
    X = scipy.sparse.csr_array((np.ones(words.size), words.ravel(), np.arange(301) * 12), (300, 10_000_000))  # 12 GB
    classifier = FewLabelClassifier(8).fit(X[:240], np.where(np.arange(240) < 30, y[:240], -1))
    assert (classifier.transduction_ == y[:240]).all()
    assert (classifier.predict(X[240:]) == y[240:]).all()
    assert np.allclose(classifier.predict_proba(0 * X[:2]), 1 / 3)
    assert classifier.model_.vectors().index.tolist() == list(range(240))
    clustering = SpectralClustering(3).fit(X[:240])
    assert adjusted_rand_score(y, np.concatenate([clustering.labels_, clustering.predict(X[240:])])) == 1
