"""Times eigenpair.SpectralEmbedding beside scikit-learn's solvers, from the array to the result.

    python bench/embedding.py [roll] [box] [blobs] [wide] [--rows 100000]

An answer is right if the sine of its largest angle to the exact columns is below 0.02. Those come from scikit-learn's
graph, by LOBPCG with multigrid towards a residual of 1e-9. That graph is made once, as its estimator makes it, and
its time is added to each solver's. A solver is stopped once it is slower than a right one, since only the fastest
counts.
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
from sklearn import datasets, manifold, neighbors

import eigenpair

Array = npt.NDArray[np.float64]

SETTINGS: dict[str, Any] = {"n_components": 2, "n_neighbors": 10, "n_jobs": -1, "random_state": 0}
SOLVERS = [("amg", "auto"), ("amg", 1e-5), ("amg", 1e-6), ("amg", 1e-7), ("lobpcg", 1e-5), ("arpack", "auto")]
RIGHT = 0.02
LONGEST = 30.0  # the seconds that a solver may take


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


def solve(settings: dict[str, Any], graph: Any, results: Connection) -> None:
    """Says that it is ready, and then sends a solver's seconds and its answer."""
    warnings.simplefilter("ignore")
    estimator = manifold.SpectralEmbedding(affinity="precomputed", **settings, **SETTINGS)
    results.send(None)
    results.send(timed(estimator, graph))


def run(settings: dict[str, Any], graph: Any, limit: float) -> Any:
    """Returns what a solver sends from a process of its own, or None if it takes longer than the limit."""
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["eigenpair", "pyamg", "sklearn.datasets", "sklearn.manifold"])
    process = context.Process(target=solve, args=(settings, graph, theirs))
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
    start = time.perf_counter()
    graph = neighbors.kneighbors_graph(X, SETTINGS["n_neighbors"], include_self=True, n_jobs=-1)
    graph = 0.5 * (graph + graph.T)
    searching = time.perf_counter() - start
    print(f"{name}: {rows} × {X.shape[1]}; scikit-learn's graph takes {searching:.2f} s", flush=True)
    ours, our_answer = timed(eigenpair.SpectralEmbedding(verbose=False, **SETTINGS), X)
    truth = exact(graph, our_answer)

    def is_right(entrant: str, seconds: float, answer: Array) -> bool:
        sine = np.sin(scipy.linalg.subspace_angles(answer, truth)).max()
        print(f"  {entrant:14} {seconds:6.2f} s  sine {sine:.1e}  {'ok' if sine < RIGHT else 'WRONG'}", flush=True)
        return bool(sine < RIGHT)

    fastest = LONGEST
    for solver, tolerance in SOLVERS:
        entrant = f"{solver} {tolerance}"
        result = run({"eigen_solver": solver, "eigen_tol": tolerance}, graph, fastest)
        if result is None:
            print(f"  {entrant:14} stopped", flush=True)
        elif is_right(entrant, searching + result[0], result[1]):
            fastest = min(fastest, result[0])
    if is_right("eigenpair", ours, our_answer):
        print(f"  ratio {'above ' * (fastest == LONGEST)}{(searching + fastest) / ours:.1f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["roll", "box", "blobs", "wide"])
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    small = [timed(eigenpair.SpectralEmbedding(), make("box", 100))[0] for _ in range(11)]
    print(f"100 rows: {small[0]:.3f} s at first, and then {statistics.median(small[1:]):.3f} s")
    for name in options.data:
        race(name, options.rows)
