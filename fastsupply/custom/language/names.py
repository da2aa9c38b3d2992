"""The one set of names that terrain, routes, hexsides, links, places, markers, legs and definitions share."""

from collections.abc import Iterable
from typing import NamedTuple

from fastsupply.custom.language.expressions import Op
from fastsupply.custom.language.syntax import KEYWORDS
from fastsupply.errors import ScenarioError, fold, shown, unknown

BUILT_IN = {
    "zoc": "near(enemy(unit.combat and unit.zoc)) and not friend(unit.combat)",
    "blocked": "enemy or zoc",
}
PLAIN_WORDS = ("true", "false", "side", "weather", "source", "friend", "enemy")
CALLS: tuple[str, ...] = ("friend", "enemy", "near", "on", "any", "into", "out_of", "cost")
_OWN_WORDS = frozenset(map(fold, (*KEYWORDS, *PLAIN_WORDS, *CALLS, "unit")))
CALLS += ("beside", "between", "flanked")  # these may also be the names of legs and definitions


class Referent(NamedTuple):
    op: Op
    name: str  # as it was written where it is defined
    key: str


class Names:
    def __init__(self) -> None:
        self._meanings: dict[str, Referent] = {}

    def add(self, key: str, op: Op, names: Iterable[str]) -> None:
        for name in names:
            # A word that means nothing by itself, such as `near` or `if`, is free for the map and its markers.
            if fold(name) in (_OWN_WORDS if op in (Op.LEG, Op.DEFINED) else PLAIN_WORDS):
                raise ScenarioError(f"{key}: {shown(name)} is one of the language's own words; choose another name")
            if fold(name) in BUILT_IN and op is not Op.DEFINED:
                raise ScenarioError(
                    f"{key}: {shown(name)} is the language's own, and only supply.define may redefine it"
                )
            if earlier := self.get(name):
                raise ScenarioError(f"{key}: {shown(name)} is defined twice, here and in {earlier.key}")
            self._meanings[fold(name)] = Referent(op, name, key)

    def meanings(self) -> list[Referent]:
        return list(self._meanings.values())

    def get(self, name: str) -> Referent | None:
        return self._meanings.get(fold(name))

    def unknown(self, name: str, advice: str = "") -> ScenarioError:
        """The error for an unknown name. Give `advice` if there is a likelier cause than a missing definition."""
        known = [fold(meaning.name).replace("-", "_") for meaning in self._meanings.values()]
        error, entry = unknown("name", name, [*known, *PLAIN_WORDS]), f'{shown(name)[1:-1]} = ""'
        otherwise = f"{advice}; or else " if advice else ""
        defining = f"an empty entry such as {entry} under [map.terrain] defines one, though no hex then has it"
        return ScenarioError(f"{error}; {otherwise}{defining}")
