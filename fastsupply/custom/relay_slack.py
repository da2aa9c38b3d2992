"""The slack of the relays themselves. A relay stands on a start of its own leg, but it does not supply itself."""

from collections import defaultdict
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.language.compiler import CompiledLeg, Program
from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.engine.program.margins import Beside, Places, Test
from fastsupply.engine.solving.rounds import rounds_of
from fastsupply.engine.solving.slack import Amounts, Margins, first_change
from fastsupply.game.supply import Supply


class _OtherRelays:
    """What one leg has left in a hex, when it may start from every relay but one."""

    def __init__(self, supply: Supply[Program], leg: CompiledLeg) -> None:
        compiler, self._way = supply.program.compiler, leg.spread.way
        self._stations, self._costs = supply.stations, supply.costs_of(leg.spread)
        start = compiler.hexes(leg.settled.start)
        self._started = supply.units_in(start) & supply.units_in(self._way.open)
        self._relays = leg.settled.relays or {}
        # In a circle, a relay that got its supply later may have got it from the one that is left out.
        circle = compiler.circles.get(leg.settled.rule.name)
        start = circle.areas.get(leg.settled.start, start) if circle else start
        self._since = rounds_of(supply, [start])[start]

    def left(self, units: Places, places: Places, bound: Fraction | None) -> Amounts:
        """For each unit and place, the most that another relay has left of its limit, or of a lower `bound`."""
        # One search serves all limits that differ by whole steps of the leg's costs.
        by_remainder = defaultdict[Fraction | None, dict[int, Fraction]](dict)
        for limit, flags in self._relays.items():
            limit = min((each for each in (limit, bound) if each is not None), default=None)
            relays = np.flatnonzero(flags[: len(self._started)] & self._started).tolist()
            by_remainder[None if limit is None else limit % self._way.unit] |= dict.fromkeys(
                relays, limit or Fraction(0)
            )
        best = np.full(len(units), -np.inf)
        for remainder, limits in by_remainder.items():
            if limits:
                best = np.maximum(best, self._left_from(limits, units, places, is_limited=remainder is not None))
        return best

    def _left_from(self, limits: dict[int, Fraction], units: Places, places: Places, *, is_limited: bool) -> Amounts:
        most, stacks = max(limits.values()), defaultdict[int, list[tuple[int, int]]](list)
        heads = np.full(len(self._since), -1, np.int64)
        for relay in sorted(limits, key=limits.__getitem__):  # so the best of a stack comes last
            hex = self._stations.item(relay)
            heads[hex] = self._way.units(most - limits[relay])
            stacks[hex].append((relay, heads.item(hex)))
        left, bound = np.full(len(units), -np.inf), self._way.units(most) if is_limited else None
        for at, (unit, place) in enumerate(zip(units.tolist(), places.tolist(), strict=True)):
            own = self._stations.item(unit)
            usual = heads.item(own)
            heads[own] = min((head for relay, head in stacks[own] if relay != unit), default=-1)
            hexes, cost = self._costs.way_back(place, heads, self._since, self._since.item(own), bound)
            if hexes and not is_limited:
                left[at] = np.inf
            elif hexes and (spare := most - cost - heads.item(hexes[0]) * self._way.unit) >= 0:
                left[at] = float(spare)
            heads[own] = usual
        return left


class RelayMargins:
    """Each method gives the slack of some units in some places, as `Margins` does for any unit."""

    def __init__(self, supply: Supply[Program], margins: Margins) -> None:
        self._supply, self._margins, self._legs = supply, margins, supply.program.compiler.legs
        self._writer = supply.program.margin_writer
        self._relays, self._feeding = self._writer.relays, self._writer.feeding
        self._others: dict[str, _OtherRelays] = {}

    def correct(self, slack: Amounts) -> None:
        """Lower the slack of each relay that owes some of it to its own leg."""
        supply = self._supply
        for test, units in supply.program.compiler.rules.supplied.items():
            units = units[supply.supplied[units] & self._feeding(test)[units]]
            if len(units):
                own = self._of_test(test, units, supply.stations[units], frozenset(), may_draw=True)
                slack[units] = own.clip(0, slack[units])

    def _of_test(
        self, test: Expression, units: Places, places: Places, asked: frozenset[str], may_draw: bool
    ) -> Amounts:
        """With `may_draw`, a relay's own start counts for the slack with which it draws. `asked` ends circles."""

        def of_term(simple: Test) -> Amounts:
            slack, term = self._margins.of_term(simple, places), simple.origin
            if not isinstance(term, Expression):
                return slack
            doubted = np.flatnonzero(self._feeding(term)[units] & (slack > -np.inf))
            if len(doubted) and term.op is not Op.ANY:
                mend = self._of_near if term.op is Op.NEAR else self._of_leg
                slack[doubted] = mend(term, units[doubted], places[doubted], asked, may_draw)
            return slack

        return first_change(self._writer.test(test), of_term, len(units))

    def _of_leg(
        self, term: Expression, units: Places, places: Places, asked: frozenset[str], may_draw: bool
    ) -> Amounts:
        (name,) = term.legs
        leg, slack = self._legs[name], self._margins.of_term(self._writer.test(term), places)
        starts = np.any([self._supply.hexes_in(area).take(places) for _, area in leg.starts], axis=0)

        def drawn(among: NDArray[np.bool_], may_draw: bool) -> Amounts:
            if name in asked or not among.any():
                return np.full(np.count_nonzero(among), -np.inf)
            return self._of_test(leg.settled.start, units[among], places[among], asked | {name}, may_draw)

        own = self._relays[name][units] if name in self._relays else np.zeros(len(units), bool)
        if own.any():
            if name not in self._others:
                self._others[name] = _OtherRelays(self._supply, leg)
            bound, less = term.value[1:] if term.op is Op.WITHIN else (None, False)
            left = self._others[name].left(units[own], places[own], bound)
            is_strict = less and (leg.settled.limit is None or term.value[1] <= leg.settled.limit)
            slack[own] = np.where(left > 0, left, -np.inf) if is_strict else left
        # A later leg that starts where the relay stands may do so only thanks to the relay.
        later = starts & ~own
        slack[later] = np.where(drawn(later, False) > -np.inf, slack[later], -np.inf)
        if may_draw:
            at_home = starts & (places == self._supply.stations[units])
            slack[at_home] = np.maximum(slack[at_home], drawn(at_home, True))
        return slack

    def _of_near(
        self, term: Expression, units: Places, places: Places, asked: frozenset[str], may_draw: bool
    ) -> Amounts:
        near = self._writer.test(term)
        assert isinstance(near, Beside)
        origins, size = self._margins.origins_of(near), self._supply.program.builder.grid.size
        pairs = np.arange(len(units)) * size + places  # each asker, with a hex from which `near` gets to it
        for _ in range(int(term.parts[1].value)):
            hexes = pairs % size
            before, pairs = pairs, np.unique([pairs, *(pairs - hexes + origin[hexes] for origin in origins)])
            if len(pairs) == len(before):
                break
        pairs = pairs[self._supply.program.land.take(pairs % size)]
        askers, slack = pairs // size, np.full(len(units), -np.inf)
        np.maximum.at(slack, askers, self._of_test(term.parts[0], units[askers], pairs % size, asked, may_draw))
        return slack
