"""Shows how far a long call has come."""

import sys
import time
from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Is told a task's name, how much of it is done, and the total, which is 0 if it is not known."""

PATIENCE = 1.0  # the seconds that a call runs before its progress is shown
_INTERVAL = 0.25
_BAR_WIDTH = 20


class ProgressLine:
    """One line on standard error that is drawn over and over. Terminals and notebooks both show that."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._due = self._began + PATIENCE
        self._width = 0

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + _INTERVAL
        bar = ""
        if total > 0:
            fraction = min(1.0, done / total)
            bar = f" [{'#' * round(fraction * _BAR_WIDTH):{_BAR_WIDTH}}] {fraction:.0%}"
        self._draw(f"eigenpair: {task}{bar}, {now - self._began:.0f} s")

    def clear(self) -> None:
        """Erases the line, if one was drawn."""
        if self._width:
            self._draw("", end="\r")

    def _draw(self, text: str, end: str = "") -> None:
        print("\r" + text.ljust(self._width), end=end, file=sys.stderr, flush=True)
        self._width = len(text)
