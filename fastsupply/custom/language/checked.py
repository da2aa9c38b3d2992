"""A rule set checked for every side and weather. Scenarios that differ only in where things are share one."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fastsupply.board.units import Units
from fastsupply.custom.language.arithmetic import in_words
from fastsupply.custom.language.expressions import Expression, Kind, Op, Uses, changeable_names
from fastsupply.custom.language.kinds import outcomes
from fastsupply.custom.language.names import Names
from fastsupply.custom.language.property_uses import check_property_values
from fastsupply.custom.language.roster import Roster
from fastsupply.custom.language.rulebook import Rulebook
from fastsupply.custom.language.rules import Rules
from fastsupply.custom.language.side_rules import SideRules
from fastsupply.errors import ScenarioError, fold, is_slip, shown, suggestion


def _overridden(book: Rulebook) -> Iterator[str]:
    """Warn of each marker that bars a step, unless a route does: `along` is a step's whole cost."""
    for table in book.tables.values():
        legs = [leg for leg in book.legs.values() if leg.costs == table.name]
        # What every leg keeps out of by itself, and what `along` knows of, is barred as its author meant.
        heeded = [changeable_names(leg.steps.walk() | leg.blocked.walk() | leg.stops.walk()) for leg in legs]
        for part, prices in (("enter", table.enter), ("cross", table.cross)):
            bars = (steps for steps, price in prices if any(each.kind is Kind.TEXT for each in outcomes(price)))
            for marker in sorted({name for steps in bars for name in changeable_names(steps.walk())} - {"source"}):
                routes = [steps for steps, _ in table.along if marker not in changeable_names(steps.walk())]
                if routes and not (heeded and all(marker in names for names in heeded)):
                    yield (
                        f"supply.costs.{table.name}.{part}: {shown(marker)} does not bar a step along"
                        f" {shown(routes[0].words)}, since `along` overrides `{part}`;"
                        f" to bar it, add `and not {marker}` to that key of `along`"
                    )


def _links_as_steps(book: Rulebook) -> Iterator[str]:
    """Warn of a kind of link that a leg names only where links are not judged."""
    for leg in book.legs.values():
        if leg.links.is_constant and not leg.links.value:
            for kind in sorted(
                {each.value for each in leg.steps.walk() if each.op is Op.LINK} - _counted_by_on(leg.steps)
            ):
                yield f"{leg.place}.steps: {shown(kind)} is a kind of link, which `steps` never takes; name it in `links`"


def _counted_by_on(steps: Expression) -> set[str]:
    calls = (each for each in steps.walk() if each.op in (Op.ON, Op.NEAR))
    return {each.value for call in calls for each in call.walk() if each.op is Op.LINK}


def _orphans(rules: SideRules) -> Iterator[str]:
    """Warn of a unit that is tied to an id, but not to that of a relay of its side."""
    roster = rules.roster
    for leg in (leg for leg in rules.legs.values() if leg.rule.serves and leg.ties):
        (own, relays), key = leg.rule.serves, f"{leg.rule.place}.serves"  # type: ignore[misc]
        if own.value == "id" != relays.value:
            meant = f"unit.{relays.value} == relay.id"
            yield f"{key}: each relay serves only the one unit that its {relays.value} names; did you mean {meant}?"
        follows, ids = roster.matches(own.value, "id")
        is_orphan = roster.of_side(rules.side) & (follows >= 0) & (leg.ties.follows < 0)  # type: ignore[union-attr]
        for unit in np.flatnonzero(is_orphan & (relays.value == "id"))[:1].tolist():
            value, name = roster.value(unit, own.value), own.words.partition(".")[2].strip()
            hint = suggestion(value, roster.units.id[:1000]) if isinstance(value, str) else ""
            tie = f"units: the {name} of {shown(roster.units.id[unit])} is {in_words(value)}"
            if follows[unit] not in ids:
                yield f"{tie}, which is no unit's id{hint}"
            elif sum(each.rule.serves is not None for each in rules.legs.values()) == 1:
                yield f"{tie}, which is no relay of its side for {leg.rule.name}"


def _misspelt_settings(book: Rulebook, units: Units) -> Iterator[str]:
    known = {fold(name): name for name in ("combat", "zoc", *units.properties)}
    for name in (name for name in book.settings if fold(name) not in known):
        for meant in (each for each in known.values() if is_slip(name, each, strict=True)):
            yield f"supply.turn.set: no unit has the property {shown(name)} yet; did you mean {shown(meant)}?"


class CheckedRules:
    def __init__(self, rules: Rules, names: Names, sides: tuple[str, ...], units: Units) -> None:
        self.book, roster = Rulebook(rules, names, sides), Roster(units, sides)
        roster.check_columns(self.book.mentions)
        mistyped = list(check_property_values(self.book, units))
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
        of_units = [*roster.warnings(mentions), *roster.misspelt(mentions), *roster.stray_values(mentions)]
        warnings = [self.book.stand_mistake, *of_units, *mistyped, *idle, *_overridden(self.book)]
        warnings += [*_links_as_steps(self.book), *_misspelt_settings(self.book, units)]
        warnings += [warning for rules in self.settled.values() for warning in _orphans(rules)]
        self.warnings = tuple(dict.fromkeys(filter(None, warnings)))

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


def checked_rules(rules: Rules, names: Names, sides: tuple[str, ...], units: Units) -> CheckedRules:
    """Check a rule set. It keeps the latest result, which is reused if the names, sides and units are alike."""
    key, last = (names.meanings(), sides), rules.last_checked
    if last is None or last[0] != key or not units.same_but_for_hexes(last[1]):
        rules.initialise(last_checked=(last := (key, units, CheckedRules(rules, names, sides, units))))
    return last[2]
