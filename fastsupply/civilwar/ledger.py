"""Dice, and the books that every step keeps."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsupply.civilwar.rules import AFLOAT, STORES
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.tables import for_turn
from fastsupply.errors import ScenarioError, instance, whole_number

POOL, GROUND = "pool", "ground"
Account = tuple[str, Any]  # (POOL, side), (GROUND, hex) or ("unit", index)


class Dice:
    """Six-sided dice: the player's own `rolls` in order, or else rolled from `seed`."""

    def __init__(self, *, seed: int = 0, rolls: Iterable[int] | None = None) -> None:
        self._random = random.Random(whole_number("seed", seed, 0, 2**64 - 1))
        self._given = None if rolls is None else [whole_number("a roll", roll, 1, 6) for roll in rolls]
        self._used = 0

    def roll(self, purpose: str) -> int:
        self._used += 1
        if self._given is None:
            return 1 + int(6 * self._random.random())  # the one method whose stream Python keeps the same
        if self._used > len(self._given):
            raise ScenarioError(f"the {len(self._given)} rolls given are too few: the next is for {purpose}")
        return self._given[self._used - 1]

    def _finish(self) -> None:
        if self._given is not None and self._used < len(self._given):
            raise ScenarioError(f"{len(self._given)} rolls were given, and only {self._used} are needed")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """`points` is the change to `account`: "pool", a unit's id, or "ground". `rail` is the rail points spent."""

    side: str
    step: str
    hex: str | None = None
    account: str | None = None
    points: int = 0
    rail: int = 0
    roll: int | None = None
    strength_lost: int = 0
    note: str = ""


@dataclass(frozen=True)
class Step:
    """The next scenario, and the entries that explain every difference in points."""

    scenario: Scenario
    ledger: tuple[Entry, ...]


class Books:
    """A scenario's points while one side's step changes them. No balance changes without an entry."""

    def __init__(self, scenario: Scenario, side: str, step: str) -> None:
        instance("scenario", scenario, Scenario)
        self.scenario, self.side, self.step = scenario, scenario._side(side), step
        self.pool: Account = (POOL, self.side)
        self.balances: dict[Account, int] = {(POOL, name): points for name, points in scenario.pool.items()}
        self.balances |= {(GROUND, hex): points for hex, points in scenario.dropped.items()}
        self.balances |= {("unit", unit): points or 0 for unit, points in enumerate(scenario.units.get("points"))}
        self.rail_used, self.entries = scenario.rail_used[self.side], list[Entry]()

    def rail_left(self) -> int:
        budget = for_turn(self.scenario.tables, self.step, self.scenario.turn, "rail_points", self.side)
        return max(budget - self.rail_used, 0)

    def post(self, account: Account | None, points: int = 0, *, hex: int | None = None, **details: Any) -> None:
        name = None
        if account is not None:
            self.balances[account] = self.balances.get(account, 0) + points
            name = self.scenario.units.id[account[1]] if account[0] == "unit" else account[0]
        self.rail_used += details.get("rail", 0)
        label = None if hex is None else self.scenario.map.grid.label(hex)
        self.entries.append(Entry(side=self.side, step=self.step, hex=label, account=name, points=points, **details))

    def stores_near(self, hexes: Iterable[int]) -> list[Account]:
        """The side's stores in or beside these hexes, after any dropped points that no enemy stands on."""
        scenario, units = self.scenario, self.scenario.units
        hexes = list(hexes)
        near = set(hexes) | set(scenario.map.grid.neighbours(hexes).ravel().tolist()) - {-1}
        here = np.flatnonzero(np.isin(units.hex, list(near)))
        enemy = {
            units.hex[unit] for unit in here if units.side[unit] != self.side and scenario._kinds[unit] not in AFLOAT
        }
        own = [int(unit) for unit in here if units.side[unit] == self.side and scenario._kinds[unit] in STORES]
        accounts: list[Account] = [*((GROUND, hex) for hex in sorted(near - enemy)), *(("unit", unit) for unit in own)]
        return [account for account in accounts if self.balances.get(account)]

    def close(self, **unit_changes: Any) -> Step:
        scenario = self.scenario
        held = [self.balances["unit", unit] or (was and 0) for unit, was in enumerate(scenario.units.get("points"))]
        after = scenario.replace(
            units=scenario.units.replace(points=held, **unit_changes),
            pool={side: self.balances[POOL, side] for side in scenario.sides},
            dropped={key: points for (kind, key), points in self.balances.items() if kind == GROUND},
            rail_used={**scenario.rail_used, self.side: self.rail_used},
        )
        return Step(after, tuple(self.entries))
