"""What settled expressions and legs come to in one solved position."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache, reduce
from typing import TYPE_CHECKING

import numpy as np

from fastsupply.board.masks import Hexes
from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.game.explanation import side_facing
from fastsupply.lazy import cached

if TYPE_CHECKING:
    from fastsupply.custom.supply import Supply
    from fastsupply.engine.solving.paths import Costs

Step = tuple[int, int]
Place = int | Step
_KEPT_SEARCHES, _KEPT_HEXES = 256, 2**22


class Findings:
    def __init__(self, supply: "Supply") -> None:
        self.supply, self.compiler = supply, supply.program.compiler
        self.grid, self.units = self.compiler.build.grid, supply.scenario.units
        self.present = supply.program.land
        kept = lru_cache(min(max(_KEPT_HEXES // self.grid.size, 2), _KEPT_SEARCHES))
        self._costs, self._near, self.heads = kept(self._new_costs), kept(self._new_near), kept(self._new_heads)

    def hexes(self, settled: Expression) -> Hexes:
        return self.supply.hexes_in(self.compiler.hexes(settled))

    def holds(self, settled: Expression, place: Place) -> bool:
        if isinstance(place, int):
            return self.hexes(settled).item(place)
        return bool(self.compiler.steps(settled).mask.item(place[1]) >> self.side_entered(place) & 1)

    def side_entered(self, step: Step) -> int:
        return side_facing(self.grid, step[1], step[0])

    def supposing(self, settled: Expression, legs: frozenset[str], reached: Callable[[str], Hexes]) -> Hexes:
        """Its hexes, if some legs had reached other hexes. Where more of a leg could mean less, it stays as it is."""
        if settled.legs.isdisjoint(legs):
            return self.hexes(settled)
        parts = (self.supposing(part, legs, reached) for part in settled.parts)
        match settled.op:
            case Op.LEG:
                return reached(settled.value)
            case Op.AND | Op.DEFINED:
                return reduce(np.logical_and, parts)
            case Op.OR:
                return reduce(np.logical_or, parts)
            case Op.IF:
                return np.where(self.hexes(settled.parts[0]), *list(parts)[1:])
            case Op.ANY:
                return self.present & next(parts).any()
            case Op.NEAR:
                return self.near(settled, next(parts)).within()
        return self.hexes(settled)

    def near(self, near: Expression, hexes: Hexes) -> "Costs":
        """The steps of a `near`, taken from these hexes."""
        return self._near(near, np.packbits(hexes).tobytes())

    def _new_near(self, near: Expression, bits: bytes) -> "Costs":
        return self.supply.trace(self.compiler.way_across(near.parts[2]), self._unpacked(bits), near.parts[1].value)

    def costs(self, leg: str, starts: Hexes, *, unlimited: bool = False) -> "Costs":
        """As if the leg's `from` were these hexes."""
        return self._costs(leg, np.packbits(starts).tobytes(), unlimited)

    def _new_costs(self, leg: str, bits: bytes, unlimited: bool) -> "Costs":
        spread, starts = self.compiler.legs[leg].spread, self._unpacked(bits)
        heads = [(head, hexes & starts) for head, hexes in self.heads(leg)]
        return self.supply.tracer(spread.way).costs(heads, None if unlimited else spread.limit)

    def _new_heads(self, leg: str) -> list[tuple[int, Hexes]]:
        """Where the leg could start. A relay with less range than the best begins with the difference spent."""
        compiled = self.compiler.legs[leg]
        way, most, relays = compiled.spread.way, compiled.spread.limit, compiled.settled.relays
        heads = {0: np.full(self.grid.shape, relays is None)}
        for limit, flags in (relays or {}).items():
            head = 0 if most is None or limit is None else most - way.units(limit)
            heads[head] = heads.get(head, False) | self.standing(np.flatnonzero(flags[: len(self.units)]))
        return [(head, heads[head] & self.supply.hexes_in(way.open)) for head in sorted(heads)]

    def _unpacked(self, bits: bytes) -> Hexes:
        return np.unpackbits(np.frombuffer(bits, np.uint8), count=self.grid.size).view(bool).reshape(self.grid.shape)

    def standing(self, units: Iterable[int]) -> Hexes:
        hexes, stations = np.zeros(self.grid.shape, bool), self.supply.stations[np.fromiter(units, np.int64)]
        hexes.flat[stations[stations >= 0]] = True
        return hexes

    @cached
    def _stacks(self) -> dict[int, list[int]]:
        stacks = dict[int, list[int]]()
        for unit, hex in enumerate(self.supply.stations.tolist()):
            stacks.setdefault(hex, []).append(unit)
        return stacks

    def units_at(self, hex: int) -> list[int]:
        return list(self._stacks.get(hex, ()))

    def allowance(self, leg: str, start: int) -> tuple[Fraction | None, int | None]:
        """The limit of a start, and the relay that gives it."""
        settled = self.compiler.legs[leg].settled
        if settled.relays is None:
            return settled.limit, None
        here = self.units_at(start)
        relays = ((limit, unit) for limit, flags in settled.relays.items() for unit in here if flags[unit])
        return max(relays, key=lambda relay: relay[0] or 0)

    def nearest(self, hexes: Hexes, to: int) -> int | None:
        found = np.flatnonzero(hexes)
        return found.item(self.grid.distance(found, to).argmin()) if len(found) else None


def spent(costs: "Costs", hexes: list[int]) -> Fraction:
    """On a path that `costs` gave."""
    return (costs.by_hex.item(hexes[-1]) - costs.by_hex.item(hexes[0])) * costs.unit
