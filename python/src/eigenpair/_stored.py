"""Keeps a model's file without a name on disk, so that nothing is left behind however the process ends."""

import mmap
import os
import shutil
import stat
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Self

_SMALL = 4 << 20  # a file up to this size is kept in memory, where it takes no file descriptor
_WINDOW = 1 << 20  # how much of a larger one is read at once


class Stored:
    """The bytes of a file, and whether it was private. Threads and forked processes may share one."""

    def __init__(self, content: bytes | IO[bytes], private: bool) -> None:
        self._content = content
        self._private = private
        if not isinstance(content, bytes):
            weakref.finalize(self, content.close)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Takes a copy of a file."""
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            private = not status.st_mode & stat.S_IROTH
            if status.st_size <= _SMALL:
                return cls(file.read(), private)
            copy = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the result
            shutil.copyfileobj(file, copy)
            copy.flush()
            return cls(copy, private)

    def write(self, path: Path) -> None:
        """Makes the file again. The program passes its privacy on to whatever it makes from it."""
        with path.open("wb") as file:
            file.writelines(self._parts())
        path.chmod(0o600 if self._private else 0o644)

    def _parts(self) -> Iterator[bytes]:
        if isinstance(self._content, bytes):
            yield self._content
            return
        descriptor = self._content.fileno()
        size = os.fstat(descriptor).st_size
        for offset in range(0, size, _WINDOW):  # a mapping has no position that readers would share
            with mmap.mmap(descriptor, min(_WINDOW, size - offset), offset=offset, access=mmap.ACCESS_READ) as part:
                yield part[:]

    def __reduce__(self) -> tuple[Any, ...]:
        return Stored, (b"".join(self._parts()), self._private)
