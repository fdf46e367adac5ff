"""The keyword arguments that many calls share, and their spelling as flags."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._messages import FLAGS, LISTS, NEGATED
from ._progress import Progress

Kind = Literal["pairs", "groups", "baskets", "text", "table"]
Side = Literal["items", "groups"]
Layer = Literal["backbone", "head", "eigenfunctions"]


class Common(TypedDict, total=False):
    """What every call takes. `progress` is True (the default), False, or a function to report to."""

    seed: int | None
    threads: int | None
    progress: bool | Progress


class Reading(Common, total=False):
    """How the call's data is read or, if it has none, its labels. Each is the flag of that name."""

    columns: Hashable | Sequence[Hashable]
    id: Hashable
    ignore: Hashable | Sequence[Hashable]
    where: str | Sequence[str]
    layout: Literal["pairs", "lists", "matrix"]
    header: bool
    separator: str
    decimal: Literal["point", "comma"]
    encoding: str
    sheet: str
    array: str
    white: float


class Labelling(Reading, total=False):
    """Also what counts as no label."""

    unlabelled: Hashable | Sequence[Hashable]
    all_classes: bool


def check_keywords(verb: str, given: Mapping[str, Any], allowed: type) -> None:
    """Refuses a keyword that the TypedDict `allowed` lacks, as Python would."""
    for name in given:
        if name not in allowed.__annotations__:
            raise TypeError(f"{verb}() got an unexpected keyword argument {name!r}")


def listed(value: Any) -> list[Any]:
    """Returns the members of a collection, or a single value as a list. A tuple can be an id, so it is single."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | tuple) else [value]


def as_flags(arguments: Mapping[str, Any]) -> list[str]:
    """Spells arguments as flags. One that is None is left out."""
    flags = []
    for name, value in arguments.items():
        flag = FLAGS.get(name, name).replace("_", "-")
        if value is None or value is False and name not in NEGATED:
            continue
        if value is True or name in NEGATED:
            flags.append(f"--{flag}" if value else f"--no-{flag}")
            continue
        for part in value if isinstance(value, tuple) and name in LISTS else listed(value):
            text = str(part)
            if not text:
                raise ValueError(f"`{name}` is empty")
            if name in LISTS and name != "where":
                text = text.replace(",", "\\,")
            flags.append(f"--{flag}={text}")
    return flags
