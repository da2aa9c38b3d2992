"""Why a test fails in a hex, as things stand: what is too far, which relay is cut off, and where a leg ends."""

from collections.abc import Collection
from fractions import Fraction

import numpy as np

from fastsupply.board.masks import Hexes
from fastsupply.custom.findings import Findings, Step, spent
from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.sentences import phrase
from fastsupply.custom.language.side_rules import SideLeg
from fastsupply.custom.wording import CUT_OFF, listed, points

_MOST_RELAYS = 6  # that one cause goes back through
_MOST_QUESTIONS = 300  # about a leg and a hex


class Shortfalls:
    """For one unit. `moves` collects (unit, hex) that might mend it.

    If its obstacles are `known`, dead ends are left out, and so are the `named` relays.
    """

    def __init__(self, findings: Findings, known: bool, named: Collection[int]) -> None:
        self._found, self._label, self._known, self._named = findings, findings.grid.label, known, named
        self._asked: set[tuple[str, int]] = set()
        self.moves: list[tuple[int, int]] = []

    def of(self, test: Expression, hex: int, mover: int | None, behind: tuple[int, ...] = ()) -> list[str]:
        """`mover` is the unit that stands there, and `behind` are the hexes that wait on this one."""
        found, op, parts = self._found, test.op, test.parts
        if op in (Op.LEG, Op.WITHIN):
            return self._of_leg(test, hex, mover, behind)
        if op is Op.IF:
            return self.of(parts[1 if found.holds(parts[0], hex) else 2], hex, mover, behind)
        if op in (Op.AND, Op.OR, Op.DEFINED) and test.legs and not _is_comparison(test):
            failing = (part for part in parts if not found.holds(part, hex))
            return list(dict.fromkeys(cause for part in failing for cause in self.of(part, hex, mover, behind)))
        if op is Op.ANY and test.legs and (likeliest := found.nearest(self._hoped(parts[0]), hex)) is not None:
            causes = self.of(parts[0], likeliest, None, (*behind, hex))
            return [_because(f"no hex is `{parts[0].words}`, not even {self._label(likeliest)}", causes)]
        if op is Op.NEAR and test.legs:
            return [_because(self._denial(test, hex), self.of(parts[0], hex, mover, behind))]
        if op is Op.SOURCE and self._known:
            return []
        return [self._denial(test, hex) + (f", where {self._costs(test, hex)}" if "cost(" in test.words else "")]

    def _denial(self, test: Expression, hex: int) -> str:
        if test.op in (Op.TERRAIN, Op.MARKER, Op.SOURCE, Op.DEFINED):
            return f"{self._label(hex)} {phrase(test, denied=True)}"
        return f"`{test.words}` does not hold at {self._label(hex)}"

    def _costs(self, test: Expression, hex: int) -> str:
        costs = {leg: self._found.supply.cost(leg).item(hex) for leg in sorted(test.legs)}
        words = [
            f"{leg} costs {points(cost)}" if cost < np.inf else f"{leg} does not reach" for leg, cost in costs.items()
        ]
        return listed(words) or "no leg matters"

    def _hoped(self, settled: Expression) -> Hexes:
        """Where it would hold, if its legs reached everywhere."""
        return self._found.supposing(settled, settled.legs, lambda _: self._found.present)

    def _of_leg(self, term: Expression, hex: int, mover: int | None, behind: tuple[int, ...]) -> list[str]:
        (leg,), found = term.legs, self._found
        if (leg, hex) in self._asked or len(self._asked) > _MOST_QUESTIONS:
            return []
        self._asked.add((leg, hex))
        blocked = found.compiler.legs[leg].settled.blocked
        if found.holds(blocked, hex):
            return [] if self._known else [f"{leg} cannot enter {self._closed(blocked, hex)}"]
        causes = self._too_far(term, hex, mover) + self._idle_start(leg, hex, behind)
        return causes if causes or self._known else [self._dead_end(leg, hex, mover)]

    def _too_far(self, term: Expression, hex: int, mover: int | None) -> list[str]:
        (leg,), found = term.legs, self._found
        costs = found.costs(leg, found.hexes(found.compiler.legs[leg].settled.start), unlimited=True)
        if not (hexes := costs.hexes_to(hex)):
            return []
        (limit, relay), under = found.allowance(leg, hexes[0]), False
        if term.op is Op.WITHIN and (limit is None or term.value[1] <= limit):
            _, limit, under = term.value
        if mover is not None:
            self.moves += [(mover, hexes[at]) for at in np.flatnonzero(found.hexes(term).take(hexes))[-1:].tolist()]
        origin = "" if relay is None else f" from {found.units.id[relay]}"
        bound = f"{'under ' * under}{points(limit or Fraction(0))}"
        return [f"{leg}{origin} would cost {points(spent(costs, hexes))}, limit {bound}"]

    def _idle_start(self, leg: str, hex: int, behind: tuple[int, ...]) -> list[str]:
        """A relay, or a hex such as a port, that would reach this hex if it had supply itself."""
        found, settled = self._found, self._found.compiler.legs[leg].settled
        hoped = found.present if settled.relays is not None else self._hoped(settled.start)
        if len(behind) >= _MOST_RELAYS or (settled.relays is None and np.array_equal(hoped, found.present)):
            return []
        idle = hoped & ~found.hexes(settled.start)
        idle.flat[[*behind, hex] if settled.relays is not None else [*behind]] = False
        if not (hexes := found.costs(leg, idle).hexes_to(hex)):
            return []
        relay = found.allowance(leg, hexes[0])[1]
        if relay in self._named:
            return []
        causes = self.of(settled.start, hexes[0], relay, (*behind, hex))
        if relay is None and (hexes[0] == hex or not causes):
            return causes
        if relay is None:
            return [_because(f"{leg} could start at {self._label(hexes[0])}, which is itself cut off", causes)]
        return [_because(f"{found.units.id[relay]} {CUT_OFF}", [each for each in causes if CUT_OFF in each] or causes)]

    def _closed(self, closing: Expression, hex: int) -> str:
        """The hex, with the part of `blocked` or `stops` that holds there."""
        while closing.op is Op.OR or (closing.op is Op.DEFINED and closing.words.lower() == "blocked"):
            closing = next(part for part in closing.parts if self._found.holds(part, hex))
        return f"{self._label(hex)} (`{closing.words}`)"

    def _dead_end(self, leg: str, hex: int, mover: int | None) -> str:
        found, settled = self._found, self._found.compiler.legs[leg].settled
        last = found.nearest(found.costs(leg, found.hexes(settled.start), unlimited=True).within(), hex)
        if last is None:
            return f"{leg} has nowhere to start: {self._no_start(leg, hex)}"
        if mover is not None:
            beside = found.grid.neighbours(hex).tolist()
            self.moves += [
                (mover, each) for each in (last, *beside) if each >= 0 and found.supply.layer(leg).item(each)
            ]
        ends = f"{leg} can get no nearer than {self._label(last)}"
        around = (each for each in found.grid.neighbours(last).tolist() if each >= 0 and found.present.item(each))
        gap = found.grid.distance(last, hex)
        onward = next((each for each in around if found.grid.distance(each, hex) < gap), None)
        if onward is None:
            return f"{ends}: the map has no hex beyond it"
        if found.holds(settled.stops, last):
            return f"{ends}: it cannot leave {self._closed(settled.stops, last)}"
        if found.holds(settled.blocked, onward):
            return f"{ends}: it cannot enter {self._closed(settled.blocked, onward)}"
        step = (onward, last) if settled.rule.inward else (last, onward)
        allowed = found.holds(settled.steps, step)
        why = self._barring(settled, step) if allowed else f"is not `{settled.rule.steps.words}`"
        return f"{ends}: the step from {self._label(step[0])} to {self._label(step[1])} {why}"

    def _barring(self, leg: SideLeg, step: Step) -> str:
        tariff = leg.costs.along + leg.costs.enter + leg.costs.cross if leg.costs else []
        keys = [key for key, price in tariff if not isinstance(price, Fraction) and self._found.holds(key, step)]
        return f"is barred by {leg.rule.costs}" + "".join(f" (`{key.words}`)" for key in keys[:1])

    def _no_start(self, leg: str, hex: int) -> str:
        found, settled = self._found, self._found.compiler.legs[leg].settled
        starts, words = found.hexes(settled.start), settled.rule.start.words
        if not starts.any():
            return f"no hex is `{words}`"
        if settled.rule.relay is not None:
            relays = (np.flatnonzero(flags[: len(found.units)]) for flags in (settled.relays or {}).values())
            starts = starts & found.standing(unit for units in relays for unit in units.tolist())
            if not starts.any():
                return f"no friendly unit with `{settled.rule.relay.words}` stands in `{words}`"
        return f"every start is blocked, as is {self._closed(settled.blocked, found.nearest(starts, hex) or 0)}"


def _is_comparison(test: Expression) -> bool:
    """Whether it is one that was settled into several cases, all of which have its words."""
    return (
        test.op is not Op.DEFINED
        and "cost(" in test.words
        and any(part.words == test.words or part.words.startswith("not (cost(") for part in test.parts)
    )


def _because(fact: str, causes: list[str]) -> str:
    return f"{fact}: {'; '.join(causes)}" if causes else fact
