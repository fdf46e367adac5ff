"""Times eigenpair.SpectralEmbedding beside scikit-learn's solvers, from the array to the result.

    python bench/embedding.py [roll] [box] [blobs] [wide] [--rows 100000]

An answer is right if the sine of its largest angle to the exact columns is below 0.02. Those come from scikit-learn's
graph, by LOBPCG with multigrid to a residual of 1e-9. A solver is stopped once it is slower than a right one of
scikit-learn's, since only the fastest counts.
"""

import argparse
import multiprocessing
import statistics
import time
import warnings
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import numpy.typing as npt
import pyamg
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from sklearn import datasets, manifold

import eigenpair

Array = npt.NDArray[np.float64]

SETTINGS: dict[str, Any] = {"n_components": 2, "n_neighbors": 10, "n_jobs": -1, "random_state": 0}
RIGHT = 0.02


def make(name: str, rows: int) -> Array:
    """Returns a data set whose graph is connected."""
    random = np.random.default_rng(0)
    roll: Array = datasets.make_swiss_roll(rows, random_state=0)[0]
    if name == "roll":
        return roll
    if name == "box":
        return random.random((rows, 3)) * [1, 1.3, 1.7]
    if name == "blobs":
        return np.asarray(datasets.make_blobs(rows, 10, centers=3, cluster_std=4, random_state=0)[0])
    turn = scipy.linalg.orth(random.standard_normal((64, 3)))
    return np.asarray(roll @ turn.T + 0.1 * random.standard_normal((rows, 64)))


def timed(estimator: Any, X: Array) -> tuple[float, Array]:
    """Returns the seconds of fit_transform, and its answer."""
    start = time.perf_counter()
    answer = estimator.fit_transform(X)
    return time.perf_counter() - start, answer


def enter(solver: str, X: Array, results: Connection) -> None:
    """Says that it is ready, and then sends a solver's seconds, its answer and its graph."""
    warnings.simplefilter("ignore")
    estimator = manifold.SpectralEmbedding(eigen_solver=solver, **SETTINGS)
    estimator.fit(X[:200])
    results.send(None)
    results.send((*timed(estimator, X), estimator.affinity_matrix_))


def run(solver: str, X: Array, limit: float | None) -> Any:
    """Returns what a solver sends from a process of its own, or None if it takes longer than the limit."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=enter, args=(solver, X, theirs))
    process.start()
    theirs.close()
    ours.recv()
    result = ours.recv() if ours.poll(limit) else None
    process.kill()
    return result


def exact(graph: Any, start: Array) -> Array:
    """Returns the exact columns. A random vector joins the start, so that one which it missed is found."""
    laplacian, root = scipy.sparse.csgraph.laplacian(graph, normed=True, return_diag=True)
    root = root[:, None]
    shifted = scipy.sparse.csr_matrix(laplacian + 1e-9 * scipy.sparse.eye(len(root)))
    cycle = pyamg.smoothed_aggregation_solver(shifted, B=root).aspreconditioner()
    guess = np.c_[root * start, np.random.default_rng(0).standard_normal(len(root))]
    with warnings.catch_warnings(action="ignore"):  # the last vector need not converge
        values, vectors = scipy.sparse.linalg.lobpcg(
            shifted, guess, M=cycle, Y=root, tol=1e-9, largest=False, maxiter=30
        )
    return np.asarray(vectors[:, np.argsort(values)[: start.shape[1]]] / root)


def race(name: str, rows: int) -> None:
    """Prints one table."""
    X = make(name, rows)
    print(f"{name}: {rows} × {X.shape[1]}", flush=True)
    truth, fastest = None, None

    def is_right(entrant: str, seconds: float, answer: Array) -> bool:
        sine = np.sin(scipy.linalg.subspace_angles(answer, truth)).max()
        print(f"  {entrant:10} {seconds:6.2f} s  sine {sine:.1e}  {'ok' if sine < RIGHT else 'WRONG'}", flush=True)
        return bool(sine < RIGHT)

    for solver in ("amg", "arpack", "lobpcg"):
        result = run(solver, X, fastest)
        if result is None:
            print(f"  {solver:10} stopped", flush=True)
            continue
        seconds, answer, graph = result
        truth = exact(graph, answer) if truth is None else truth
        if is_right(solver, seconds, answer):
            fastest = min(seconds, fastest or seconds)
    seconds, answer = timed(eigenpair.SpectralEmbedding(verbose=False, **SETTINGS), X)
    if is_right("eigenpair", seconds, answer) and fastest:
        print(f"  ratio {fastest / seconds:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["roll", "box", "blobs", "wide"])
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    small = [timed(eigenpair.SpectralEmbedding(), make("box", 100))[0] for _ in range(11)]
    print(f"100 rows: {small[0]:.3f} s at first, and then {statistics.median(small[1:]):.3f} s")
    for name in options.data:
        race(name, options.rows)
