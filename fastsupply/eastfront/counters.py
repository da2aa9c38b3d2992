"""The records that attack supply adds to a scenario: counters, their pools, and declared attacks."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType
from typing import Any

from fastsupply.board.map import Map
from fastsupply.board.records import checked_records
from fastsupply.board.units import Units
from fastsupply.checks import choose, flag, instance, whole_number
from fastsupply.eastfront.arguments import ids_in
from fastsupply.eastfront.rules import SIDES
from fastsupply.errors import ScenarioError, shown
from fastsupply.game.scenario import by_side

MOBILE, DUMP = 1, 2
MAX_COUNTERS = 10_000
_ODDS = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,6})?)(?:\s*(?:[:-]|to)\s*([0-9]{1,6}(?:\.[0-9]{1,6})?))?")


@dataclass(frozen=True)
class AttackSupply:
    """A mobile counter, which has 1 point, or a dump, which has 2.

    `hex` is a label or a flat index. A scenario gives it back as the index.
    """

    id: str
    side: str
    hex: Any
    points: int


@dataclass(frozen=True, kw_only=True)
class Pool:
    """How many `counters` a side owns, the `allotment` that it is sent each turn, and the `entry` where they arrive."""

    counters: int
    allotment: int = 0
    entry: Any = None


@dataclass(frozen=True)
class Attack:
    """A declared attack. One with a higher `priority` is supplied first.

    `odds` is text such as "3:1". `side` is by default that of the first unit. An attack that `declines_supply` is made
    without it, whatever is in reach.
    """

    id: str
    units: tuple[str, ...]
    priority: int = 1
    odds: str | None = None
    side: str | None = None
    declines_supply: bool = False


def ratio(odds: str) -> Fraction:
    match = _ODDS.fullmatch(odds.strip())
    if match is None or not Fraction(match[1]) or not Fraction(match[2] or 1):
        raise ScenarioError(f'odds must be such as "3:1", not {shown(odds)}')
    return Fraction(match[1]) / Fraction(match[2] or 1)


def checked_counters(given: Iterable[AttackSupply], hexmap: Map) -> tuple[AttackSupply, ...]:
    def check(counter: AttackSupply) -> AttackSupply:
        points = whole_number("points", counter.points, MOBILE, DUMP)
        return replace(
            counter, side=choose("side", counter.side, SIDES), hex=hexmap.present_hex(counter.hex), points=points
        )

    return checked_records("attack_supply", given, AttackSupply, check, MAX_COUNTERS)


def checked_pools(
    given: Mapping[str, Pool] | None, hexmap: Map, counters: Iterable[AttackSupply]
) -> Mapping[str, Pool]:
    def check(pool: Pool) -> Pool:
        instance("it", pool, Pool)
        return Pool(
            counters=whole_number("counters", pool.counters, 0, MAX_COUNTERS),
            allotment=whole_number("allotment", pool.allotment, 0, MAX_COUNTERS),
            entry=None if pool.entry is None else hexmap.present_hex(pool.entry),
        )

    pools = by_side("pools", given, SIDES, check)
    for side, pool in pools.items():
        if len(own := [counter.id for counter in counters if counter.side == side]) > pool.counters:
            excess = f"{len(own)} counters are on the map, and the limit is {pool.counters}"
            raise ScenarioError(f"pools.{side}: {excess}; {own[pool.counters]!r} is one too many")
    return MappingProxyType(pools)


def checked_attacks(given: Iterable[Attack], units: Units) -> tuple[Attack, ...]:
    committed: dict[int, str] = {}

    def check(attack: Attack) -> Attack:
        members = [units.index(name) for name in ids_in("units", attack.units)]
        if not members:
            raise ScenarioError(f"units must list at least one unit's id, not {shown(attack.units)}")
        side = choose("side", attack.side or units.side[members[0]], SIDES)
        for unit in members:
            if units.side[unit] != side:
                raise ScenarioError(f"{units.id[unit]!r} is {units.side[unit]}, an enemy of this {side} attack")
            if unit in committed:
                raise ScenarioError(f"{units.id[unit]!r} is already in attack {committed[unit]!r}")
            committed[unit] = attack.id
        odds = str(attack.odds) if isinstance(attack.odds, int | float | Decimal) else attack.odds
        if odds is not None:
            instance("odds", odds, str)
            ratio(odds)
        priority = whole_number("priority", attack.priority, -(10**9), 10**9)
        declines = flag("declines_supply", attack.declines_supply)
        return Attack(attack.id, tuple(units.id[unit] for unit in members), priority, odds, side, declines)

    return checked_records("attacks", given, Attack, check, MAX_COUNTERS)
