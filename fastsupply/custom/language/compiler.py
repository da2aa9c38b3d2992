"""From one side's settled rules to the engine's program."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from math import inf
from operator import and_, or_
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Map
from fastsupply.board.masks import Hexes, as_sides
from fastsupply.custom.language.circles import in_groups
from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.kinds import as_hexes
from fastsupply.custom.language.margins import MarginWriter
from fastsupply.custom.language.roster import Indices
from fastsupply.custom.language.side_rules import SideLeg, SideRules, Tests
from fastsupply.engine import program as engine
from fastsupply.engine.program import About, Area, Builder, Steps
from fastsupply.engine.program.margins import Margin, Within
from fastsupply.errors import fold, located
from fastsupply.game.prices import Priced, priced_steps
from fastsupply.lazy import cached


class Named(Protocol):
    """What the names in a rule set stand for."""

    map: Map
    markers: Mapping[str, Hexes]
    hexside_markers: Mapping[str, NDArray[np.bool_]]


@dataclass(frozen=True, eq=False)
class CompiledLeg:
    """A leg in the engine's terms. `starts` pairs each limit with the open hexes that start with that limit."""

    settled: SideLeg
    starts: list[tuple[Any, Area]]
    spread: engine.Leg


@dataclass(frozen=True, eq=False)
class LegCircle:
    """Legs that feed each other. `areas` has each expression that names them, as they see it while the circle grows."""

    legs: list[str]
    areas: dict[Expression, Area]


@dataclass(frozen=True, eq=False, kw_only=True)
class Program(engine.Program):
    compiler: "Compiler"

    def standing_room(self) -> Area:
        self.compiler.rules.book.check_stand()
        return super().standing_room()

    def by_way_of(self, unit: int, via: str | None) -> Area | None:
        test = next(test for test, units in self.compiler.rules.supplied.items() if unit in units)
        return self.compiler.endings(test).get(via or "")

    def margins(self) -> list[Margin]:
        return self.margin_writer.margins

    @cached
    def margin_writer(self) -> MarginWriter:
        return MarginWriter(self.compiler)

    def legs_of(self, layer: str) -> list[Within]:
        return [self.margin_writer.leg(layer)]

    def grades(self) -> dict[str, list[tuple[Area, Indices]]]:
        return {name: list(self.compiler.tests(tests).items()) for name, tests in self.compiler.rules.grades.items()}

    def definitions(self) -> dict[str, Callable[[], Area]]:
        return {name: partial(self.compiler.defined, fold(name)) for name in self.compiler.rules.book.definitions}

    def closed(self) -> Area:
        return self.compiler.defined("blocked")

    def zones(self, usual: Area | None = None) -> Area:
        return self.compiler.defined("zoc")


class Compiler:
    """Turns settled expressions into areas and steps, and keeps all that it has made.

    `hexes` and `steps` take any expression that `rules.settler` has settled.
    """

    def __init__(self, ground: Named, rules: SideRules, build: Builder, source: Area) -> None:
        self._map, self._markers, self._hexside_markers = ground.map, ground.markers, ground.hexside_markers
        self.rules, self.build, self.source = rules, build, source
        self.legs: dict[str, CompiledLeg] = {}
        self.circles: dict[str, LegCircle] = {}  # by leg
        self._reached: dict[str, Area] = {}
        self._hexes: dict[Expression, Area] = {}
        self._steps: dict[Expression, Steps] = {}
        self._prices: dict[tuple[str, bool], Priced] = {}
        self._ways: dict[tuple[Any, ...], engine.Way] = {}
        self._endings: dict[Expression, dict[str, Area]] = {}
        self._zone: Area | None = None

    def program(self) -> Program:
        rules, build = self.rules, self.build
        for group in in_groups({name: leg.needs for name, leg in rules.legs.items()}):
            self._add_group(group)
        reads, supplied = self.tests(rules.supplied), rules.book.supplied
        if supplied.properties:
            named = (self._reached[name] for name in rules.legs if name in supplied.legs)
            reach = reduce(or_, named, build.nowhere)
        else:
            (reach,) = reads
        friendly = rules.roster.units.side == rules.side
        exempt = np.flatnonzero(friendly & ~rules.needy)
        return Program(
            builder=build,
            friendly=friendly,
            layers={name: self._reached[name] for name in rules.legs},
            reach=reach,
            reads=[(area, units) for area, units in reads.items() if area is not reach] + [(build.nowhere, exempt)],
            land=~self._map.missing,
            stand=self.hexes(rules.stand),
            sources=self.source,
            zone=self._zone,
            compiler=self,
        )

    def defined(self, name: str) -> Area:
        """The hexes of the definition with this folded name."""
        written, expression = next(each for each in self.rules.book.definitions.items() if fold(each[0]) == name)
        with located(f"supply.define.{written}"):
            return self.hexes(self.rules.settler.settle(as_hexes(expression)))

    def tests(self, tests: Tests) -> dict[Area, Indices]:
        by_area = defaultdict[Area, list[Indices]](list)
        for hexes, units in tests.items():
            by_area[self._quoted(hexes)].append(units)
        return {area: np.sort(np.concatenate(classes)) for area, classes in by_area.items()}

    def _add_group(self, names: list[str]) -> None:
        """Compile one circle or one lone leg. Only a leg that is named before it is made needs an unknown."""
        legs = self.rules.legs
        early = [name for at, name in enumerate(names) if any(name in legs[user].needs for user in names[: at + 1])]

        def values(unknowns: list[Area]) -> list[Area]:
            self._reached.update(zip(early, unknowns, strict=True))
            for name in names:
                self.legs[name] = self._leg(legs[name])
                if name not in early:
                    self._reached[name] = self.legs[name].spread.area
            return [self.legs[name].spread.area for name in early]

        self._reached.update(zip(early, self.build.repeat(len(early), values) if early else values([]), strict=True))
        if early:  # what comes later reads the circle's results
            inside = {hexes: area for hexes, area in self._hexes.items() if not hexes.legs.isdisjoint(names)}
            self.circles |= dict.fromkeys(names, LegCircle(names, inside))
            self._hexes = {hexes: area for hexes, area in self._hexes.items() if hexes.legs.isdisjoint(early)}

    def _leg(self, leg: SideLeg) -> CompiledLeg:
        start, way, about = self.hexes(leg.start), self._way(leg), self._about(leg)
        if leg.relays is None:
            spread = self.build.spread(start, way, leg.limit, about)
            return CompiledLeg(leg, [(leg.limit, spread.starts[0][1])], spread)
        starts: list[tuple[Any, Area]] = [
            (limit, start & self._holding(units) & way.open) for limit, units in leg.relays.items()
        ]
        if leg.rule.has_ranges:
            spread = self.build.relay(starts, way, about)
        else:
            spread = self.build.spread(starts[0][1], way, leg.limit, about)
        return CompiledLeg(leg, starts, spread)

    def _about(self, leg: SideLeg) -> About:
        rule, build = leg.rule, self.build
        if not build.explaining:
            return About(rule.name)
        tariff = leg.costs.along + leg.costs.enter + leg.costs.cross if leg.costs else []
        steps = {f"fails `{rule.steps.words}`": ~self.steps(leg.steps)}
        steps |= {
            f"is barred by {rule.costs} (`{key.words}`)": self.steps(key) for key, price in tariff if price == inf
        }
        bars = {f"leaves a hex that is `{each.words}`": build.out_of(self.hexes(each)) for each in _cases(leg.stops)}
        bars |= {f"enters a hex that is `{each.words}`": build.into(self.hexes(each)) for each in _cases(leg.blocked)}
        bars |= {words: barred.reversed() if rule.inward else barred for words, barred in steps.items()}
        relay = "" if rule.relay is None else f"a friendly unit with `{rule.relay.words}` in "
        return About(rule.name, bars, relays=leg.relays, origin=f"{relay}an open hex that is `{rule.start.words}`")

    def prices(self, table: str, inward: bool = False) -> Priced:
        if (table, inward) not in self._prices:
            if inward:
                priced = [(price, steps.reversed()) for price, steps in self.prices(table)]
            else:
                with located(f"supply.costs.{table}"):
                    settled = self.rules.tables[table]
                    parts = (settled.enter, settled.cross, settled.along)
                    enter, cross, along = ([(self.steps(key), price) for key, price in part] for part in parts)
                    priced = priced_steps(settled.default, enter, cross, along, self.build.every_step)
            self._prices[table, inward] = priced
        return self._prices[table, inward]

    def _way(self, leg: SideLeg) -> engine.Way:
        table, inward = leg.rule.costs, leg.rule.inward
        if (key := (leg.steps, table, inward, leg.blocked, leg.stops)) not in self._ways:
            steps = self.steps(leg.steps).reversed() if inward else self.steps(leg.steps)
            costs = None if table is None else self.prices(table, inward)
            opened = self.hexes(self.rules.settler.terms.negated(f"not ({leg.blocked.words})", leg.blocked))
            self._ways[key] = self.build.way(steps, costs=costs, open=opened, stops=self.hexes(leg.stops))
        return self._ways[key]

    def _holding(self, flags: NDArray[np.bool_]) -> Area:
        """The hexes that hold a flagged unit of the roster.

        The enemy that a search tries is of the first other side.
        """
        roster, side = self.rules.roster, self.rules.side
        enemies = [roster.plain_unit(other) for other in roster.sides if other != side]
        new_enemy, new_friend = flags[enemies[:1]].any(), flags[roster.plain_unit(side)]
        return self.build.holding(flags[: len(roster.units)], new_enemy=bool(new_enemy), new_friend=bool(new_friend))

    def hexes(self, settled: Expression) -> Area:
        if settled not in self._hexes:
            self._hexes[settled] = self._new_hexes(settled)
        return self._hexes[settled]

    def steps(self, settled: Expression) -> Steps:
        if settled not in self._steps:
            self._steps[settled] = self._new_steps(settled)
        return self._steps[settled]

    def _new_hexes(self, settled: Expression) -> Area:
        build, value, parts = self.build, settled.value, settled.parts
        match settled.op:
            case Op.CONSTANT:
                return build.everywhere if value else build.nowhere
            case Op.TERRAIN:
                return build.hexes(self._map.hexes_named(value))
            case Op.MARKER:
                return build.marker(value, self._markers[value])
            case Op.SOURCE:
                return self.source
            case Op.LEG:
                return self._reached[value]
            case Op.WITHIN:
                return self.legs[value[0]].spread.within(value[1], less=value[2])
            case Op.FRIEND | Op.ENEMY:
                return self._holding(np.frombuffer(value, np.bool_))
            case Op.NEAR:
                return self._near(settled, self.hexes(parts[0]))
            case Op.ON:
                return build.on(self.steps(parts[0]))
            case Op.ANY:
                return build.any(self.hexes(parts[0]))
            case Op.DEFINED if fold(value) == "zoc":
                self._zone = self.hexes(parts[0])
        if (
            settled.op in (Op.AND, Op.OR, Op.DEFINED)
            and build.explaining
            and (settled.legs or settled.mentions(Op.SOURCE))
        ):
            return _combined(settled.op, list(map(self._quoted, parts)))
        return _combined(settled.op, list(map(self.hexes, parts)))

    def _quoted(self, test: Expression) -> Area:
        """Its hexes, with its words unless an explanation would look inside it for a leg that fails."""
        if not self.build.explaining or test.is_constant or test.op is Op.SOURCE:
            return self.hexes(test)
        if test.op is Op.NEAR and not test.legs:
            return self._near(test, self.build.described(self.hexes(test.parts[0]), test.parts[0].words))
        is_whole = not test.legs or test.op is Op.NOT or _is_comparison(test)
        return self.build.described(self.hexes(test), test.words, whole=True) if is_whole else self.hexes(test)

    def _near(self, near: Expression, area: Area) -> Area:
        distance = int(near.parts[1].value)
        return self.build.near(area, distance, across=self.steps(near.parts[2])) if distance else area

    def _new_steps(self, settled: Expression) -> Steps:
        build, value = self.build, settled.value
        match settled.op:
            case Op.CONSTANT:
                return build.every_step if value else ~build.every_step
            case Op.ROUTE | Op.HEXSIDE:
                return build.steps(self._map.steps_named(value))
            case Op.HEXSIDE_MARKER:
                return build.step_marker(value, as_sides(self._hexside_markers[value]))
            case Op.INTO:
                return build.into(self.hexes(settled.parts[0]))
            case Op.OUT_OF:
                return build.out_of(self.hexes(settled.parts[0]))
        return _combined(settled.op, list(map(self.steps, settled.parts)))

    def endings(self, settled: Expression) -> Mapping[str, Area]:
        """For each leg that a test relies on, in the order written, the hexes where the test holds thanks to that leg."""
        if settled.legs and settled not in self._endings:
            endings: dict[str, Area] = {}
            for leg, area in self._new_endings(settled):
                endings[leg] = endings[leg] | area if leg in endings else area
            self._endings[settled] = endings
        return self._endings.get(settled, {})

    def _new_endings(self, settled: Expression) -> list[tuple[str, Area]]:
        op, parts = settled.op, settled.parts
        if op in (Op.LEG, Op.WITHIN):
            return [(leg, self.hexes(settled)) for leg in settled.legs]
        by_part = [] if op is Op.NOT else [endings.items() for endings in map(self.endings, parts)]
        if op is Op.IF:
            condition, first, _ = map(self.hexes, parts)
            guarded = zip((by_part[1], by_part[0], by_part[2]), (condition, first, ~condition), strict=True)
            return [(leg, area & guard) for endings, guard in guarded for leg, area in endings]
        found = [ending for endings in by_part for ending in endings]
        if op is Op.NEAR:
            return [(leg, self._near(settled, area)) for leg, area in found]
        if op is Op.ANY:
            return [(leg, self.build.any(area)) for leg, area in found]
        return [(leg, area & self.hexes(settled)) for leg, area in found] if op is Op.AND else found


def _is_comparison(test: Expression) -> bool:
    """Whether it compares costs, and was settled into several cases."""
    cases = (part.words == test.words or part.words.startswith("not (cost(") for part in test.parts)
    return test.op is not Op.DEFINED and "cost(" in test.words and any(cases)


def _cases(closing: Expression) -> list[Expression]:
    """The alternatives of a leg's `blocked` or `stops`."""
    is_split = closing.op is Op.OR or (closing.op is Op.DEFINED and fold(closing.value) == "blocked")
    return [case for part in closing.parts for case in _cases(part)] if is_split else [closing]


def _combined(op: Op, parts: list[Any]) -> Any:
    """Apply a logical operator to parts that are all hexes or all steps."""
    if op is Op.NOT:
        return ~parts[0]
    if op is Op.IF:
        return parts[0] & parts[1] | ~parts[0] & parts[2]
    # Those that cannot change come first, so that they are worked out at once.
    fixed_first = sorted(parts, key=lambda part: not part.is_fixed if isinstance(part, Steps) else part.mask is None)
    return reduce(and_ if op is Op.AND else or_, fixed_first)
