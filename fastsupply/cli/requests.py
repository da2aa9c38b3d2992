"""What `fastsupply serve` can be asked. Each public method is a request, and its parameters are the request's keys.

Units are ids and hexes are labels, both as text, since the number 1207 could be a label or an index.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from fastsupply.checks import flag, in_order, instance, whole_number
from fastsupply.cli.scenarios import path_of
from fastsupply.engine.searcher import Search
from fastsupply.engine.solving.amounts import MAX_WEIGHT
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats import document_of, json_file, load, read_document
from fastsupply.game.scenario import Scenario

MAX_MOVES = 10_000_000
Counts = dict[str, int]


def _text(what: str, given: Any) -> str:
    if type(given) is not str:
        raise ScenarioError(f"{what} must be text in quotes, not {shown(given)}")
    return given


def _amount(value: float) -> float | str | None:
    """JSON has neither NaN nor infinity."""
    return None if math.isnan(value) else "Infinity" if value == math.inf else value


class Session:
    def __init__(self) -> None:
        self._loaded: tuple[Scenario[Any], Search, Any] | None = None
        self._threatened: tuple[Any, Search] | None = None

    @property
    def _now(self) -> tuple[Scenario[Any], Search, Any]:
        if self._loaded is None:
            raise ScenarioError("no scenario is loaded; send a load first")
        return self._loaded

    @property
    def _search(self) -> Search:
        return self._now[1]

    def _unit(self, unit: Any) -> int:
        return self._now[0].units.index(_text("a unit", unit))

    def _hex(self, hex: Any) -> int:
        return -1 if hex is None else self._now[0].map.grid.index(_text("a hex", hex))

    def _labels(self, hexes: Any) -> list[str | None]:
        return self._now[0].map.grid.label(hexes).tolist()

    def _sides(self, side: Any) -> list[str]:
        return list(self._search.sides) if side is None else [self._now[0].side_named(side)]

    def _by_unit(self, side: Any, member: str) -> dict[str, Any]:
        units, found = self._now[0].units, dict[str, Any]()
        for each in self._sides(side):
            values = getattr(self._search.supply(each), member, [None] * len(units))
            found |= {units.id[unit]: values[unit] for unit in np.flatnonzero(units.side == each).tolist()}
        return found

    def load(
        self, file: Any = None, scenario: Any = None, units: Any = None, hidden: Any = False, weights: Any = None
    ) -> dict[str, Any]:
        if (file is None) == (scenario is None):
            raise ScenarioError("give either a file or a scenario")
        options: dict[str, Any] = {
            "units": units if units is None else _text("units", units),
            "hidden": flag("hidden", hidden),
        }
        if file is None:
            loaded = read_document(
                json_file.without_nulls(instance("scenario", scenario, dict)), **options, source=Path("scenario")
            )
        else:
            loaded = load(path_of(_text("file", file)), **options)
        by_unit = np.ones(len(loaded.units), np.int64)
        with located("weights"):
            for id, weight in instance("it", {} if weights is None else weights, dict).items():
                by_unit[loaded.units.index(id)] = whole_number(f"that of {shown(id)}", weight, -MAX_WEIGHT, MAX_WEIGHT)
        self._loaded, self._threatened = (loaded, loaded.search(weights=by_unit), by_unit), None
        sides = dict(zip(loaded.units.id, loaded.units.side.tolist(), strict=True))
        return {"sides": loaded.sides, "units": sides, "markers": [*loaded.marker_masks()], "weathers": loaded.weathers}

    def push(self, unit: Any, hex: Any) -> Counts:
        self._search.push(self._unit(unit), self._hex(hex))
        return self.counts()

    def push_marker(self, marker: Any, place: Any, value: Any = True) -> Counts:
        self._search.push_marker(_text("a marker", marker), _text("a place", place), value)
        return self.counts()

    def push_weather(self, weather: Any) -> Counts:
        self._search.push_weather(_text("a weather", weather))
        return self.counts()

    def push_unit(self, unit: Any, changes: Any) -> Counts:
        self._search.push_unit(self._now[0].units.id[self._unit(unit)], **instance("changes", changes, dict))
        return self.counts()

    def push_position(self, hexes: Any) -> Counts:
        position = self._search.position
        for unit, hex in instance("hexes", hexes, dict).items():
            position[self._unit(unit)] = self._hex(hex)
        self._search.push_position(position)
        return self.counts()

    def pop(self) -> Counts:
        if not self._search.depth:
            raise ScenarioError("there is no push to take back")
        self._search.pop()
        return self.counts()

    def counts(self) -> Counts:
        return self._search.counts

    def position(self) -> dict[str, str | None]:
        return dict(zip(self._now[0].units.id, self._labels(self._search.position), strict=True))

    def supplied(self, side: Any = None) -> list[str]:
        units = self._now[0].units
        return [
            units.id[unit]
            for unit in np.flatnonzero(self._search.supplied & np.isin(units.side, self._sides(side))).tolist()
        ]

    def grades(self, side: Any = None) -> dict[str, str | None]:
        return self._by_unit(side, "grade")

    def slack(self, side: Any = None) -> dict[str, Any]:
        return {id: _amount(value) for id, value in self._by_unit(side, "slack").items()}

    def shortfall(self, side: Any = None) -> dict[str, Any]:
        return {id: _amount(value) for id, value in self._by_unit(side, "shortfall").items()}

    def layers(self, side: Any) -> dict[str, list[str | None]]:
        supply = self._search.supply(_text("a side", side))
        return {name: self._labels(np.flatnonzero(supply.layer(name))) for name in supply.layer_names}

    def reach(self, side: Any) -> list[str | None]:
        return self._labels(np.flatnonzero(self._search.supply(_text("a side", side)).reach))

    def evaluate(self, moves: Any) -> list[Counts]:
        pairs = in_order("moves", moves, MAX_MOVES)
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
            raise ScenarioError('each move is a unit and a hex, as in ["21 Tank", "3412"]')
        units, hexes = (
            np.array([read(pair[at]) for pair in pairs], np.int64) for at, read in enumerate((self._unit, self._hex))
        )
        return [dict(zip(self._search.sides, row, strict=True)) for row in self._search.evaluate(units, hexes).tolist()]

    def reachable(
        self,
        unit: Any,
        points: Any,
        costs: Any = None,
        stop_in_zones: Any = False,
        blocked: Any = None,
        stops: Any = None,
    ) -> list[str | None]:
        if not isinstance(costs, str | dict | None):
            raise ScenarioError(f"costs must be a cost table or the name of one, not {shown(costs)}")
        return self._labels(
            self._search.reachable(self._unit(unit), points, costs, stop_in_zones, blocked=blocked, stops=stops)
        )

    def threats(self, side: Any, where: Any = None, like: Any = None) -> dict[str | None, int]:
        (side,), search = self._sides(_text("a side", side)), self._search
        if self._threatened is None or self._threatened[0] != (side, search.key):
            self._threatened = (side, search.key), search.scenario().solver(side).search(weights=self._now[2])
        losses = self._threatened[1].threats(where=where, like=like if like is None else self._unit(like)).ravel()
        return dict(zip(self._labels(hexes := np.flatnonzero(losses)), losses[hexes].tolist(), strict=True))

    def explain(self, unit: Any) -> dict[str, Any]:
        number = self._unit(unit)
        return self._search.supply(self._now[0].units.side[number]).explain(number).to_dict()

    def scenario(self) -> dict[str, Any]:
        return document_of(self._search.scenario(), binary=False)
