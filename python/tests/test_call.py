import os
import signal
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import pandas as pd
import psutil
import pytest

import eigenpair
from eigenpair import _progress
from eigenpair._messages import respell

PAIRS = [("a", "b"), ("b", "c"), ("c", "a")]
LONG_JOB = {"data": np.random.default_rng(0).random((2000, 8)), "epochs": 100_000, "threads": 1}


@pytest.mark.parametrize(
    ("message", "spelled"),
    [
        ("use `--as groups`, or `--no-header`", 'use kind="groups", or header=False'),
        ('`--columns 1,to` or `--where "a>0"`', 'columns=["1", "to"] or where="a>0"'),
        ("-k is 0; try --teleport 0.1 (see --help)", "`k` is 0; try teleport=0.1"),
        ("--mpi does not go with --as table, --multi-label", '`mpi` does not go with kind="table", multi_label=True'),
        ('the id "--k `-k 3`" in /a/--b is well-known', 'the id "--k `-k 3`" in /a/--b is well-known'),
    ],
)
def test_flags_become_arguments(message, spelled):
    assert respell(message) == spelled


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (PAIRS, {"k": 0}, "^`k` is 0; it must be above 0$"),
        (PAIRS, {"k": "many"}, "^`k`: expected a whole number"),
        (PAIRS, {"kind": "graph"}, "^`kind` must be one of"),
        (PAIRS, {"neighbors": 3}, r'^`neighbors`.* apply only to a table \(kind="table"\)'),
        ([("a", "b", 1), ("b", "c", -1)], {}, r'^data, row 1 \(from 0\): the weight "-1" is negative; where='),
        (pd.DataFrame(np.eye(5)[:4]), {}, 'rows of features want kind="table"'),
        (np.ones((3, 3), complex), {}, "^data: .* not a real number"),
        (np.ones((0, 4)), {}, "^data: .*no rows"),
        ([], {}, "data has no rows"),
        (pd.DataFrame({"a": [], "b": []}), {}, "^data: .*no rows"),
        ({"a": "b"}, {}, "data is a dict"),
        ("missing.csv", {}, "missing.csv"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_argument(data, arguments, message):
    with pytest.raises(ValueError, match=message):
        eigenpair.embed(data, **arguments)


def test_unknown_keywords_and_ids():
    with pytest.raises(TypeError, match="embed.. got an unexpected keyword argument 'output'"):
        eigenpair.embed(PAIRS, output="x")
    with pytest.raises(KeyError, match='"z"') as caught:
        eigenpair.embed(PAIRS).similar("z")
    assert isinstance(caught.value, ValueError)


def test_notes_are_warnings_at_the_callers_line_and_clean_input_has_none():
    with pytest.warns(eigenpair.EigenpairWarning, match="k is lowered") as caught:
        eigenpair.embed(PAIRS).apply([("d", "a"), ("x", "y")])
    assert {warning.filename for warning in caught} == {__file__}
    with warnings.catch_warnings(action="error"):
        eigenpair.SpectralEmbedding().fit(LONG_JOB["data"][:200]).transform(LONG_JOB["data"][200:300])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal for one process")
def test_long_work_shows_progress_and_an_interrupt_ends_it(monkeypatch, capsys, scratch):
    monkeypatch.setattr(_progress, "PATIENCE", 0)
    shown, programs = [], []

    def interrupt_once_it_trains():
        deadline = time.monotonic() + 30
        while "training [" not in "".join(shown) and time.monotonic() < deadline:
            time.sleep(0.02)
            shown.append(capsys.readouterr().err)
        programs.extend(child for child in psutil.Process().children() if "call" in child.cmdline())
        os.kill(os.getpid(), signal.SIGINT)  # as a notebook does: the program gets none

    threading.Thread(target=interrupt_once_it_trains).start()
    with pytest.raises(KeyboardInterrupt):
        eigenpair.train(**LONG_JOB)
    assert "\reigenpair: training [" in "".join(shown)
    assert len(programs) == 1 and not programs[0].is_running()
    assert list(scratch.iterdir()) == []


def test_a_program_that_is_killed_is_reported():
    def kill(task, done, total):
        for child in psutil.Process().children():
            if "call" in child.cmdline():
                child.kill()

    with pytest.raises(RuntimeError, match="ended with code"):
        eigenpair.train(**LONG_JOB, progress=kill)


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a working folder")
def test_the_program_cleans_up_after_a_python_that_is_killed(scratch):
    die = "lambda *_: os.kill(os.getpid(), 9)"
    script = f"import os, numpy, eigenpair; eigenpair.train(numpy.eye(99), epochs=99_999, progress={die})"
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(scratch)}).returncode == -9
    deadline = time.monotonic() + 10
    while list(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert list(scratch.iterdir()) == []
