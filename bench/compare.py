"""Times `eigenpair embed` beside other libraries, taking turns, and prints medians and ratios.

    pairs, groups, baskets   the solve, against other eigensolvers; every answer is checked
    long                     the solve without teleport, against solvers for small gaps; see shapes.py
    table                    all of the solve, against scikit-learn's neighbour search alone (.npy)
    read                     reading tab-separated pairs, against pandas with each of its parsers

docs/performance.md gives the method.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import solvers
from safetensors.numpy import load_file
from scipy.linalg import subspace_angles
from sklearn.neighbors import NearestNeighbors

Summary = dict[str, Any]  # what `embed --json` printed
Peers = Mapping[str, Callable[[], Any]]  # the calls to time
Comparison = tuple[dict[str, float], dict[str, str]]  # each entrant's seconds, and a remark on its answer

PAUSE = 0.3  # seconds before each entrant, in which the last one's BLAS threads stop spinning


def embed(options: argparse.Namespace, path: str, kind: str) -> tuple[Summary, solvers.Tensors]:
    """Returns what `embed --json` printed, and the model's tensors."""
    with tempfile.NamedTemporaryFile() as model:
        command = [
            options.binary,
            "embed",
            path,
            "--as",
            kind,
            "-k",
            str(options.k),
            "-o",
            model.name,
            "--json",
            "--quiet",
        ]
        if options.job == "long":
            command += ["--teleport", "0"]
        return json.loads(subprocess.check_output(command)), load_file(model.name)


def take_turns(
    options: argparse.Namespace,
    path: str,
    kind: str,
    stage: str,
    prepare_peers: Callable[[Summary, solvers.Tensors], Peers],
) -> tuple[dict[str, float], dict[str, Any], Summary, solvers.Tensors]:
    """Returns each entrant's median time, each peer's last answer, and our last summary and model."""
    seconds: dict[str, list[float]] = {"eigenpair": []}
    answers: dict[str, Any] = {}
    peers: Peers = {}
    for _ in range(options.runs):
        time.sleep(PAUSE)
        summary, model = embed(options, path, kind)
        seconds["eigenpair"].append(summary["seconds"][stage])
        peers = peers or prepare_peers(summary, model)
        for name, call in peers.items():
            time.sleep(PAUSE)
            start = time.perf_counter()
            answers[name] = call()
            seconds.setdefault(name, []).append(time.perf_counter() - start)
    return {name: statistics.median(runs) for name, runs in seconds.items()}, answers, summary, model


def compare_solvers(options: argparse.Namespace, path: str) -> Comparison:
    available = solvers.FOR_PAIRS if options.job == "pairs" else solvers.FOR_GROUPS
    operator: solvers.Operator | None = None

    def prepare(summary: Summary, model: solvers.Tensors) -> Peers:
        nonlocal operator
        operator = solvers.Operator(model, summary["teleport"])
        return {name: available[name](operator, options.k) for name in options.peers or available}

    seconds, answers, _, model = take_turns(options, path, options.job, "solve", prepare)
    assert operator is not None
    answers["eigenpair"] = model["vectors"] * operator.root[:, None]
    checks = {name: operator.ritz(vectors) for name, vectors in answers.items()}
    # Ritz values are at most the true ones, so values below another entrant's prove a miss.
    highest = np.max([values for values, _ in checks.values()], axis=0)
    remarks: dict[str, str] = {}
    for name, (values, residual) in checks.items():
        right = (highest - values).max() < 3 * solvers.TOLERANCE and residual < 1.5 * solvers.TOLERANCE
        remarks[name] = f"residual {residual:.1e}, last eigenvalue {values[-1]:.4f}" + ("" if right else ", WRONG")
    return seconds, remarks


def compare_long(options: argparse.Namespace, path: str) -> Comparison:
    """Judges each answer by its angle to that of shift-invert, since residuals say little here."""

    def prepare(_: Summary, model: solvers.Tensors) -> Peers:
        operator = solvers.Operator(model, 0)
        return {name: solver(operator, options.k) for name, solver in solvers.FOR_LONG.items()}

    seconds, answers, _, model = take_turns(options, path, "pairs", "solve", prepare)
    answers["eigenpair"] = model["vectors"] * np.sqrt(model["weights"])[:, None]
    sines = {name: np.sin(subspace_angles(vectors, answers["invert"]).max()) for name, vectors in answers.items()}
    return seconds, {name: f"sine {sine:.0e}" + ("" if sine < 0.02 else ", WRONG") for name, sine in sines.items()}


def compare_tables(options: argparse.Namespace, path: str) -> Comparison:
    rows = np.load(path)
    rows = rows.reshape(len(rows), -1).astype(np.float32)
    search = NearestNeighbors(n_neighbors=10, algorithm="brute", n_jobs=-1)
    peers = {"sklearn": lambda: search.fit(rows).kneighbors()}
    seconds, _, summary, _ = take_turns(options, path, "table", "solve", lambda *_: peers)
    return seconds, {"eigenpair": f"recall {summary['recall']}" if summary["recall"] else "exact", "sklearn": "exact"}


def compare_reading(options: argparse.Namespace, path: str) -> Comparison:
    def read(engine: str) -> Any:
        table = pd.read_csv(path, sep="\t", header=None, engine=engine)
        return pd.factorize(pd.concat([table[0], table[1]], ignore_index=True))[1]

    engines = {"pandas": lambda: read("c"), "pyarrow": lambda: read("pyarrow")}
    seconds, answers, summary, _ = take_turns(options, path, "pairs", "read", lambda *_: engines)
    return seconds, {"eigenpair": f"{summary['items']} ids"} | {
        name: f"{len(ids)} ids" for name, ids in answers.items()
    }


JOBS = dict.fromkeys(["pairs", "groups", "baskets"], compare_solvers) | {
    "long": compare_long,
    "table": compare_tables,
    "read": compare_reading,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("files", nargs="+")
    parser.add_argument("-k", type=int, default=64)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--binary", default="eigenpair")
    parser.add_argument("--peers", nargs="+", choices=solvers.FOR_PAIRS | solvers.FOR_GROUPS)
    options = parser.parse_args()
    ratios = []
    for path in options.files:
        seconds, remarks = JOBS[options.job](options, path)
        print(path)
        for name, median in seconds.items():
            print(f"  {name:10}{median:9.3f} s  {remarks[name]}")
        if "WRONG" in remarks["eigenpair"]:
            sys.exit("eigenpair's answer is wrong")
        ours = seconds.pop("eigenpair")
        ratios.append(min(seconds.values()) / ours)
        print(f"  fastest peer / eigenpair: {ratios[-1]:.1f}", flush=True)
    print(f"geometric mean: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
