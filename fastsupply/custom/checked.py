"""A rule set checked for every side and weather. Scenarios that differ only in where things are share one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastsupply.board.units import Units
from fastsupply.custom.expressions import Op, Uses
from fastsupply.custom.names import Names
from fastsupply.custom.roster import Roster
from fastsupply.custom.rulebook import Rulebook
from fastsupply.custom.rules import Rules
from fastsupply.custom.side_rules import SideRules
from fastsupply.errors import ScenarioError, shown


class CheckedRules:
    def __init__(self, rules: Rules, names: Names, sides: tuple[str, ...], units: Units) -> None:
        self.book, roster = Rulebook(rules, names, sides), Roster(units, sides)
        self.settled: dict[tuple[str, str], SideRules] = {}
        for weather in rules.weathers if self.book.uses & Uses.WEATHER else [""]:
            for side in sides:
                with self.naming(side, weather):
                    self.settled[side, weather] = SideRules(self.book, roster, side, weather)
        idle = [
            f"{leg.place}.from: it can never start, since it names only itself; add `source or`, or another leg"
            for leg in self.book.legs.values()
            if leg.start.op is Op.LEG and leg.start.value == leg.name
        ]
        mentions = self.book.mentions
        self.warnings = tuple(dict.fromkeys([*roster.warnings(mentions), *roster.misspelt(mentions), *idle]))

    def of(self, side: str, weather: str) -> SideRules:
        return self.settled[side, weather if self.book.uses & Uses.WEATHER else ""]

    @contextmanager
    def naming(self, side: str, weather: str) -> Iterator[None]:
        """Say for which side and weather a mistake arises, if the rules depend on them."""
        try:
            yield
        except ScenarioError as error:
            given = {Uses.SIDE: f"side {shown(side)}", Uses.WEATHER: f"weather {shown(weather)}"}
            words = " and ".join(words for use, words in given.items() if self.book.uses & use)
            raise ScenarioError(f"{error} (with {words})" if words else error) from None


def _all_but_hexes(units: Units) -> list[Any]:
    typed = {name: (cells, list(map(type, cells))) for name, cells in units.properties.items()}  # true equals 1
    return [units.id, units.side.tolist(), units.combat.tobytes(), units.zoc.tobytes(), typed]


def checked_rules(rules: Rules, names: Names, sides: tuple[str, ...], units: Units) -> CheckedRules:
    """Check a rule set. It keeps the latest result, which is reused if the names, sides and units are alike."""
    key, last = [names.meanings(), sides, *_all_but_hexes(units)], rules.last_checked
    if last is None or last[0] != key:
        rules.initialise(last_checked=(last := (key, CheckedRules(rules, names, sides, units))))
    return last[1]
