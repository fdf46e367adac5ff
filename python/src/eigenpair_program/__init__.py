"""The eigenpair program. It is a package of its own, so that the shell's command starts without importing NumPy."""

import os
import subprocess
import sys
from pathlib import Path

NAME = "eigenpair.exe" if os.name == "nt" else "eigenpair"


def path() -> str:
    """Returns the program that EIGENPAIR_PROGRAM names, or else the one that the wheel carries."""
    return os.path.abspath(os.environ.get("EIGENPAIR_PROGRAM") or Path(__file__).with_name(NAME))


def main() -> None:
    """Becomes the program, with this process's arguments."""
    command = [path(), *sys.argv[1:]]
    if os.name == "nt":  # where exec does not wait
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
