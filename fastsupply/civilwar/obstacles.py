"""What stands in the way of chains in one position, and the actions that would remove it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import Terrain
from fastsupply.civilwar.rivers import Rivers
from fastsupply.civilwar.rules import AFLOAT, SIDES

if TYPE_CHECKING:
    from fastsupply.civilwar.scenario import Scenario


@dataclass
class Way:
    """What a chain would pass over. Each of `rivers` is a run of hexsides, by their numbers in `Rivers`."""

    hexes: list[int] = field(default_factory=list)
    rail: list[int] = field(default_factory=list)
    rivers: list[list[int]] = field(default_factory=list)
    needs_ship: bool = False


@dataclass(frozen=True)
class Remedy:
    """`deeds` has one entry for each thing to do, where one of `actions` may name several hexes."""

    causes: tuple[str, ...]
    actions: tuple[str, ...]
    deeds: frozenset[tuple[str, int]]
    blockers: tuple[str, ...]  # the enemies in the hexes to clear


class Obstacles:
    """`to_open`, `to_mend` (by hex) and `to_uncut` (by river hexside) count the actions that each place needs."""

    def __init__(self, scenario: "Scenario", side: str, stations: NDArray[np.int64]) -> None:
        self.scenario, self.side, self._stations = scenario, side, stations
        units, grid, kinds = scenario.units, scenario.map.grid, scenario.unit_kinds
        self._label, self.land = grid.label, ~(scenario.map.hexes_with(Terrain.WATER) | scenario.map.missing).ravel()
        own, placed, troops = units.side == side, stations >= 0, scenario.is_troops()
        self._enemies = defaultdict[int, list[str]](list)
        for unit in np.flatnonzero(~own & placed & ~np.isin(kinds, AFLOAT)).tolist():
            self._enemies[int(stations[unit])].append(units.id[unit])
        self._closers = defaultdict(list, {hex: [hex] for hex in self._enemies})  # the hexes to clear, to open one
        if scenario.rules.zoc_blocks:
            exerting = np.unique(stations[~own & placed & troops & units.zoc & self.land[stations]])
            spared = {-1, *stations[own & troops].tolist()}
            for hex, zone in zip(exerting.tolist(), grid.neighbours(exerting).tolist(), strict=True):
                for other in set(zone) - spared:
                    self._closers[other].append(hex)
        self.to_open = np.zeros(grid.size, np.uint8)
        self.to_open[list(self._closers)] = list(map(len, self._closers.values()))
        self._unheld, self._cut = ~scenario.control[side].ravel(), scenario.rail_cuts.ravel()
        self.to_mend = self._unheld.astype(np.uint8) + self._cut

        self.rivers, empty = Rivers(scenario, side, stations), scenario.is_empty()
        self._theirs = scenario.control[SIDES[1 - SIDES.index(side)]].ravel()
        self._on_banks = np.isin(self.rivers.banks, list(self._enemies)), self._theirs[self.rivers.banks]
        self._to_free = np.sum(self._on_banks, axis=0)
        self.to_uncut = self._to_free.sum(axis=1) if scenario.rules.either_bank_cuts else self._to_free.min(axis=1)
        self._empty = [unit for unit in self.rivers.berths if empty[unit]]
        self._loaded = [unit for unit in self.rivers.berths if not empty[unit] and self.land[stations[unit]]]
        self.opened = self.rivers.stretches(self.to_uncut == 0, self._empty) >= 0
        at_sea = own & placed & (kinds == "naval-transport") & ~self.land[stations]
        self.has_ship, self._loaded_at_sea = (at_sea & empty).any(), np.flatnonzero(at_sea & ~empty).tolist()

    def remedy(self, way: Way) -> Remedy:
        """An action for each obstacle on `way`. None of them can close anything, so together they open it."""
        label, causes = self._label, list[str]()
        clear: dict[int, None] = {}
        for hex in way.hexes:
            for closer in (closer for closer in self._closers.get(hex, ()) if closer not in clear):
                by = self._names(closer) if closer == hex else f"the zone of {self._names(closer)} at {label(closer)}"
                causes.append(f"cut at {label(hex)} by {by}")
                clear[closer] = None
        if broken := [hex for hex in dict.fromkeys(way.rail) if self.to_mend[hex]]:
            causes.append(f"rail at {self._labels(broken)} is cut or not held")
        repair, take = [hex for hex in broken if self._cut[hex]], {hex: None for hex in broken if self._unheld[hex]}
        if cut := [number for run in way.rivers for number in run if self.to_uncut[number]]:
            causes.append(f"the enemy's hold on its banks cuts the river at {' '.join(map(self._hexside, cut))}")
        for number in cut:
            banks = self.rivers.banks[number].tolist()
            left = [(bank in self._enemies and bank not in clear) + self._is_theirs(bank, take) for bank in banks]
            for bank in banks if self.scenario.rules.either_bank_cuts else [banks[left[1] < left[0]]]:
                clear |= {bank: None} if bank in self._enemies else {}
                take |= {bank: None} if self._theirs[bank] else {}
        actions = [f"clear {label(hex)} of {self._names(hex)}" for hex in clear]
        actions += [f"take control of {self._labels(take)}"] if take else []
        actions += [f"repair the railway at {self._labels(repair)}"] if repair else []
        deeds = {(verb, hex) for verb, hexes in (("clear", clear), ("take", take), ("repair", repair)) for hex in hexes}
        for cause, action in self._transports(way, list(clear), list(take)):
            causes.append(cause)
            actions.append(action)
            deeds.add((action, -1))
        blockers = tuple(name for hex in clear for name in self._enemies[hex])
        return Remedy(tuple(causes), tuple(actions), frozenset(deeds), blockers)

    def _transports(self, way: Way, cleared: list[int], taken: list[int]) -> Iterable[tuple[str, str]]:
        """The cause and the action for each transport that is still lacking once those hexes are won."""
        ids, rivers = self.scenario.units.id, self.rivers
        if runs := [run for run in way.rivers if not self.opened[run].all()]:
            occupied, theirs = self._on_banks
            held = (occupied & ~np.isin(rivers.banks, cleared)) | (theirs & ~np.isin(rivers.banks, taken))
            uncut = held.sum(axis=1) < (1 if self.scenario.rules.either_bank_cuts else 2)
            opened, openers = rivers.stretches(uncut, self._empty) >= 0, rivers.stretches(uncut, self._loaded)
            for run in (run for run in runs if not opened[run].all()):
                if (unit := int(openers[run[0]])) >= 0 and (openers[run] == unit).all():
                    opened[openers == unit] = True
                    yield f"the water route needs an empty transport; loaded: {ids[unit]}", f"unload {ids[unit]}"
                else:
                    place = self._hexside(run[0])
                    yield f"no empty transport opens the river at {place}", f"bring an empty river transport to {place}"
        if way.needs_ship and not self.has_ship:
            loaded = ", ".join(ids[unit] for unit in self._loaded_at_sea)
            cause = "no empty naval transport is at sea" + f"; loaded: {loaded}" * bool(loaded)
            yield cause, "put an empty naval transport to sea"

    def _is_theirs(self, hex: int, taken: dict[int, None]) -> bool:
        return bool(self._theirs[hex]) and hex not in taken

    def _names(self, hex: int) -> str:
        return ", ".join(self._enemies[hex])

    def _labels(self, hexes: Iterable[int]) -> str:
        return " ".join(map(self._label, hexes))

    def _hexside(self, number: int) -> str:
        return "/".join(map(self._label, self.rivers.banks[number]))
