"""Runs the program, through its command `call`."""

import contextlib
import json
import logging
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import eigenpair_program

from ._messages import ERRORS, respell, warn
from ._options import as_flags
from ._progress import ProgressLine

_FOLDER_PREFIX = "eigenpair-call-"  # the program removes such a folder too, in case Python is killed
_GRACE = 2.0  # the seconds that the program gets to remove its drafts

logger = logging.getLogger("eigenpair")


@dataclass
class Reply:
    """A command's JSON, its summary for people, and how it read each file."""

    json: dict[str, Any]
    text: str
    read: dict[str, dict[str, Any]] = field(default_factory=dict)


class Call:
    """One run of the program, in a private folder that is removed when the `with` block ends.

    Each input is a file there that is named after its argument, so the program's messages name the argument.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = dict(options)
        self._progress = self.options.pop("progress", True)
        self._notes: list[str] = []

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX)))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._cleanup.close()
        if failure is None:
            self.give_notes()

    def note(self, text: str) -> None:
        """Keeps a note, which becomes a warning if the call succeeds."""
        self._notes.append(text)

    def give_notes(self) -> None:
        """Turns the notes so far into warnings."""
        notes, self._notes = self._notes, []
        for note in dict.fromkeys(notes):
            warn(note)

    def run(self, verb: str, *files: str | None, ids: Sequence[str] = (), **arguments: Any) -> Reply:
        """Runs a command up to its result. A program that goes on after that, as a server does, ends with the call."""
        command = [verb, *as_flags(self.options | arguments), "--", *filter(None, files), *ids]
        errors = self._cleanup.enter_context(self.folder.joinpath("errors").open("w+b"))
        process = self._cleanup.enter_context(_started(self.folder, errors.fileno()))
        assert process.stdin and process.stdout
        with contextlib.suppress(BrokenPipeError):  # the program has ended, and is about to say why
            process.stdin.write(json.dumps(command).encode())
            process.stdin.flush()
        reply = self._follow(map(json.loads, process.stdout))
        if reply is None:
            code = process.wait()
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()
            raise RuntimeError(f"the eigenpair program ended with code {code} and no result. {said}".strip())
        return reply

    def _follow(self, events: Iterator[dict[str, Any]]) -> Reply | None:
        line = ProgressLine()
        report = self._progress if callable(self._progress) else line
        read = {}
        try:
            for event in events:
                match event["event"]:
                    case "progress" if self._progress:
                        report(event["text"], event.get("done", 0), event.get("total", 0))
                    case "read":
                        read[event["read"]["file"]] = event["read"]
                        logger.info("%s: %s", event["read"]["file"], respell(event["read"]["text"]))
                    case "note":
                        self.note(respell(event["text"]))
                    case "error":
                        raise ERRORS.get(event["cause"], RuntimeError)(respell(event["text"]))
                    case "result":
                        return Reply(_spell_json(event["result"]), _summary(event.get("text", "")), read)
        finally:
            line.clear()
        return None


def _spell_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    spelled = {key: _spell_json(inner) for key, inner in value.items()}
    if spelled.get("notes"):
        spelled["notes"] = [respell(note) for note in spelled["notes"]]
    if spelled.get("advice"):
        spelled["advice"] = respell(spelled["advice"])
    return spelled


def _summary(text: str) -> str:
    """Leaves out what the program says of the files that it wrote."""
    lines = [line.rstrip() for line in text.splitlines() if not line.startswith("Wrote ")]
    return respell("\n".join(lines).strip())


@contextlib.contextmanager
def _started(folder: Path, errors: int) -> Iterator[subprocess.Popen[bytes]]:
    """Starts the program, and sees that it has ended afterwards. It stops by itself when its input is closed."""
    command = [eigenpair_program.path(), "call", "--attached"]
    process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
    try:
        yield process
    finally:
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_GRACE)
        finally:
            process.kill()
            process.wait()
