"""The slack of the relays themselves. A relay stands on a start of its own leg, but it does not supply itself."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.nearest_relays import NearestRelays
from fastsupply.custom.language.program import Program
from fastsupply.custom.language.side_rules import SideLeg
from fastsupply.engine.program.margins import Beside, Places, Test
from fastsupply.engine.solving.rounds import rounds_of
from fastsupply.engine.solving.slack import Amounts, Margins, first_change
from fastsupply.game.supply import Supply


class _OtherRelays:
    """What one leg has left in a hex, when it may start from every relay but one."""

    def __init__(self, supply: Supply[Program], name: str) -> None:
        compiler = supply.program.compiler
        leg, self._limits = compiler.leg(name), dict[int, Fraction | None]()
        for hexes, limit, relays in compiler.own.leg(name).starts:
            started = supply.units_in(compiler.hexes(hexes)) & supply.units_in(leg.way.open)
            self._limits |= dict.fromkeys(np.flatnonzero(relays[: len(started)] & started).tolist(), limit)  # type: ignore[index]
        rounds = rounds_of(supply, [area for _, area in leg.starts])
        self._nearest = NearestRelays(supply, leg.way, np.min([*rounds.values()], axis=0))

    def left(self, units: Places, places: Places, bound: Fraction | None) -> Amounts:
        """For each unit and place, the most that another relay has left of its limit, or of a lower `bound`."""
        limits = {
            relay: min((each for each in (limit, bound) if each is not None), default=None)
            for relay, limit in self._limits.items()
        }
        return self._nearest.left(limits, units, places)


def _drawing(leg: SideLeg, units: Places) -> list[tuple[Expression, NDArray[np.bool_]]]:
    """Each `from` of a leg, with those of the units that may start by it. Any may serve one that is no relay of the leg."""
    relays: dict[Expression, NDArray[np.bool_]] = {}
    for hexes, _, flags in leg.starts:
        relays[hexes] = relays.get(hexes, np.False_) | (np.zeros(len(units), bool) if flags is None else flags[units])
    others = ~np.any([np.zeros(len(units), bool), *relays.values()], axis=0)
    return [(hexes, flags | others) for hexes, flags in relays.items()]


class RelayMargins:
    """Each method gives the slack of some units in some places, as `Margins` does for any unit."""

    def __init__(self, supply: Supply[Program], margins: Margins) -> None:
        self._supply, self._margins, self._compiler = supply, margins, supply.program.compiler
        self._writer = supply.program.margin_writer
        self._others: dict[str, _OtherRelays] = {}

    def correct(self, slack: Amounts) -> None:
        """Lower the slack of each relay that owes some of it to its own leg."""
        supply = self._supply
        for test, units in self._writer.tests:
            units = units[supply.supplied[units] & self._writer.feeding(test, units)]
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
            doubted = np.flatnonzero(self._writer.feeding(term, units) & (slack > -np.inf))
            if len(doubted):
                mend = self._of_near if term.op is Op.NEAR else self._of_leg
                slack[doubted] = mend(term, units[doubted], places[doubted], asked, may_draw)
            return slack

        return first_change(self._writer.test(test), of_term, len(units))

    def _of_leg(
        self, term: Expression, units: Places, places: Places, asked: frozenset[str], may_draw: bool
    ) -> Amounts:
        (name,) = term.legs
        leg, slack = self._compiler.own.leg(name), self._margins.of_test(self._writer.test(term), places)
        starts = np.any(
            [self._supply.hexes_in(area).take(places) for _, area in self._compiler.leg(name).starts], axis=0
        )

        def drawn(among: NDArray[np.bool_], may_draw: bool) -> Amounts:
            found = np.full(len(units), -np.inf)
            for hexes, asks in _drawing(leg, units) if name not in asked else ():
                if (some := among & asks).any():
                    found[some] = np.maximum(
                        found[some], self._of_test(hexes, units[some], places[some], asked | {name}, may_draw)
                    )
            return found[among]

        own = self._writer.relays(name)[units]
        if own.any():
            if name not in self._others:
                self._others[name] = _OtherRelays(self._supply, name)
            bound, less = term.value[1:] if term.op is Op.WITHIN else (None, False)
            left = self._others[name].left(units[own], places[own], bound)
            is_strict = less and (leg.limit is None or term.value[1] <= leg.limit)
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
        return self._margins.best_near(
            near, places, lambda askers, hexes: self._of_test(term.parts[0], units[askers], hexes, asked, may_draw)
        )
