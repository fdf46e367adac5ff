import os
import subprocess
import tempfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session", autouse=True)
def program(tmp_path_factory):
    """Builds the program, unless EIGENPAIR_PROGRAM names one. Processes that the tests start find the source too."""
    with pytest.MonkeyPatch.context() as patch:
        if not os.environ.get("EIGENPAIR_PROGRAM"):
            folder = tmp_path_factory.mktemp("program")
            subprocess.run(["go", "build", "-o", folder, "./cmd/eigenpair"], cwd=CHECKOUT, check=True)
            patch.setenv("EIGENPAIR_PROGRAM", str(next(folder.iterdir())))
        patch.setenv("PYTHONPATH", str(CHECKOUT / "python" / "src"))
        yield os.environ["EIGENPAIR_PROGRAM"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Runs each test in a folder of its own, and fails it if the package leaves a temporary file."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.chdir(tmp_path)
    yield folder
    assert list(folder.glob("eigenpair*")) == []
