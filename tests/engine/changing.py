"""A game's markers and weather as plain sets, from which each game's own `replace` makes a scenario."""

from typing import NamedTuple

import numpy as np

import fastsupply as fs
from tests.civilwar import theatres
from tests.custom import worlds
from tests.custom.full_worlds import full_world
from tests.eastfront import strategies
from tests.geometry import neighbour_table


def scenario_for(game, seed):
    if game == "east-front":
        return strategies.random_scenario([(9, 12), (7, 70), (70, 7)][seed % 3], seed)
    if game == "civil-war":
        return theatres.random_scenario(seed, 9)
    if game == "additions":
        return worlds.scenario_of(full_world(seed))
    return worlds.scenario_of(worlds.random_world(seed)) if game == "generated" else fs.example(game)


def _hexes(mask):
    return frozenset(np.flatnonzero(mask).tolist())


class Now(NamedTuple):
    """A marker of hexsides is a set of steps, each from one hex to another."""

    scenario: fs.Scenario
    position: tuple
    markers: dict
    hexside_markers: dict
    weather: str | None

    @classmethod
    def of(cls, scenario):
        around, hexes, steps = neighbour_table(scenario.map.grid), {}, {}
        if scenario.rules_key == "east-front":
            hexes = {name: getattr(scenario, name) for name in ("converted", "rail_cuts", "captured")}
            hexes |= {f"{side}_strongpoints": held for side, held in scenario.strongpoints.items()}
            pairs = {name: getattr(scenario, name).tolist() for name in ("breaches", "blown_bridges")}
            steps = {name: {step for a, b in each for step in ((a, b), (b, a))} for name, each in pairs.items()}
        elif scenario.rules_key == "civil-war":
            hexes = {"rail_cuts": scenario.rail_cuts} | {
                f"{side}_control": held for side, held in scenario.control.items()
            }
        elif scenario.rules_key == "colonial":
            hexes = {"waterless": scenario.waterless}
        else:
            hexes = scenario.markers
            places = {
                name: np.argwhere(flags.reshape(-1, 6)).tolist() for name, flags in scenario.hexside_markers.items()
            }
            steps = {name: {(around[hex][side], hex) for hex, side in each} for name, each in places.items()}
        hexes, steps = {name: _hexes(mask) for name, mask in hexes.items()}, {k: frozenset(v) for k, v in steps.items()}
        return cls(scenario, tuple(scenario.units.hex.tolist()), hexes, steps, scenario.weather or None)

    def marked(self, name, place, value):
        if name in self.hexside_markers:
            both, was = {place, place[::-1]}, self.hexside_markers[name]
            return self._replace(hexside_markers=self.hexside_markers | {name: was | both if value else was - both})
        markers = {
            key: hexes - {place} if value and "control" in name and "control" in key else hexes
            for key, hexes in self.markers.items()
        }
        return self._replace(markers=markers | {name: markers[name] | {place} if value else markers[name] - {place}})

    def random_mark(self, rng):
        """Most fall where they could matter: on a route, or where the marker is now."""
        hexmap, name = self.scenario.map, rng.choice([*self.markers, *self.hexside_markers])
        around, routes = neighbour_table(hexmap.grid), [hexmap.steps_named(each) for each in hexmap.route_names]
        likely = np.flatnonzero(np.any(routes, axis=0)).tolist() if routes else []
        hex = rng.choice(rng.choice([likely, sorted(self.markers.get(name, ())), []]) or range(hexmap.grid.size))
        if name in self.markers:
            return name, hex, rng.random() < 0.6
        others = [each for each in around[hex] if each is not None]
        return name, (hex, rng.choice([each for each in others if each in likely] or others)), rng.random() < 0.6

    def mask(self, name):
        grid = self.scenario.map.grid
        if name in self.markers:
            return np.isin(np.arange(grid.size), list(self.markers[name])).reshape(grid.shape)
        flags = np.zeros((grid.size, 6), bool)
        for origin, hex in self.hexside_markers[name]:
            flags[hex, neighbour_table(grid)[hex].index(origin)] = True
        return flags.reshape(*grid.shape, 6)

    def replaced(self):
        """With the units where the scenario had them, since a file may not put them everywhere that a search can."""
        scenario, masks = self.scenario, {name: self.mask(name) for name in self.markers}
        changes = {"weather": self.weather} if self.weather else {}
        if scenario.rules_key == "east-front":
            held = {side: masks.pop(f"{side}_strongpoints") for side in scenario.sides}
            masks |= {name: np.array(sorted(steps), int).reshape(-1, 2) for name, steps in self.hexside_markers.items()}
            changes |= {"strongpoints": held, "emergency_strongpoints": None}
        elif scenario.rules_key == "civil-war":
            changes["control"] = {side: masks.pop(f"{side}_control") for side in scenario.sides}
        elif scenario.rules_key == "custom":
            masks = {"markers": masks, "hexside_markers": {name: self.mask(name) for name in self.hexside_markers}}
        return scenario.replace(**masks, **changes)

    def solve(self, side):
        return self.replaced().solver(side).solve(self.position)
