"""The records that attack supply adds to a scenario: counters, their pools, declared attacks, and the turn so far."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType
from typing import Any

from fastsupply.board.map import Map
from fastsupply.board.names import NameIndex, check_name
from fastsupply.board.units import Units
from fastsupply.checks import choose, flag, instance, is_list, listed, whole_number
from fastsupply.eastfront.rules import SIDES
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.game.scenario import by_side, every_side
from fastsupply.lazy import cached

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


@dataclass(frozen=True, kw_only=True)
class TurnRecord:
    """Whether a side has had its allotment this turn, and the units that its burnt points have fed.

    `phase_to_come` says that the allotment was taken before the supply phase, so that phase gives no second one.
    """

    allotment_received: bool = False
    phase_to_come: bool = False
    fed: tuple[str, ...] = ()


class Records(tuple[Any, ...]):
    """Counters or attacks, which can be found by id."""

    @cached
    def names(self) -> NameIndex:
        return NameIndex([record.id for record in self])


def ids_in(what: str, given: Any) -> list[Any]:
    """The ids in any collection. Text is one id, and not a list of letters."""
    if not (isinstance(given, str) or is_list(given)):
        raise ScenarioError(f"{what} must be an id or a list of ids, not {shown(given)}")
    return [given] if isinstance(given, str) else list(given)


def _checked_records(what: str, given: Iterable[Any], kind: type[Any], check: Callable[[Any], Any]) -> Records:
    """`check` returns each record in its normal form, or raises; the message then names the record."""
    records = {}
    for number, record in enumerate(listed(what, given, MAX_COUNTERS), 1):
        instance(f"{what} #{number}", record, kind)
        with located(f"{what} #{number} ({shown(record.id)})"):
            check_name("id", record.id)
            if record.id in records:
                raise ScenarioError(f"duplicate id {record.id!r}")
            # An array or a pandas Series stands for a list.
            lists = {key: value.tolist() for key, value in vars(record).items() if getattr(value, "ndim", 0) == 1}
            records[record.id] = check(replace(record, **lists) if lists else record)
    return Records(records.values())


def ratio(odds: str) -> Fraction:
    match = _ODDS.fullmatch(odds.strip())
    if match is None or not Fraction(match[1]) or not Fraction(match[2] or 1):
        raise ScenarioError(f'odds must be such as "3:1", not {shown(odds)}')
    return Fraction(match[1]) / Fraction(match[2] or 1)


def checked_counters(given: Iterable[AttackSupply], hexmap: Map) -> Records:
    def check(counter: AttackSupply) -> AttackSupply:
        points = whole_number("points", counter.points, MOBILE, DUMP)
        side = choose("side", counter.side, SIDES)
        return replace(counter, side=side, hex=hexmap.present_hex(counter.hex), points=points)

    return _checked_records("attack_supply", given, AttackSupply, check)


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
            ratio(instance("odds", odds, str))
        priority = whole_number("priority", attack.priority, -(10**9), 10**9)
        declines = flag("declines_supply", attack.declines_supply)
        return Attack(attack.id, tuple(units.id[unit] for unit in members), priority, odds, side, declines)

    return _checked_records("attacks", given, Attack, check)


def checked_turn_records(given: Mapping[str, TurnRecord] | None) -> Mapping[str, TurnRecord]:
    """A record for each side. `fed` is not checked against the units, since one may since have been lost."""

    def check(record: TurnRecord) -> TurnRecord:
        fed = [check_name("an id in fed", name) for name in ids_in("fed", instance("it", record, TurnRecord).fed)]
        return TurnRecord(
            allotment_received=flag("allotment_received", record.allotment_received),
            phase_to_come=flag("phase_to_come", record.phase_to_come),
            fed=tuple(dict.fromkeys(map(str, fed))),
        )

    return every_side("this_turn", given, SIDES, check, TurnRecord())
