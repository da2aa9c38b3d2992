"""Dice, and the books that every step keeps."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsupply.checks import instance, listed, whole_number
from fastsupply.civilwar.rules import AFLOAT, STORES, TRANSPORTS
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.tables import for_turn
from fastsupply.errors import ScenarioError
from fastsupply.lazy import cached

POOL, GROUND = "pool", "ground"
UNPROVEN = "not proven best: the time limit ran out"
MOST_ROLLS = 10_000_000
Account = tuple[str, Any]  # (POOL, side), (GROUND, hex) or ("unit", index)


class Dice:
    """Six-sided dice. They give the player's own `rolls` in order or, without those, are rolled from `seed`."""

    def __init__(self, *, seed: int = 0, rolls: Iterable[int] | None = None) -> None:
        self._random = random.Random(whole_number("seed", seed, 0, 2**64 - 1))
        given = None if rolls is None else listed("rolls", rolls, MOST_ROLLS)
        self._given = given and [whole_number("a roll", roll, 1, 6) for roll in given]
        self._used = 0

    def roll(self, purpose: str) -> int:
        self._used += 1
        if self._given is None:
            return 1 + int(6 * self._random.random())  # the one method whose stream Python keeps the same
        if self._used > len(self._given):
            raise ScenarioError(f"the {len(self._given)} rolls given are too few: the next is for {purpose}")
        return self._given[self._used - 1]

    def finish(self) -> None:
        if self._given is not None and self._used < len(self._given):
            raise ScenarioError(f"{len(self._given)} rolls were given, and only {self._used} are needed")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row of a ledger.

    `points` is the change to `account`, which is "pool", "ground" or a unit's id. `rail` is the rail points spent.
    """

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
    """The next scenario, and a ledger that explains every change in points.

    `proven` is false if time ran out before some choice was proven best.
    """

    scenario: Scenario
    ledger: tuple[Entry, ...]
    proven: bool = True


class Books:
    """A scenario's points while one side's step changes them. No balance changes without an entry."""

    def __init__(self, scenario: Scenario, side: str, step: str) -> None:
        instance("scenario", scenario, Scenario)
        self.scenario, self.side, self.step = scenario, scenario.side_named(side), step
        self.pool: Account = (POOL, self.side)
        self.balances: dict[Account, int] = {(POOL, name): points for name, points in scenario.pool.items()}
        self.balances |= {(GROUND, hex): points for hex, points in scenario.dropped.items()}
        self.balances |= {("unit", unit): points or 0 for unit, points in enumerate(scenario.units.get("points"))}
        self.rail_used, self.entries = scenario.rail_used[self.side], list[Entry]()
        self.stations, self.capacities = scenario.stations(), scenario.units.get("capacity")
        self.received, self.proven = dict(scenario.received), True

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

    def note_proof(self, proven: bool) -> None:
        if not proven:
            self.proven = False
            self.post(None, note=UNPROVEN)

    @cached
    def _stores_by_hex(self) -> dict[int, list[int]]:
        stores = defaultdict(list)
        hold_points = np.isin(self.scenario.unit_kinds, (*STORES, *TRANSPORTS))
        for unit in np.flatnonzero((self.scenario.units.side == self.side) & hold_points):
            stores[int(self.stations[unit])].append(int(unit))
        return stores

    @cached
    def _enemy_hexes(self) -> set[int]:
        enemies = (self.scenario.units.side != self.side) & ~np.isin(self.scenario.unit_kinds, AFLOAT)
        return set(self.stations[enemies].tolist())

    def stores_near(self, hexes: list[int]) -> list[Account]:
        """The accounts with points in or beside these hexes.

        Dropped points come first, unless an enemy stands on them, and then the side's stores and transports.
        """
        near = {*hexes, *self.scenario.map.grid.neighbours(hexes).ravel().tolist()} - {-1}
        accounts: list[Account] = [(GROUND, hex) for hex in sorted(near) if hex not in self._enemy_hexes]
        accounts += sorted(("unit", unit) for hex in near for unit in self._stores_by_hex.get(hex, ()))
        return [account for account in accounts if self.balances.get(account)]

    def close(self, **unit_changes: Any) -> Step:
        scenario = self.scenario
        held = [self.balances["unit", unit] or (was and 0) for unit, was in enumerate(scenario.units.get("points"))]
        after = scenario.replace(
            units=scenario.units.replace(points=held, **unit_changes),
            pool={side: self.balances[POOL, side] for side in scenario.sides},
            dropped={key: points for (kind, key), points in self.balances.items() if kind == GROUND},
            rail_used={**scenario.rail_used, self.side: self.rail_used},
            received=self.received,
        )
        return Step(after, tuple(self.entries), self.proven)
