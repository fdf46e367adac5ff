"""A model that answers over HTTP."""

import atexit
import contextlib
import html
from typing import Self


class Server:
    """The program's `serve`, running until `close`, the end of a `with` block, or the end of Python."""

    def __init__(self, url: str, running: contextlib.ExitStack) -> None:
        self.url = url
        self._running = running
        atexit.register(self.close)

    def close(self) -> None:
        """Stops the server."""
        atexit.unregister(self.close)
        self._running.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Server({self.url!r})"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return f'Serving at <a href="{url}" target="_blank">{url}</a>'
