"""From one side's settled rules to the engine's areas, steps and legs."""

import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial, reduce
from math import inf
from operator import and_, or_
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Map
from fastsupply.board.masks import Hexes, as_sides
from fastsupply.custom.language.expressions import Expression, Op, reachable
from fastsupply.custom.language.kinds import as_hexes
from fastsupply.custom.language.legs import CompiledLeg, Limit
from fastsupply.custom.language.link_kinds import LinkKinds
from fastsupply.custom.language.own_legs import OwnLegs
from fastsupply.custom.language.own_uses import check_own_uses
from fastsupply.custom.language.rolls import RollWriter
from fastsupply.custom.language.roster import Indices
from fastsupply.custom.language.side_rules import SideLeg, SideRules, Start, Tests
from fastsupply.engine.program import About, Arcs, Area, Builder, Steps, Way
from fastsupply.engine.program.rolls import Roll
from fastsupply.errors import fold, located
from fastsupply.game.prices import Priced, priced_steps
from fastsupply.lazy import cached
from fastsupply.ordering import in_groups

MOST_BRANCHES = 4  # with more keys than this, a roll is quicker than a leg for each
Term = tuple[str, Any]  # a leg, and the bound on its cost or None


class Named(Protocol):
    """What the names in a rule set stand for."""

    map: Map
    markers: Mapping[str, Hexes]
    hexside_markers: Mapping[str, NDArray[np.bool_]]


class Compiler:
    """Turns settled expressions into areas and steps, and keeps all that it has made.

    `hexes` and `steps` take any expression that `rules.settler` has settled.
    """

    def __init__(self, ground: Named, rules: SideRules, build: Builder, source: Area) -> None:
        self._map, self._markers, self._hexside_markers = ground.map, ground.markers, ground.hexside_markers
        self.rules, self.build, self.source = rules, build, source
        self.own = OwnLegs(rules)
        self.zone: Area | None = None
        self._weakly: Compiler = weakref.proxy(self)  # what it owns must not keep it, and its planes, alive
        self.rolls = RollWriter(self._weakly) if self.own.key_count > MOST_BRANCHES else None
        self.in_circles: set[str] = set()
        self._legs: dict[str, CompiledLeg] = {}
        self._unknowns: dict[Term, Area] = {}  # while a circle is being made
        self._lock = threading.RLock()  # a branch may be made for any thread that reads a result
        self._hexes: dict[Expression, Area] = {}
        self._quotes: dict[Expression, Area] = {}
        self._steps: dict[Expression, Steps] = {}
        self._arcs: dict[Expression, Arcs] = {}
        self._prices: dict[tuple[str, bool], Priced] = {}
        self._ways: dict[Any, Way] = {}

    def layers(self) -> dict[str, Area]:
        self._compile(self.rules.legs)
        return {name: self._legs[name].area for name in self.rules.legs}

    def defined(self, name: str) -> Area:
        """The hexes of the definition with this folded name."""
        written, expression = next(each for each in self.rules.book.definitions.items() if fold(each[0]) == name)
        with located(f"supply.define.{written}"):
            check_own_uses(expression, self.own.names, is_for_unit=False)
            return self.hexes(self.rules.settler.settle(as_hexes(expression)))

    def tests(self, tests: Tests) -> dict[Area | Roll, Indices]:
        found = defaultdict[Area | Roll, list[Indices]](list)
        tied = {test: units for test, units in tests.items() if self.rolls and self.own.are_in(test)}
        for test, units in tests.items():
            for hexes, members in () if test in tied else self.own.by_keys(test, units):
                found[self.quoted(hexes)].append(members)
        if self.rolls and tied:
            found[self.rolls.outlined(self.rolls.roll(tied.items()), self.layers())] = list(tied.values())
        return {test: np.sort(np.concatenate(classes)) for test, classes in found.items()}

    def leg(self, name: str) -> CompiledLeg:
        """A leg of the rules, or a branch of one."""
        with self._lock:
            if name not in self._legs:
                self._compile([name])
            return self._legs[name]

    def _starts_by_roll(self, name: str) -> bool:
        """Whether a leg's relays are told apart by a roll, and not by branches. An explanation follows only branches."""
        leg = self.rules.legs.get(name)
        is_tied = leg is not None and any(self.own.are_in(start.hexes) for start in leg.starts)
        return is_tied and self.rolls is not None and (name in self.own.names or not self.build.explaining)

    def _terms_needed(self, name: str) -> set[Term]:
        """The ordinary legs and branches that must be made before a leg, or stand in for by unknowns."""
        by_roll, legs = self._starts_by_roll(name), self.rules.legs
        parts = (
            [self.own.leg(name)]
            if not by_roll
            else [legs[each] for each in reachable([name], lambda each: legs[each].needs & self.own.names)]
        )
        tests = [test for leg in parts for test in (leg.blocked, leg.stops, *(start.hexes for start in leg.starts))]
        named = reachable(tests, lambda each: each.parts if each.legs else ())
        terms = {_term(each) for each in named if each.op in (Op.LEG, Op.WITHIN) and not self.own.are_in(each)}
        return terms | {(leg.rule.after, None) for leg in parts if leg.rule.after}

    def _compile(self, names: Iterable[str]) -> None:
        terms: dict[str, set[Term]] = {}

        def lacking(name: str) -> list[str]:
            terms[name] = terms.get(name) or self._terms_needed(name)
            return sorted({leg for leg, _ in terms[name]} - self._legs.keys())

        wanted = [name for name in names if name not in self._legs]
        needs = {name: lacking(name) for name in dict.fromkeys([*wanted, *reachable(wanted, lacking)])}
        for group in in_groups(needs):
            made, early = set[str](), dict[Term, None]()
            for name in group:  # only what is named before it is made needs an unknown
                early |= dict.fromkeys(
                    sorted((each for each in terms[name] if each[0] in group and each[0] not in made), key=repr)
                )
                made.add(name)
            self._add_group(group, list(early))

    def _add_group(self, names: list[str], early: list[Term]) -> None:
        """Compile one circle or one lone leg."""

        def values(unknowns: list[Area]) -> list[Area]:
            self._unknowns = dict(zip(early, unknowns, strict=True))
            for name in names:
                self._legs[name] = self._new_leg(name)
            self._unknowns = {}
            return [*map(self._reached, early)]

        if not early:
            values([])
            return
        self.build.repeat(len(early), values)
        self.in_circles.update(names)
        stale = {leg for leg, _ in early}  # what comes later reads the circle's results
        for made in (self._hexes, self._quotes):
            for each in [each for each in made if not each.legs.isdisjoint(stale)]:
                del made[each]

    def _reached(self, term: Term) -> Area:
        if term in self._unknowns:
            return self._unknowns[term]
        name, bound = term
        return self.leg(name).area if bound is None else self.leg(name).within(bound[0], less=bound[1])

    def _new_leg(self, name: str) -> CompiledLeg:
        is_by_roll = self._starts_by_roll(name)
        leg = self.rules.legs[name] if is_by_roll else self.own.leg(name)
        about, fronts = self._about(leg), defaultdict[Expression | None, list[Start]](list)
        for start in leg.starts:  # an explanation must know by which `from` a relay starts
            fronts[start.hexes if self.build.explaining and not is_by_roll else None].append(start)
        compiled = []
        for front in (replace(leg, starts=starts) for starts in fronts.values()):
            starts = self._starts_on_roll(front) if is_by_roll else self._starts(front)
            compiled.append(([*starts.items()], replace(about, relays=front.relays)))
        earlier = self.leg(leg.rule.after) if leg.rule.after else None
        return CompiledLeg(self.build, leg, compiled, partial(Compiler.way, self._weakly, leg), earlier)

    def _starts(self, leg: SideLeg) -> dict[Limit, Area]:
        starts: dict[Limit, Area] = {}
        for hexes, limit, relays in leg.starts:
            area = self.hexes(hexes) if relays is None else self.hexes(hexes) & self._holding(relays)
            starts[limit] = starts[limit] | area if limit in starts else area
        return starts

    def _starts_on_roll(self, leg: SideLeg) -> dict[Limit, Area]:
        assert self.rolls is not None
        started = self.rolls.started(leg.rule.name)
        return {limit: self._holding(relays, 1, started) for limit, relays in (leg.relays or {}).items()}

    def _about(self, leg: SideLeg) -> About:
        rule, build = leg.rule, self.build
        if not build.explaining:
            return About(rule.name, follows=rule.after or "")
        tariff = leg.costs.along + leg.costs.enter + leg.costs.cross if leg.costs else []
        steps = {f"fails `{rule.steps.words}`": ~self.steps(leg.steps)}
        steps |= {
            f"is barred by {rule.costs} (`{key.words}`)": self.steps(key) for key, price in tariff if price == inf
        }
        bars = {f"leaves a hex that is `{each.words}`": build.out_of(self.hexes(each)) for each in _cases(leg.stops)}
        verb, passing = ("leaves", build.out_of) if rule.exempts_end else ("enters", build.into)
        bars |= {f"{verb} a hex that is `{each.words}`": passing(self.hexes(each)) for each in _cases(leg.blocked)}
        bars |= {words: barred.reversed() if rule.inward else barred for words, barred in steps.items()}
        relay = "" if rule.relay is None else f"a friendly unit with `{rule.relay.words}` in "
        relay = f"its own relay (`{rule.serves[0].words} == {rule.serves[1].words}`) in " if rule.serves else relay
        origin = f"{relay}{'a' if rule.exempts_start else 'an open'} hex that is `{rule.start.words}`"
        names = partial(self._links.name_of, is_reversed=rule.inward)
        return About(rule.name, bars, origin=origin, follows=rule.after or "", link_names=names)

    def prices(self, table: str, inward: bool = False) -> Priced:
        if (table, inward) not in self._prices:
            if inward:
                priced = [(price, steps.reversed()) for price, steps in self.prices(table)]
            else:
                priced = self._priced(table, self.steps, self.build.every_step)
            self._prices[table, inward] = priced
        return self._prices[table, inward]

    def _priced(self, table: str, compile: Any, among: Any) -> Any:
        """The prices of some steps, or of some arcs."""
        with located(f"supply.costs.{table}"):
            settled = self.rules.tables[table]
            parts = (
                [(compile(key), price) for key, price in part] for part in (settled.enter, settled.cross, settled.along)
            )
            return priced_steps(settled.default, *parts, among)  # type: ignore[call-arg]

    def way(self, leg: SideLeg, exempt: Area) -> Way:
        """A leg's way. `exempt` are its starts, in case those are exempt."""
        rule = leg.rule
        exempted = exempt if rule.exempts_start else None
        key = (
            leg.steps,
            leg.links,
            rule.costs,
            rule.inward,
            leg.blocked,
            leg.stops,
            rule.exempts_end,
            exempted,
            rule.after,
        )
        if key not in self._ways:
            way = self._new_way(leg, exempted)
            with located(f"{rule.place}.after"):
                self._ways[key] = self.build.counted_with(way, self.leg(rule.after).way) if rule.after else way
        return self._ways[key]

    def _new_way(self, leg: SideLeg, exempt: Area | None) -> Way:
        table, inward = leg.rule.costs, leg.rule.inward
        steps = self.steps(leg.steps).reversed() if inward else self.steps(leg.steps)
        costs = None if table is None else self.prices(table, inward)
        with located(f"{leg.rule.place}.links"):
            links = self.arcs(leg.links)
            priced = self._priced(table, self.arcs, links) if table and links.mask.any() else [(1, links)]
        arcs = [(price, each.reversed() if inward else each) for price, some in priced for each in some.bundles()]
        opened = self.hexes(self.rules.settler.terms.negated(f"not ({leg.blocked.words})", leg.blocked))
        new_way = partial(self.build.way, steps, costs=costs, arcs=arcs, exempt=exempt)
        if not leg.rule.exempts_end:
            return new_way(open=opened, stops=self.hexes(leg.stops))
        way = new_way(stops=self.hexes(leg.stops) | ~opened)
        return way if exempt else replace(way, open=opened)

    def way_of_near(self, near: Expression) -> Way:
        if (key := near.parts[2:]) not in self._ways:
            self._ways[key] = self.build.way(
                self.steps(key[0]), arcs=[(1, each) for each in self.arcs(key[1]).bundles()]
            )
        return self._ways[key]

    def with_trials(self, by_roster: NDArray[Any], absent: int = 0) -> NDArray[Any]:
        """The values of the scenario's units, and then of the enemy and the friend that a search tries.

        That enemy is of the first other side, and has the value `absent` if there is none.
        """
        roster, side = self.rules.roster, self.rules.side
        enemies = [by_roster[roster.plain_unit(other)] for other in roster.sides if other != side]
        trials = np.array([enemies[0] if enemies else absent, by_roster[roster.plain_unit(side)]], by_roster.dtype)
        return np.append(by_roster[: len(roster.units)], trials)

    def _holding(self, weights: NDArray[Any], at_least: int = 1, *roll: Roll) -> Area:
        return self.build.stacked(self.with_trials(weights).astype(np.int64), at_least, *roll)

    @cached
    def _links(self) -> LinkKinds:
        return LinkKinds(self._map, self.build)

    def arcs(self, settled: Expression) -> Arcs:
        """The links on which some steps hold."""
        if settled not in self._arcs:
            self._arcs[settled] = self._new_arcs(settled)
        return self._arcs[settled]

    def _new_arcs(self, settled: Expression) -> Arcs:
        every = self._links.every
        match settled.op:
            case _ if not self._map.links:
                return every
            case Op.CONSTANT if settled.value:
                return every
            case Op.LINK:
                return self._links.named(settled.value)
            case Op.INTO | Op.OUT_OF:
                return (every.into if settled.op is Op.INTO else every.out_of)(self.hexes(settled.parts[0]))
            case Op.AND | Op.OR | Op.NOT | Op.IF | Op.DEFINED:
                return _combined(settled.op, list(map(self.arcs, settled.parts)))
        return ~every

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
            case Op.PLACE:
                return build.hexes(hex_mask(build.grid, np.array([build.grid.index(value)])))
            case Op.MARKER:
                return build.marker(value, self._markers[value])
            case Op.SOURCE:
                return self.source
            case Op.LEG | Op.WITHIN:
                return self._reached(_term(settled))
            case Op.FRIEND | Op.ENEMY:
                return self._holding(np.frombuffer(value[1], np.int64), value[0])
            case Op.BESIDE | Op.BETWEEN:
                inner = self.hexes(parts[0])
                ringed = build.between(inner) if settled.op is Op.BETWEEN else build.beside(inner, int(parts[1].value))
                # This changes nothing, but gives an explanation a step to follow.
                return ringed & build.near(inner) if build.explaining and settled.legs else ringed
            case Op.NEAR:
                return self._near(settled, self.hexes(parts[0]))
            case Op.ON:
                return build.on(self.steps(parts[0])) | self.arcs(parts[0]).ends()
            case Op.ANY:
                return build.any(self.hexes(parts[0]))
            case Op.DEFINED if fold(value) == "zoc":
                self.zone = self.hexes(parts[0])
        if (
            settled.op in (Op.AND, Op.OR, Op.DEFINED)
            and build.explaining
            and (settled.legs or settled.mentions(Op.SOURCE))
        ):
            return _combined(settled.op, list(map(self.quoted, parts)))
        return _combined(settled.op, list(map(self.hexes, parts)))

    def quoted(self, test: Expression) -> Area:
        """Its hexes, with its words unless an explanation would look inside it for a leg that fails."""
        if test not in self._quotes:
            self._quotes[test] = self._new_quote(test)
        return self._quotes[test]

    def _new_quote(self, test: Expression) -> Area:
        if not self.build.explaining or test.is_constant or test.op is Op.SOURCE:
            return self.hexes(test)
        if test.op is Op.NEAR and not test.legs:
            return self._near(test, self.build.described(self.hexes(test.parts[0]), test.parts[0].words))
        is_whole = not test.legs or test.op is Op.NOT or _is_comparison(test)
        return self.build.described(self.hexes(test), test.words, whole=True) if is_whole else self.hexes(test)

    def _near(self, near: Expression, area: Area) -> Area:
        _, distance, across, links = near.parts
        return (
            self.build.near(area, int(distance.value), across=self.steps(across), arcs=self.arcs(links).bundles())
            if distance.value
            else area
        )

    def _new_steps(self, settled: Expression) -> Steps:
        build, value = self.build, settled.value
        match settled.op:
            case Op.CONSTANT | Op.LINK:
                return build.every_step if value is True else ~build.every_step
            case Op.FLANKED:
                return build.flanked(self.hexes(settled.parts[0]))
            case Op.ROUTE | Op.HEXSIDE:
                return build.steps(self._map.steps_named(value))
            case Op.HEXSIDE_MARKER:
                return build.step_marker(value, as_sides(self._hexside_markers[value]))
            case Op.INTO:
                return build.into(self.hexes(settled.parts[0]))
            case Op.OUT_OF:
                return build.out_of(self.hexes(settled.parts[0]))
        return _combined(settled.op, list(map(self.steps, settled.parts)))


def _term(named: Expression) -> Term:
    return (named.value, None) if named.op is Op.LEG else (named.value[0], named.value[1:])


def _is_comparison(test: Expression) -> bool:
    """Whether it compares costs, and was settled into several cases."""
    cases = (part.words == test.words or part.words.startswith("not (cost(") for part in test.parts)
    return test.op is not Op.DEFINED and "cost(" in test.words and any(cases)


def _cases(closing: Expression) -> list[Expression]:
    """The alternatives of a leg's `blocked` or `stops`."""
    is_split = closing.op is Op.OR or (closing.op is Op.DEFINED and fold(closing.value) == "blocked")
    return [case for part in closing.parts for case in _cases(part)] if is_split else [closing]


def _combined(op: Op, parts: list[Any]) -> Any:
    """Apply a logical operator to parts that are all hexes, all steps or all arcs."""
    if op is Op.NOT:
        return ~parts[0]
    if op is Op.IF:
        return parts[0] & parts[1] | ~parts[0] & parts[2]
    # Those that cannot change come first, so that they are worked out at once.
    fixed_first = sorted(parts, key=lambda part: part.mask is None if isinstance(part, Area) else not part.is_fixed)
    return reduce(and_ if op is Op.AND else or_, fixed_first)
