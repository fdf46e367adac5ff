"""Scores `eigenpair cluster` and `eigenpair export --map` beside their peers.

    clusters FOLDER...   the adjusted Rand index against labels.tsv, beside k-means on our own vectors
    map FOLDER...        trustworthiness and time on table.csv, beside umap-learn

A folder holds labels.tsv, and one of pairs.tsv, table.csv and groups.tsv. docs/guide-clusters.md gives the figures.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

KINDS = {"pairs.tsv": "pairs", "table.csv": "table", "groups.tsv": "groups"}


class Model:
    """A model of a folder's data, in a scratch folder."""

    def __init__(self, binary: str, data: Path, scratch: str) -> None:
        name = next(name for name in KINDS if (data / name).exists())
        self.binary, self.path, self.output = binary, f"{scratch}/model", f"{scratch}/out.csv"
        self.side = ["--on", "groups"] if KINDS[name] == "groups" else []
        self.run("embed", str(data / name), "--as", KINDS[name], "-o", self.path)

    def run(self, *arguments: str) -> None:
        subprocess.run([self.binary, *arguments, "--quiet"], check=True, stdout=subprocess.DEVNULL)

    def table(self, command: str, *flags: str) -> pd.DataFrame:
        """Runs a command that writes a table, and reads that."""
        self.run(command, self.path, *flags, *self.side, "-o", self.output)
        return pd.read_csv(self.output, dtype={"id": str}, keep_default_na=False).set_index("id")


def score_clusters(binary: str, data: Path, scratch: str) -> dict[str, float]:
    """Textbook spectral clustering is k-means on the unit rows of as many columns as there are classes."""
    truth = pd.read_csv(data / "labels.tsv", sep="\t", header=None, dtype=str, keep_default_na=False).set_index(0)[1]
    model, count = Model(binary, data, scratch), truth.nunique()
    parts = {"eigenpair": model.table("cluster", "-n", str(count))["cluster"]}
    peers = {"textbook": model.table("export").iloc[:, :count], "k-means": model.table("export", "--unit")}
    for peer, vectors in peers.items():
        parts[peer] = pd.Series(KMeans(count, n_init=10, random_state=0).fit_predict(normalize(vectors)), vectors.index)
    parts["without -n"] = model.table("cluster")["cluster"]
    ids = truth.index.intersection(parts["eigenpair"].index)
    scores = {entrant: adjusted_rand_score(truth[ids], part[ids]) for entrant, part in parts.items()}
    return scores | {"classes": count, "chosen": parts["without -n"].nunique()}


def score_map(binary: str, data: Path, scratch: str) -> dict[str, float]:
    """Our time runs from the file of rows to the map. That of umap-learn is for rows in memory, after a warm-up."""
    import umap  # only this job needs it

    rows = pd.read_csv(data / "table.csv").set_index("id").to_numpy(np.float32)
    umap.UMAP(n_epochs=11).fit(rows)  # compiles the code for this size
    start = time.perf_counter()
    theirs = umap.UMAP().fit_transform(rows)
    middle = time.perf_counter()
    ours = Model(binary, data, scratch).table("export", "--map")
    end = time.perf_counter()
    return {
        "eigenpair": trustworthiness(rows, ours, n_neighbors=10),
        "umap-learn": trustworthiness(rows, theirs, n_neighbors=10),
        "our seconds": end - middle,
        "their seconds": middle - start,
    }


def main() -> None:
    jobs = {"clusters": score_clusters, "map": score_map}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--binary", default="eigenpair")
    options = parser.parse_args()
    for data in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            figures = jobs[options.job](options.binary, data, scratch)
        print(f"{data.name:18}", *(f"{name} {value:.4g}" for name, value in figures.items()), sep="  ", flush=True)


if __name__ == "__main__":
    main()
