"""Explains the units of one solved position, sharing the work between them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.custom.explanation import Explanation, Stretch
from fastsupply.custom.findings import Findings
from fastsupply.custom.language.arithmetic import in_words
from fastsupply.custom.language.expressions import Expression, Op, Uses
from fastsupply.custom.obstacles import Obstacles
from fastsupply.custom.shortfalls import Shortfalls
from fastsupply.custom.trails import Link, Trails
from fastsupply.custom.wording import listed
from fastsupply.game.explanation import joined
from fastsupply.game.route_explanation import Exemption
from fastsupply.lazy import cached

if TYPE_CHECKING:
    from fastsupply.custom.supply import Supply

_KEPT_LABELS = 1 << 16


class Explainer:
    def __init__(self, supply: "Supply") -> None:
        self._supply, self._found = supply, Findings(supply)
        self._trails, self._rules = Trails(self._found), self._found.compiler.rules
        self._ids, self._label = self._found.units.id, self._found.grid.label
        self._kept_label = lru_cache(_KEPT_LABELS)(self._label)  # paths from one source share most of their hexes

    @cached
    def _obstacles(self) -> Obstacles:
        return Obstacles(self._found)

    @cached
    def _room(self) -> NDArray[np.bool_]:
        return self._supply.hexes_in(self._supply.program.standing_room())

    def explain(self, unit: int) -> Explanation:
        supply, hex, fields = self._supply, self._supply.stations.item(unit), dict[str, Any]()
        if not supply.program.friendly[unit]:
            fields["causes"] = (
                Exemption(f"it is {self._found.units.side[unit]}, and this is {self._rules.side} supply"),
            )
        elif not self._rules.needy[unit]:
            fields["causes"] = (Exemption("it needs no supply"),)
        elif hex < 0:
            fields["causes"] = ("it is off the map",)
        else:
            test = self._rules.settler.settle(self._rules.book.supplied, unit)
            fields = self._path(unit, hex, test) if supply.supplied[unit] else self._causes(unit, hex, test)
        return Explanation(
            unit=self._ids[unit],
            hex=self._label(hex) if hex >= 0 else None,
            supplied=bool(supply.supplied[unit]),
            via=supply.via[unit],
            grade=supply.grade[unit],
            **fields,
        )

    def _path(self, unit: int, hex: int, test: Expression) -> dict[str, Any]:
        if (links := self._trails.to(test, hex, self._supply.via[unit])) is None:
            return {}
        legs = tuple(map(self._stretch, links))
        return {"legs": legs, "path": joined(each.hexes for each in legs) or (self._label(hex),)}

    def _stretch(self, link: Link) -> Stretch:
        limit, relay = None if link.limit is None else float(link.limit), link.relay
        hexes = tuple(map(self._kept_label, link.hexes))
        return Stretch(link.name, hexes, float(link.cost), limit, None if relay is None else self._ids[relay])

    def _causes(self, unit: int, hex: int, test: Expression) -> dict[str, Any]:
        if test.is_constant:
            return {"causes": (self._hopeless(unit), *self._weather(unit))}
        openings = self._obstacles.openings(unit, test)
        obstacles = [cause for opening in openings for cause in opening.causes]
        shortfalls = Shortfalls(self._found, bool(obstacles), [relay for each in openings for relay in each.relays])
        causes = tuple(dict.fromkeys([*self._lack, *obstacles, *shortfalls.of(test, hex, unit), *self._weather(unit)]))
        nearest = self._found.nearest(self._found.hexes(test) & self._room, hex)
        moves = [*shortfalls.moves, *([] if nearest is None else [(unit, nearest)])]
        return {
            "causes": causes,
            "remedies": (*(opening.actions for opening in openings), *self._mending(unit, moves)),
            "blockers": tuple(self._ids[enemy] for opening in openings[:1] for enemy in opening.enemies),
        }

    @cached
    def _lack(self) -> list[str]:
        needed = any(leg.start.mentions(Op.SOURCE) for leg in self._rules.legs.values())
        return ["its side has no source"] * (needed and not self._supply.hexes_in(self._supply.program.sources).any())

    @cached
    def _supplied_by_weather(self) -> dict[str, NDArray[np.bool_]]:
        solver, position = self._supply.solver, self._supply.position
        weathers = self._supply.scenario.weathers if self._rules.book.uses & Uses.WEATHER else ()
        return {weather: solver.solve(position, weather=weather).supplied for weather in weathers}

    def _weather(self, unit: int) -> Iterator[str]:
        if better := [weather for weather, supplied in self._supplied_by_weather.items() if supplied[unit]]:
            now = self._supply.scenario.weather
            yield f"it would be in supply if the weather were {listed(better, 'or')}, and not {now}"

    def _hopeless(self, unit: int) -> str:
        values = {name: self._rules.roster.value(unit, name) for name in sorted(self._rules.book.supplied.properties)}
        facts = [f"its {name.replace('-', '_')} is {in_words(value)}" for name, value in values.items()]
        return "`supplied` is false wherever it stands" + (f": {listed(facts)}" if facts else "")

    def _mending(self, unit: int, moves: list[tuple[int, int]]) -> Iterator[tuple[str]]:
        """For each mover, its shortest move that puts the unit in supply. A move may itself change the supply lines."""
        supply, done = self._supply, set[int]()
        for mover, hex in sorted(moves, key=lambda move: self._found.grid.distance(supply.stations[move[0]], move[1])):
            if mover not in done and self._room.item(hex) and supply.program.friendly[self._found.units_at(hex)].all():
                position = np.where(np.arange(len(supply.position)) == mover, hex, supply.position)
                if supply.solver.solve(position).supplied[unit]:
                    done.add(mover)
                    yield (f"move {self._ids[mover]} to {self._label(hex)}",)
