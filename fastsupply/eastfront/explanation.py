"""Why a unit is in supply or out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from fastsupply.eastfront.diagnosis import LEG_WORDS, Diagnosis
from fastsupply.eastfront.legs import Program
from fastsupply.game import explanation
from fastsupply.game.supply import Supply
from fastsupply.lazy import cached


@dataclass(frozen=True, kw_only=True)
class Explanation(explanation.Explanation):
    """Why a unit is in supply, or why it is not. Hexes are given as labels.

    For a unit in supply, `legs` maps "rail", "road" and "loc" to the hexes of each leg that is used, from the source
    outward.

    For a unit that is cut off, `causes` offers up to two remedies. `too_far` says how much too long an open LOC would
    be. `obstacles` lists what blocks the path that would be easiest to open, and `blockers` are the enemy units on that
    path.

    `applies` is false for an enemy unit or one off the map. `fed` says that a burnt point has fed the unit this turn.
    """

    source: str | None = None
    legs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    loc_length: int | None = None
    too_far: tuple[str, ...] = ()
    obstacles: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    applies: bool = True
    fed: bool = False

    @property
    def causes(self) -> tuple[str, ...]:
        return self.too_far + self.obstacles

    @property
    def path(self) -> tuple[str, ...]:
        return explanation.joined([[self.source], *self.legs.values()]) if self.source else ()

    def __str__(self) -> str:
        place = f" at {self.hex}" if self.hex else ""
        if not self.applies:
            return f"{self.unit}{place} is not traced: {', '.join(self.causes)}"
        failure = "cannot trace supply, but a burnt point has fed it this turn" if self.fed else "is out of supply"
        lines = [f"{self.unit}{place} {'is in supply' if self.supplied else failure}", *self.too_far]
        if self.too_far:
            lines[-1] += ", so move it there"
        if self.too_far and self.obstacles:
            lines += ["or, to bring supply to where it stands:", *(f"  {line}" for line in self.obstacles)]
        else:
            lines += self.obstacles
        if self.supplied:
            lines.append(f"source     {self.source}")
        lines += [f"{LEG_WORDS[leg]:4} {len(hexes) - 1:4}  {' '.join(hexes)}" for leg, hexes in self.legs.items()]
        return "\n  ".join(lines)


class Explainer:
    def __init__(self, supply: Supply[Program]) -> None:
        self.supply, self.program, self.side = supply, supply.program, supply.side
        self.units, self.label = supply.scenario.units, self.program.builder.grid.label

    @cached
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.supply)

    def explain(self, name: str | int) -> Explanation:
        unit = self.units.index(name)
        hex = int(self.supply.stations[unit])
        result = Explanation(unit=self.units.id[unit], hex=self.label(hex) if hex >= 0 else None, supplied=False)
        if not self.program.friendly[unit]:
            whose = f"it is {self.units.side[unit]}, and this is {self.side} supply"
            return replace(result, applies=False, obstacles=(whose,))
        if hex < 0:
            return replace(result, applies=False, obstacles=("it is off the map",))
        result = replace(result, fed=(self.side, result.unit) in self.supply.scenario.fed_units)
        if self.supply.supplied[unit]:
            legs = {leg: tuple(map(self.label, hexes)) for leg, hexes in self._legs_to(hex)}
            source = next((hexes[0] for hexes in legs.values()), result.hex)
            length = len(legs["loc"]) - 1 if "loc" in legs else 0
            return replace(result, supplied=True, source=source, legs=legs, loc_length=length)
        if cause := self._hopeless(hex):
            return replace(result, obstacles=(cause,))
        too_far = self.diagnosis.too_far(hex)
        obstacles, blockers = self.diagnosis.obstacles(hex, reachable=bool(too_far))
        return replace(result, too_far=too_far, obstacles=obstacles, blockers=blockers)

    def _legs_to(self, hex: int) -> list[tuple[str, list[int]]]:
        """Those that are not empty, from the source outward, with the LOC at its shortest."""
        legs = []
        for name, choices in (("loc", self.program.locs), ("road", [self.program.road]), ("rail", [self.program.rail])):
            path = min(filter(None, (self.supply.costs_of(leg).hexes_to(hex) for leg in choices)), key=len)
            if len(path) > 1:
                legs.append((name, path))
            hex = path[0]
        return legs[::-1]

    def _hopeless(self, hex: int) -> str | None:
        if not self.program.land.item(hex):
            return f"{self.label(hex)} is water, which no supply enters{self.diagnosis.move_to_nearest(hex)}"
        return None if self.program.sources.fixed.any() else f"the {self.side} side has no source on land"
