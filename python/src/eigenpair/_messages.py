"""Errors and warnings, and the spelling of the program's flags as Python's arguments."""

import contextlib
import inspect
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from contextvars import ContextVar


class EigenpairWarning(UserWarning):
    """A note of the program: something that was left out, changed or is worth knowing."""


class UnknownIDError(ValueError, KeyError):
    """The model lacks an id that was asked for."""

    __str__ = ValueError.__str__  # KeyError's would quote the message


class NothingKnownError(ValueError):
    """None of the new things touches anything that the model knows."""


ERRORS: Mapping[str, type[Exception]] = {
    "input": ValueError,
    "limit": ValueError,
    "unknown_id": UnknownIDError,
    "nothing_known": NothingKnownError,
}

# The arguments whose flag is not their name with dashes.
FLAGS = {"kind": "as", "k": "dimensions", "n": "count", "exclude": "except", "start_from": "from", "path": "output"}
NEGATED = frozenset({"header", "standardize"})  # for which False is a flag too
LISTS = frozenset({"columns", "ignore", "items", "unlabelled", "where"})

_SWITCHES = NEGATED | {"all_classes", "multi_label", "random", "report_ids", "resume", "trust_labels", "unit"}
_ARGUMENTS = {flag: name for name, flag in FLAGS.items()} | {"o": "path", "no_features": "use_features"}
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
_FLAG = r"--[a-z]+(?:-[a-z]+)*|-[kno]"
_NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"
_SIDE_OR_KIND = "items|groups|pairs|baskets|text|table"
_MENTION = re.compile(
    rf"{_QUOTED}"  # users' text, which stays as it is
    rf"|`(?P<marked>{_FLAG})(?:\s(?P<value>(?:{_QUOTED}|[^`\"])+))?`"
    rf"|(?<![^\s(])(?P<bare>{_FLAG})(?![\w-])(?: (?P<word>{_NUMBER}|(?:(?<=--as )|(?<=--on ))(?:{_SIDE_OR_KIND}))\b)?"
)
_INPUT = re.compile(r"^(?P<name>[a-z_]+(?:\[\d\])?): (?:row (?P<row>\d+): )?")
_renamed: ContextVar[Mapping[str, str] | None] = ContextVar("renamed", default=None)


@contextlib.contextmanager
def renaming(**names: str) -> Iterator[None]:
    """Lets messages call some arguments by the names that an estimator has for them."""
    token = _renamed.set(names)
    try:
        yield
    finally:
        _renamed.reset(token)


def respell(message: str) -> str:
    """Returns a message with arguments in place of its flags, and with an input's rows counted from 0."""
    renamed = _renamed.get() or {}

    def place(start: re.Match[str]) -> str:
        row = f", row {int(start['row']) - 1} (from 0)" if start["row"] else ""
        return f"{renamed.get(start['name'], start['name'])}{row}: "

    def spell(mention: re.Match[str]) -> str:
        flag = mention["marked"] or mention["bare"]
        if not flag:
            return mention[0]
        words = flag.lstrip("-").replace("-", "_")
        name = _ARGUMENTS.get(words, words.removeprefix("no_"))
        shown = renamed.get(name, name)
        value = mention["value"] or mention["word"]
        if name in _SWITCHES or words.startswith("no_"):
            return f"{shown}={not words.startswith('no_')}" + (f" {value}" if value else "")
        return f"{shown}={_literal(name, value)}" if value else f"`{shown}`"

    return _MENTION.sub(spell, _INPUT.sub(place, message).removesuffix(" (see --help)"))


def _literal(name: str, value: str) -> str:
    """Spells a flag's value as Python would."""
    if name in LISTS and "," in value and not value.startswith('"'):
        return "[" + ", ".join(_literal(name, part) for part in value.split(",")) + "]"
    is_number = re.fullmatch(_NUMBER, value) and name not in LISTS and name != "id"
    is_placeholder = re.fullmatch("[A-Z]{2,}", value)
    return value if is_number or is_placeholder or value.startswith('"') else f'"{value}"'


def warn(note: str) -> None:
    """Gives a warning that points at the first caller outside this package."""
    own = (os.path.dirname(__file__) + os.sep, contextlib.__file__)
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(own):
        frame = frame.f_back
        level += 1
    warnings.warn(note, EigenpairWarning, stacklevel=level)
