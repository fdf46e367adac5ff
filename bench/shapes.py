"""Writes long graphs, as FOLDER/roll.tsv, grid.tsv, box.tsv and path.tsv: python shapes.py ITEMS FOLDER

The roll and the box pair random points with their 10 nearest. The box has a fifth of the items, and the path
a twentieth. The grid's ids are shuffled.
"""

import pathlib
import sys

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from solvers import Array

NEIGHBORS = 10


def with_nearest(points: Array) -> Array:
    nearest = KDTree(points).query(points, 1 + NEIGHBORS, workers=-1)[1][:, 1:]
    return np.column_stack([np.arange(nearest.size) // NEIGHBORS, nearest.ravel()])


def roll(items: int, rng: np.random.Generator) -> Array:
    angle = rng.uniform(1.5 * np.pi, 4.5 * np.pi, items)
    return with_nearest(np.column_stack([angle * np.cos(angle), rng.uniform(0, 21, items), angle * np.sin(angle)]))


def grid(items: int, rng: np.random.Generator) -> Array:
    columns = round((items / 1.6) ** 0.5)
    cells = np.arange(items - items % columns)
    across, down = cells[(cells + 1) % columns > 0], cells[:-columns]
    pairs = np.concatenate([np.column_stack([across, across + 1]), np.column_stack([down, down + columns])])
    shuffled: Array = rng.permutation(len(cells))[pairs]
    return shuffled


def box(items: int, rng: np.random.Generator) -> Array:
    return with_nearest(rng.uniform(0, [1, 1.3, 1.7], (items // 5, 3)))


def path(items: int, _: np.random.Generator) -> Array:
    return np.add.outer(np.arange(items // 20), [0, 1])


def main() -> None:
    items, folder = int(sys.argv[1]), pathlib.Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for shape in roll, grid, box, path:
        pairs = pd.DataFrame(shape(items, np.random.default_rng(1)))
        pairs.to_csv(folder / f"{shape.__name__}.tsv", sep="\t", header=False, index=False)


if __name__ == "__main__":
    main()
