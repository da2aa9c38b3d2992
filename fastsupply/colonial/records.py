"""A colonial scenario's units, orders and stores, with their defaults filled in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fastsupply.board.units import Properties, Units, a_name, count_up_to, one_of
from fastsupply.checks import flag, fraction, whole_number
from fastsupply.colonial.tables import ARMS, DEFAULTS, DETACHMENT, FLYING, GARRISON, WEEK
from fastsupply.errors import ScenarioError, shown

MAX_STOCK, MAX_STAGES, MAX_ROUTE = 1_000_000, 1000, 2000
FORMATIONS = tuple(dict.fromkeys(name for rows in DEFAULTS["formations"].values() for name in rows))
DICE = re.compile(r"([1-9][0-9]?)?d([1-9][0-9]{0,2})(?:\s*\+\s*([0-9]{1,6}))?", re.I)


def rounded(points: Fraction) -> str:
    """Write points for a reader, to two decimal places."""
    text = f"{float(points):.2f}".rstrip("0").rstrip(".")
    return "under 0.01" if points and text == "0" else text


def _men(what: str, value: Any) -> Fraction:
    """Check a number of men. It may have two decimal places, since that is all that a percentage of them can give."""
    if ((men := fraction(what, value, MAX_STOCK)) * 100).denominator > 1:
        raise ScenarioError(f"{what} may have at most two decimal places, not {men}")
    return men


UNIT_PROPERTIES: Properties = {
    "arm": one_of(ARMS),
    "formation": one_of(FORMATIONS),
    "size": lambda what, value: fraction(what, value, 1000, positive=True),
    "strength": lambda what, value: whole_number(what, value, 1, MAX_STOCK),
    "parent": a_name,
    "carried": lambda what, value: fraction(what, value, MAX_STOCK),
    "load_transport": lambda what, value: fraction(what, value, MAX_STOCK),
    "stages": lambda what, value: whole_number(what, value, 1, MAX_STAGES),
    "morale": lambda what, value: whole_number(what, value, -5, 5),
    "fieldcraft": lambda what, value: whole_number(what, value, -5, 5),
    "stragglers": _men,
    "lost": _men,
    "slowed": flag,
    "rest": count_up_to(10_000),
}


@dataclass(frozen=True, kw_only=True)
class Force:
    """One unit. `formations` has a row of the formation table for each formation that its arm may take."""

    id: str
    side: str
    hex: int
    formations: Mapping[str, Mapping[str, Any]]
    arm: str = "infantry"
    formation: str = GARRISON
    size: Fraction = Fraction(1)
    strength: int = 100
    parent: str | None = None
    carried: Fraction = Fraction(0)
    load_transport: Fraction = Fraction(0)  # what has carried its load since it left a base, idle or not
    stages: int = 1
    morale: int = 0
    fieldcraft: int = 0
    stragglers: Fraction = Fraction(0)
    lost: Fraction = Fraction(0)
    slowed: bool = False
    rest: int = 0

    @classmethod
    def of(cls, units: Units, unit: int, tables: Mapping[str, Any]) -> "Force":
        given = {key: value for key, values in units.properties.items() if (value := values[unit]) is not None}
        arm, formation = given.get("arm", cls.arm), given.get("formation", cls.formation)
        rows = tables["formations"][arm]
        if formation not in rows:
            raise ScenarioError(f"{arm} has no {formation} formation (it has: {', '.join(rows)})")
        return cls(id=units.id[unit], side=str(units.side[unit]), hex=int(units.hex[unit]), formations=rows, **given)

    @property
    def row(self) -> Mapping[str, Any]:
        return self.formations[self.formation]

    def needs(self, column: str) -> Fraction:
        return self.row[column] * self.size

    def pace(self, tables: Mapping[str, Any], *, slowed: bool) -> tuple[str, Fraction]:
        """The arm whose costs it pays, and its movement points for a day."""
        if slowed:
            return "infantry", tables["formations"]["infantry"]["light-march"]["movement"]
        return self.arm, self.row["movement"]

    @property
    def ration(self) -> Fraction:
        """A day's supply."""
        return self.needs("supply") / WEEK

    @property
    def stocked(self) -> bool:
        """Whether its load would feed it for a day."""
        return bool(self.carried) and self.carried >= self.ration

    @property
    def has_line(self) -> bool:
        """Whether a supply line can feed it."""
        return self.formation not in (FLYING, DETACHMENT)


@dataclass(frozen=True, kw_only=True)
class Order:
    """One unit's orders for the week.

    At the start of the week, `formation` and `stages` replace the unit's own, and it takes `load` points from the
    stores. It enters the hexes of `route` in order, and then goes to each destination in `to` by the quickest way. When
    it meets the unit `give_to`, it hands over `give` points or, without `give`, all that it carries.
    """

    unit: str
    route: Any = ()
    forced: bool = False
    formation: str | None = None
    load: Any = 0
    stages: int | None = None
    to: Any = ()
    give_to: str | None = None
    give: Any = None


@dataclass(frozen=True, kw_only=True)
class Stores:
    """A side's `supply` points on hand, the `transport` assets that it owns, and its weekly `allotment` of points.

    The allotment is a number, or dice such as "2d6+1".
    """

    supply: Any = 0
    transport: Any = 0
    allotment: Any = 0


def checked_stores(stores: Any) -> Stores:
    if not isinstance(stores, Stores):
        raise ScenarioError(f"expected Stores, not {shown(stores)}")
    by_dice = isinstance(stores.allotment, str) and DICE.fullmatch(stores.allotment)
    what = 'allotment (or dice, as in "2d6+1")'
    return Stores(
        supply=fraction("supply", stores.supply, 1000 * MAX_STOCK),
        transport=fraction("transport", stores.transport, MAX_STOCK),
        allotment=stores.allotment if by_dice else fraction(what, stores.allotment, MAX_STOCK),
    )
