"""A rule set checked against a scenario's names, with every expression typed."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from fastsupply.board.water import names_water
from fastsupply.custom.language import kinds
from fastsupply.custom.language.arithmetic import Written
from fastsupply.custom.language.circles import opposing
from fastsupply.custom.language.expressions import Expression, Kind, Op, Uses, reachable
from fastsupply.custom.language.names import BUILT_IN, Names
from fastsupply.custom.language.own_uses import check_own_uses
from fastsupply.custom.language.rules import COST_PARTS, Leg, Rules, place_of
from fastsupply.custom.language.syntax import KEYWORDS, Syntax, parse
from fastsupply.errors import ScenarioError, escaped, fold, located, shown
from fastsupply.ordering import in_groups

STAND = "stand"
Prices = tuple[tuple[Expression, Expression], ...]  # steps, and what they cost


@dataclass(frozen=True, eq=False)
class CostTable:
    name: str
    default: Expression
    enter: Prices
    cross: Prices
    along: Prices


@dataclass(frozen=True, eq=False)
class LegRule:
    """One checked leg. `place` is its key in the file, which messages quote."""

    name: str
    place: str
    start: Expression
    relay: Expression | None
    steps: Expression
    costs: str | None
    limit: Expression | None
    inward: bool
    blocked: Expression
    stops: Expression
    links: Expression
    serves: tuple[Expression, Expression] | None  # the unit's property, and the relay's that it must equal
    exempts_start: bool
    exempts_end: bool
    after: str | None

    @property
    def has_ranges(self) -> bool:
        """Whether each relay has a limit of its own."""
        return self.limit is not None and self.limit.is_about_unit

    @property
    def needs(self) -> frozenset[str]:
        return self.start.legs | self.blocked.legs | self.stops.legs


def _off_the_water(names: Names) -> Expression:
    """The default for `stand`."""
    terrains = (each.name for each in names.meanings() if each.op is Op.TERRAIN)
    waters = [Expression(Op.TERRAIN, Kind.HEXES, name, value=name) for name in terrains if names_water(name)]
    if not waters:
        return kinds.TRUE
    words = " or ".join(each.words for each in waters)
    water = Expression(Op.OR, Kind.HEXES, words, *waters) if len(waters) > 1 else waters[0]
    return Expression(Op.NOT, Kind.HEXES, f"not ({words})", water)


def _spelt(name: str) -> str:
    """A name as a rule must write it."""
    joined = re.sub(r"[-\s]+", "_", name.strip())
    return joined if joined.isidentifier() and joined not in KEYWORDS else f"`{name.strip().replace('`', '``')}`"


def _as_needs(expression: Expression) -> Expression:
    test = kinds.as_unit_test(expression)
    if test.uses & Uses.WEATHER:
        raise test.mistake("it is a test of the unit alone; put what depends on the weather in `supplied`")
    return test


class Rulebook:
    """A checked rule set. Everything in it is keyed by its name as written, and is in the file's order."""

    def __init__(self, rules: Rules, names: Names, sides: Collection[str]) -> None:
        """`names` are the map's and the markers'. The rule set's own are added to them."""
        redefined = set(map(fold, rules.define))
        texts = {**rules.define, **{name: text for name, text in BUILT_IN.items() if name not in redefined}}
        names.add("supply.legs", Op.LEG, (leg.name for leg in rules.legs))
        names.add("supply.define", Op.DEFINED, texts)
        usual_stand = _off_the_water(names)
        self._names, self._checker = names, kinds.Checker(names, sides, rules.weathers)
        self.uses, self.used_definitions = Uses.NOTHING, set[str]()
        if names.get(STAND) is None:
            names.add("supply.define", Op.DEFINED, [STAND])
            self._checker.definitions[STAND] = usual_stand
        self.own_legs = frozenset(leg.name for leg in rules.legs if leg.serves is not None)
        self.definitions = self._definitions(texts)
        self.tables = {name: self._table(name, table) for name, table in rules.costs.items()}
        self.legs: dict[str, LegRule] = {}
        start = Expression(Op.SOURCE, Kind.HEXES, "source")
        for number, leg in enumerate(rules.legs, 1):
            self.legs[leg.name] = self._leg(leg, place_of("legs", number, leg.name), start)
            start = Expression(Op.LEG, Kind.HEXES, leg.name, value=leg.name)
        self.supplied = start
        self._check_afters()
        if rules.supplied is not None:
            self.supplied = self._read("supply.supplied", rules.supplied, self._as_test)
        self.grades = {
            grade.name: self._read(f"{place_of('grades', number, grade.name)}.when", grade.when, self._as_test)
            for number, grade in enumerate(rules.grades, 1)
        }
        self.needs = kinds.TRUE if rules.needs is None else self._read("supply.needs", rules.needs, _as_needs)
        self._checker.grades = list(self.grades)
        self.settings = {
            name: self._read(
                f"supply.turn.set.{name}",
                text,
                kinds.as_supply_test if fold(name) in ("combat", "zoc") else kinds.as_value,
            )
            for name, text in rules.turn.get("set", {}).items()
        }
        self.removal = self._read("supply.turn.remove", rules.turn.get("remove", False), kinds.as_supply_test)
        self.stand_mistake = ""
        self.stand = self._own_stand() or usual_stand
        self.has_own_stand = self.stand is not usual_stand
        self.uses |= self.stand.uses
        self.mentions, self.divisions = self._checker.mentions, self._checker.divisions
        self._check_circles()
        for key, cost in self._checker.costs:
            if self.legs[cost.value].has_ranges:
                raise ScenarioError(f"{key}: {cost.mistake('a leg whose limit uses a unit has no one cost')}")

    @property
    def differs_by_unit(self) -> bool:
        """Whether two units in one hex could differ in supply."""
        return bool(self.supplied.properties or self.supplied.legs & self.own_legs)

    def _own_stand(self) -> Expression | None:
        """The definition `stand`, unless the rules use that name for something that could not say where units stand."""
        name = next((name for name in self.definitions if fold(name) == STAND), None)
        if name is None:
            return None
        stand = self.definitions[name]
        if stand.kind in (Kind.FLAG, Kind.HEXES) and not (stand.legs or stand.uses & ~(Uses.SIDE | Uses.WEATHER)):
            self._note_definitions(stand)
            return stand
        if name not in self.used_definitions:
            cause = "it says where a unit may stand, so it takes hexes made of terrain, markers and constants"
            self.stand_mistake = f"supply.define.{name}: {stand.mistake(cause)}"
        return None

    def check_stand(self) -> None:
        """A file may have been saved with another meaning for `stand`, so only what puts units somewhere refuses it."""
        if self.stand_mistake:
            raise ScenarioError(self.stand_mistake)

    def deciding(self) -> set[Expression]:
        """Every expression, and every part of one, on which `supplied` depends in some weather and for some side."""
        return set(reachable([self.supplied], self._inputs))

    def _inputs(self, expression: Expression) -> list[Expression]:
        if expression.op not in (Op.LEG, Op.COST):
            return list(expression.parts)
        leg = self.legs[expression.value]
        table = None if leg.costs is None else self.tables[leg.costs]
        prices = table.enter + table.cross + table.along if table else ()
        return [leg.start, leg.steps, leg.links, leg.blocked, leg.stops, *(steps for steps, _ in prices)]

    @contextmanager
    def _at(self, key: str) -> Iterator[None]:
        self._checker.key = key
        with located(key):
            yield

    def _read(self, key: str, given: Written, as_kind: Callable[[Expression], Expression]) -> Expression:
        with self._at(key):
            expression = as_kind(self._checker.checked(parse(given), price=as_kind is kinds.as_price))
            if as_kind not in (self._as_test, self._as_relays_start):
                check_own_uses(expression, self.own_legs, is_for_unit=False)
        self.uses |= expression.uses
        self._note_definitions(expression)
        return expression

    def _as_test(self, expression: Expression) -> Expression:
        check_own_uses(expression, self.own_legs, is_for_unit=True)
        return kinds.as_supply_test(expression)

    def _as_relays_start(self, expression: Expression) -> Expression:
        """A `from` that names a unit's own leg is a test of each relay, as `supplied` is of each unit."""
        if not expression.legs & self.own_legs:
            return kinds.as_hexes(expression)
        for cost in (each for each in expression.walk() if each.op is Op.COST and each.value not in self.own_legs):
            raise cost.mistake("in `from`, only a leg with `serves` has a cost; give the other leg a `limit` instead")
        return self._as_test(expression)

    def _serves(self, key: str, given: Written) -> tuple[Expression, Expression]:
        with self._at(key):
            syntax = parse(given)
            sides = sorted(syntax.parts, key=lambda part: part.form)
            if (
                syntax.form != "compare"
                or syntax.value != ("==",)
                or [part.form for part in sides] != ["property", "relay"]
            ):
                raise ScenarioError(
                    f"{shown(syntax.words)} must compare a unit's property with a relay's, as in unit.parent == relay.id;"
                    " put any other test of a relay in `relay`, and of a unit in `supplied`"
                )
            return self._checker.property(sides[0]), self._checker.property(sides[1])

    def _note_definitions(self, expression: Expression) -> None:
        used = self.used_definitions  # each of which has been walked already
        found = reachable([expression], lambda each: () if each.op is Op.DEFINED and each.value in used else each.parts)
        used |= {each.value for each in found if each.op is Op.DEFINED}

    def _definitions(self, texts: Mapping[str, Written]) -> dict[str, Expression]:
        parsed: dict[str, Syntax] = {}
        order = TopologicalSorter[str]()
        for name, text in texts.items():
            with located(f"supply.define.{name}"):
                parsed[name] = parse(text)
            nodes = reachable([parsed[name]], lambda node: node.parts)
            meanings = (self._names.get(node.value) for node in nodes if node.form == "name")
            order.add(name, *(meaning.name for meaning in meanings if meaning and meaning.name in texts))
        try:
            in_order = list(order.static_order())
        except CycleError as error:
            circle = error.args[1][::-1]
            path = " -> ".join(circle if len(circle) < 9 else [*circle[:6], "...", circle[-1]])
            cause = f"the circle {path} passes through no leg's `from`"
            raise ScenarioError(f"supply.define.{circle[0]}: {cause}") from None
        for name in in_order:
            with self._at(f"supply.define.{name}"):
                self._checker.definitions[name] = self._checker.checked(parsed[name])
        return {name: self._checker.definitions[name] for name in texts}

    def _key_as_steps(self, key: str) -> str:
        """Rewrite a cost table's key as an expression. A key that is one name is written as the map spells it."""
        words = key.split()
        if not self._names.get(key) or (len(words) > 1 and set(words) & set(KEYWORDS)):
            return key
        return _spelt(key)

    def _table(self, name: str, table: Mapping[str, Any]) -> CostTable:
        def prices(part: str) -> Iterator[tuple[Expression, Expression]]:
            for steps, price in table.get(part, {}).items():
                key = f"supply.costs.{name}.{part}.{shown(steps)}"
                yield self._read(key, self._key_as_steps(steps), kinds.as_steps), self._read(key, price, kinds.as_price)

        default = self._read(f"supply.costs.{name}.default", table.get("default", 1), kinds.as_price)
        return CostTable(name, default, *(tuple(prices(part)) for part in COST_PARTS))

    def _leg(self, leg: Leg, place: str, start: Expression) -> LegRule:
        def as_limit(limit: Expression) -> Expression:
            if leg.relay is None and limit.uses & Uses.UNIT:
                error = kinds.wrong_kind(kinds.as_number(limit), "a constant number, since the leg has no `relay`")
                bound = f"({limit.words})" if limit.op is Op.IF else limit.words
                test = escaped(f"cost({_spelt(leg.name)}) <= {bound}")
                raise ScenarioError(
                    f"{error}; to limit it by the unit that is supplied, drop `limit` and write `{test}` in `supplied`"
                )
            return kinds.as_number(limit, Uses.NOTHING if leg.relay is None else Uses.UNIT)

        if leg.serves is not None and leg.relay is None:
            raise ScenarioError(
                f"{place}.serves: it needs a `relay`, which says who the HQs are, as in unit.kind == 'hq'"
            )
        earlier = leg.after and Expression(Op.LEG, Kind.HEXES, leg.after, value=leg.after)
        if leg.from_ is not None:
            start = self._read(
                f"{place}.from", leg.from_, kinds.as_hexes if leg.relay is None else self._as_relays_start
            )
        elif leg.relay is None and not earlier:
            with located(f"{place}.from (by default the leg before)"):
                check_own_uses(start, self.own_legs, is_for_unit=False)
        if earlier:
            start = (
                earlier
                if leg.from_ is None
                else Expression(Op.AND, Kind.HEXES, f"{start.words} and {leg.after}", start, earlier)
            )
        return LegRule(
            name=leg.name,
            place=place,
            start=start,
            links=self._read(f"{place}.links", leg.links, kinds.as_steps),
            serves=None if leg.serves is None else self._serves(f"{place}.serves", leg.serves),
            exempts_start=leg.exempt in ("start", "both"),
            exempts_end=leg.exempt in ("end", "both"),
            after=leg.after,
            relay=None if leg.relay is None else self._read(f"{place}.relay", leg.relay, kinds.as_unit_test),
            steps=self._read(f"{place}.steps", leg.steps, kinds.as_steps),
            costs=leg.costs,
            limit=None if leg.limit is None else self._read(f"{place}.limit", leg.limit, as_limit),
            inward=leg.direction == "inward",
            blocked=self._read(f"{place}.blocked", leg.blocked, kinds.as_hexes),
            stops=self._read(f"{place}.stops", leg.stops, kinds.as_hexes),
        )

    def _circles(self) -> dict[str, set[str]]:
        """For each leg, those of its circle, or none."""
        groups = in_groups({name: leg.needs for name, leg in self.legs.items()})
        return {
            name: set(group) if group[1:] or name in self.legs[name].needs else set()
            for group in groups
            for name in group
        }

    def _check_afters(self) -> None:
        circles = self._circles()
        for leg in self.legs.values():
            for each in (leg, self.legs[leg.after]) if leg.after else ():
                if each.relay is not None or circles[each.name]:
                    fault = "has a `relay`" if each.relay is not None else "lies in a circle"
                    raise ScenarioError(
                        f"{leg.place}.after: {shown(leg.after)}: legs that share an allowance can have no relay and lie in no"
                        f" circle, and {each.name} {fault}; to give it an allowance of its own, write `from` in place of `after`"
                    )

    def _check_circles(self) -> None:
        circles = self._circles()
        for name, leg in self.legs.items():
            circle = circles[name]
            for key, hexes in (("blocked", leg.blocked), ("stops", leg.stops), ("from", leg.start)):
                found = opposing(hexes, circle) if key == "from" else (f"`{key}`", hexes)
                if found and (through := found[1].legs & circle):
                    cause = f"{name} depends on itself by way of {min(through)}, and a circle may not pass through"
                    raise ScenarioError(f"{leg.place}.{key}: {found[1].mistake(f'{cause} {found[0]}')}")
