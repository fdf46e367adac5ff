import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
JOB = """
import eigenpair
model = eigenpair.embed([(1, 2), (2, 3), (3, 1), (4, 5), (5, 6), (6, 4)], k=2)
print(eigenpair.__file__, *model.probe({1: "a", 4: "b"}).predictions["label"])
"""


def build(tmp_path, program, platform):
    """Builds a wheel as `go run ./release` does."""
    staged = tmp_path / "staged"
    staged.mkdir()
    shutil.copy(program, staged / ("eigenpair.exe" if platform.startswith("windows") else "eigenpair"))
    (staged / "THIRD-PARTY.txt").write_text("licences")
    environment = os.environ | {"EIGENPAIR_STAGED": str(staged), "EIGENPAIR_PLATFORM": platform}
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=PROJECT, env=environment, check=True)
    return next(tmp_path.glob("*.whl"))


def test_a_wheel_has_its_platforms_tag_its_program_and_its_types(tmp_path):
    wheel = build(tmp_path, __file__, "windows/amd64")
    assert wheel.name.endswith("-py3-none-win_amd64.whl")
    with zipfile.ZipFile(wheel) as content:
        names = content.namelist()
    assert {"eigenpair/py.typed", "eigenpair_program/eigenpair.exe"} <= set(names)
    assert {"LICENSE", "THIRD-PARTY.txt"} <= {Path(name).name for name in names}


@pytest.mark.skipif(sysconfig.get_platform() != "linux-x86_64", reason="the wheel is tagged for Linux on x86-64")
def test_an_installed_wheel_works_with_nothing_on_the_path(tmp_path, program):
    site = tmp_path / "site"
    install = ["install", "-q", "--no-deps", "--no-index", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", *install, build(tmp_path, program, "linux/amd64")], check=True)
    bare = {"PATH": "", "PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", JOB], env=bare, text=True)
    assert printed.split() == [str(site / "eigenpair" / "__init__.py"), *"aaabbb"]
    assert subprocess.check_output([site / "bin" / "eigenpair", "--version"], env=bare).startswith(b"eigenpair ")
