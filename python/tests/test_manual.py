import doctest
import re
from pathlib import Path

import numpy as np
import pandas as pd

CHECKOUT = Path(__file__).parents[2]


def test_the_manuals_examples_print_what_it_shows():
    results = doctest.testfile(str(CHECKOUT / "docs" / "python.md"), module_relative=False, encoding="utf-8")
    assert results.attempted > 10 and results.failed == 0


def test_the_readmes_lines_run():
    (lines,) = re.findall(r"```python\n(.*?)```", (CHECKOUT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    X = np.random.default_rng(0).random((60, 3))
    orders = pd.DataFrame({"user": ["u17", "u2", "u2"], "item": ["tea", "tea", "jam"]})
    names = {"X": X[:50], "X_new": X[50:], "orders": orders}
    exec(lines, names)
    assert names["xy"].shape == (10, 2) and names["best"]["item"].tolist() == ["jam"]
