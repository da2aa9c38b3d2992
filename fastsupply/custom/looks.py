"""The looks that a scenario gives its own names."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

from fastsupply.board.names import check_name
from fastsupply.checks import choose, keyed, optional_table
from fastsupply.errors import ScenarioError, fold, located, shown, unknown
from fastsupply.render.shapes import COLOURS


def _colour(given: Any) -> str:
    text = given.strip().lower() if isinstance(given, str) else ""
    if not (text in COLOURS or re.fullmatch(r"#([0-9a-f]{3}){1,2}", text)):
        raise ScenarioError(f'{shown(given)} is not a colour: write one as "#2e7d32", or one of {", ".join(COLOURS)}')
    return text


def _shape(shapes: Collection[str], given: Any) -> str:
    if not shapes:
        raise ScenarioError("a side has only a colour and a label")
    return choose("shape", given, shapes)


def _look(given: Any, shapes: Collection[str]) -> Mapping[str, str]:
    """Text alone is a colour."""
    if not isinstance(given, Mapping):
        return MappingProxyType({"colour": _colour(given)})
    checks: dict[str, Any] = {
        "shape": partial(_shape, shapes),
        "label": lambda label: str(check_name("a label", label)),
    }
    look = dict(keyed(given, {"colour": _colour, "color": _colour, **checks}))
    if "color" in look:
        if "colour" in look:
            raise ScenarioError("'colour' is given twice")
        look = {"colour": look.pop("color"), **look}
    return MappingProxyType(look)


def checked_looks(
    given: Any, kinds: Iterable[tuple[Iterable[str], Collection[str]]]
) -> Mapping[str, Mapping[str, str]]:
    """`kinds` are names and the shapes that suit them. A name that two kinds share belongs to the first."""
    given, looks = optional_table("looks", given), dict[str, Mapping[str, str]]()
    known: dict[str, tuple[str, Collection[str]]] = {}
    for names, shapes in kinds if given else ():
        for name in names:
            known.setdefault(fold(name), (name, shapes))
    for written, look in given.items():
        with located("looks"):
            if not isinstance(written, str) or fold(written) not in known:
                raise unknown("name", written, [name for name, _ in known.values()])
            name, shapes = known[fold(written)]
            if name in looks:
                raise ScenarioError(f"{shown(written)} is given twice")
        with located(f"looks.{name}"):
            looks[name] = _look(look, shapes)
    return MappingProxyType(looks)
