"""Puts the Go program into the wheel.

By default it is built here, for this machine. `go run ./release` sets EIGENPAIR_STAGED to a folder that holds the
program with its licences, and EIGENPAIR_PLATFORM to that program's GOOS/GOARCH.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CHECKOUT = Path(__file__).resolve().parent.parent

# Without MPI the program needs no C library, so one Linux wheel serves all. Go 1.26 needs macOS 12.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


def version() -> str:
    """Returns the commit's tag. After a tag it is a post-release of that, and before any it is 0."""
    described = ""
    if (CHECKOUT / ".git").exists():
        described = run("git", "describe", "--tags", "--match", "v[0-9]*", "--long", "--always")
    parts = re.fullmatch(r"v(.+)-(\d+)-(g[0-9a-f]+)", described)
    if parts is None:
        return f"0+g{described}" if described else "0"
    tag, commits, commit = parts.groups()
    return tag if commits == "0" else f"{tag}.post{commits}+{commit}"


def run(*command: str, **environment: str) -> str:
    """Runs a command at the top of the checkout, and returns what it printed."""
    return subprocess.check_output(command, cwd=CHECKOUT, env=os.environ | environment, text=True).strip()


class ProgramHook(BuildHookInterface[Any]):
    """Adds the program and its licences, and tags the wheel with their platform."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._built = tempfile.TemporaryDirectory()
        folder = Path(os.environ.get("EIGENPAIR_STAGED") or self._build())
        platform = os.environ.get("EIGENPAIR_PLATFORM") or "/".join(run("go", "env", "GOOS", "GOARCH").split())
        if platform not in PLATFORM_TAGS:
            raise RuntimeError(f"there is no wheel for {platform}, only for {', '.join(PLATFORM_TAGS)}")
        build_data["tag"] = f"py3-none-{PLATFORM_TAGS[platform]}"
        build_data["pure_python"] = False
        for program in folder.glob("eigenpair*"):
            if version == "editable":
                shutil.copy(program, Path(self.root, "src", "eigenpair_program"))
            else:
                build_data["force_include"][str(program)] = f"eigenpair_program/{program.name}"
        for licence in (CHECKOUT / "LICENSE", *folder.glob("THIRD-PARTY.txt")):
            build_data["extra_metadata"][str(licence)] = licence.name

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._built.cleanup()

    def _build(self) -> str:
        if not (CHECKOUT / "go.mod").exists() or not shutil.which("go"):
            raise RuntimeError("building eigenpair needs Go and a whole checkout; a released wheel needs neither")
        run("go", "build", "-tags=nompi", "-ldflags=-s", "-o", self._built.name, "./cmd/eigenpair", CGO_ENABLED="0")
        return self._built.name
