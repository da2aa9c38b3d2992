"""What might happen: the weather's odds, and events with their chances."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.names import check_name
from fastsupply.board.steps import hexside_pairs
from fastsupply.board.units import Units
from fastsupply.checks import choose, fraction, in_order, instance, is_list, listed, whole_number
from fastsupply.engine.solving.amounts import MOST_POINTS, names_property, points_of
from fastsupply.errors import ScenarioError, composed, located, shown
from fastsupply.values import Value, read_only

MAX_EVENTS = 100_000
MAX_WITHIN = 1000
MAX_TURNS = 100
# The keys that each kind takes, beside those of every event.
KINDS = {
    "eliminate": ("unit",),
    "move": ("unit", "to", "within", "near"),
    "arrive": ("unit", "to", "within", "near"),
    "advance": ("units", "towards", "points", "costs"),
    "cut-rail": ("hexes", "rate"),
    "repair-rail": ("hexes", "rate"),
    "convert-rail": ("hexes", "rate"),
    "blow-bridge": ("hexsides", "rate"),
    "lose-source": ("hexes", "rate"),
    "set-marker": ("marker", "hexes", "hexsides", "rate"),
    "clear-marker": ("marker", "hexes", "hexsides", "rate"),
}
OWN_KEYS = (
    "unit",
    "to",
    "within",
    "near",
    "hexes",
    "hexsides",
    "rate",
    "marker",
    "units",
    "towards",
    "points",
    "costs",
)


def _number(what: str, value: Any, highest: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise ScenarioError(f"{what} must be a number, not {shown(value)}")
    if value != value or not 0 <= value <= highest:  # type: ignore[operator]
        wanted = "from 0 to 1" if highest == 1 else "finite and not negative, and at most 1e300"
        raise ScenarioError(f"{what} must be {wanted}, not {shown(value)}")
    return float(value)


def _weights(what: str, given: Iterable[tuple[Any, Any, Any]]) -> Mapping[Any, float]:
    """Check a table of weights. Each entry is a key, that key as the user wrote it, and its weight."""
    weights: dict[Any, float] = {}
    for key, written, weight in given:
        if key in weights:
            raise ScenarioError(f"{what}: {written} is given twice")
        weights[key] = _number(f"{what}: the weight of {written}", weight, 1e300)
    if not any(weights.values()):
        raise ScenarioError(f"{what}: the weights are all zero")
    return MappingProxyType(weights)


def _turns(given: Any) -> tuple[int, ...]:
    turns = [given] if isinstance(given, Real | Decimal) else listed("turns", given, MAX_TURNS)
    if not turns:
        raise ScenarioError("turns is empty; leave it out to mean every turn")
    return tuple(sorted({whole_number("a turn", turn, 1, MAX_TURNS) for turn in turns}))


def _named_weights(what: str, given: Any, weathers: Collection[str] | None = None) -> Mapping[str, float]:
    instance(what, given, Mapping)
    return _weights(what, ((_weather(name, weathers), name, weight) for name, weight in given.items()))


def _weather(name: Any, weathers: Collection[str] | None) -> str:
    return name if weathers is None else choose("weather", name, weathers)


def _transitions(given: Any, weathers: Collection[str] | None = None) -> Mapping[str, Mapping[str, float]] | None:
    instance("transitions", given, Mapping)
    rows = {}
    with located("transitions"):
        for written, row in given.items():
            if (name := _weather(written, weathers)) in rows:
                raise ScenarioError(f"{written} is given twice")
            rows[name] = _named_weights(f"after {written}", row, weathers)
    return MappingProxyType(rows) if rows else None


def _labelled(grid: Grid, hex: Any) -> int:
    if not isinstance(hex, str):
        raise ScenarioError(f"found {shown(hex)}, which could be a label or an index; give a label as text")
    return grid.index(hex)


def _ids(given: Any) -> tuple[str, ...]:
    if not (ids := [given] if isinstance(given, str) else in_order("units", given, MAX_EVENTS)):
        raise ScenarioError("units is empty")
    return tuple(check_name("a unit's id", id) for id in ids)


def _points(given: Any) -> int | str:
    """As a file keeps it, so that it loads back equal."""
    exact = fraction("points", given, MOST_POINTS).limit_denominator(10**6)
    return exact.numerator if exact.denominator == 1 else str(exact)


def _costs(given: Any, depth: int = 2) -> Any:
    """A copy of a cost table, or its name. The game checks it when a what-if is run."""
    if isinstance(given, Mapping) and depth:
        return MappingProxyType({key: _costs(value, depth - 1) for key, value in given.items()})
    if depth == 2 and not isinstance(given, str | None):
        raise ScenarioError(f"costs must be a cost table or the name of one, not {shown(given)}")
    return str(given) if isinstance(given, Decimal | Fraction | float) else given


def _copied(places: Any) -> Any:
    """Copy an event's places, so that it never changes, and so that an iterator can serve several scenarios."""
    if isinstance(places, Mapping):
        return MappingProxyType(dict(places))
    if isinstance(places, np.ndarray):
        return read_only(places.copy())
    return list(places) if is_list(places) else places


@dataclass(frozen=True, eq=False, repr=False)
class Event(Value):
    """One thing that may happen in a what-if. Its arguments are the keys that docs/what-if.md describes.

    It is checked when a scenario is made with it. That scenario gives its sets of hexes back as flat indices.
    """

    argument_names = ("kind", "name", "chance", "one_of", "together", "turns", *OWN_KEYS)
    kind: str
    _: KW_ONLY
    name: str | None = None
    chance: float | None = None
    one_of: str | None = None
    together: str | None = None
    turns: Any = None  # one turn or several, which are kept as a tuple
    unit: str | None = None
    to: Any = None
    within: int | None = None
    near: Any = None
    hexes: Any = None
    hexsides: Any = None
    rate: float | None = None
    marker: str | None = None
    units: Any = None  # one id or several, which are kept as a tuple
    towards: Any = None
    points: Any = None
    costs: Any = None

    def __post_init__(self) -> None:
        self.initialise(
            kind=choose("kind", self.kind, KINDS),
            chance=None if self.chance is None else _number("chance", self.chance, 1),
            rate=None if self.rate is None else _number("rate", self.rate, 1),
            within=None if self.within is None else whole_number("within", self.within, 0, MAX_WITHIN),
            turns=None if self.turns is None else _turns(self.turns),
            **{key: _copied(getattr(self, key)) for key in ("to", "hexes", "hexsides")},
            units=None if self.units is None else _ids(self.units),
            points=self.points if self.points is None or names_property(self.points) else _points(self.points),
            costs=_costs(self.costs),
        )
        for key in ("name", "one_of", "together", "unit", "marker"):
            if getattr(self, key) is not None:
                check_name(key, getattr(self, key))
        self._check_keys()

    def _check_keys(self) -> None:
        given, own = {key for key in OWN_KEYS if getattr(self, key) is not None}, KINDS[self.kind]
        if strays := given - set(own):
            raise ScenarioError(f"{self.kind} takes no {min(strays)!r}; it takes {', '.join(own)}")
        if own[0] not in given and ("rate" not in given or own[0] == "marker"):
            raise ScenarioError(f"{self.kind} needs {own[0]!r}")
        if lacking := [key for key in ("towards", "points") if key in own and key not in given]:
            raise ScenarioError(f"{self.kind} needs {lacking[0]!r}")
        if "marker" in own and (given == {"marker"} or given >= {"hexes", "hexsides"}):
            raise ScenarioError(f"{self.kind} needs either 'hexes' or 'hexsides', or else a 'rate' alone")
        if "to" in own and (("to" in given) == ("within" in given) or given >= {"to", "near"}):
            raise ScenarioError(f"{self.kind} needs either 'to', or 'within' and perhaps 'near'")

    @property
    def is_wander(self) -> bool:
        """Whether it moves its unit from wherever that unit then stands."""
        return self.within is not None and self.near is None

    @property
    def is_anywhere(self) -> bool:
        """Whether it names no places, and so changes its marker wherever there is something to change."""
        return self.marker is not None and self.hexes is None and self.hexsides is None

    def fitted(self, grid: Grid, units: Units) -> "Event":
        changes: dict[str, Any] = {}
        if self.unit is not None:
            changes["unit"] = units.id[units.index(self.unit)]
        if self.units is not None:
            with located("units"):
                numbers = dict.fromkeys(map(units.index, self.units))
            changes["units"] = [units.id[unit] for unit in numbers]
            for unit in numbers:
                points_of(units, unit, self.points)
        if isinstance(self.to, Mapping):
            with located("to"):
                entries = [(grid.label(_labelled(grid, hex)), hex, weight) for hex, weight in self.to.items()]
            changes["to"] = _weights("to", sorted(entries, key=lambda entry: entry[0]))
        for key in ("to", "near", "towards", "hexes", "hexsides"):
            if (given := getattr(self, key)) is None or key in changes:
                continue
            with located(key):
                if key in ("near", "towards"):
                    changes[key] = grid.label(_labelled(grid, given))
                    continue
                places = hexside_pairs(grid, given) if key == "hexsides" else np.flatnonzero(hex_mask(grid, given))
                if not len(places):
                    raise ScenarioError("it is empty")
                changes[key] = read_only(places)
        return self.replace(**changes)

    def __repr__(self) -> str:
        given = [f"{key}={value!r}" for key, value in self.arguments().items() if value is not None]
        return f"Event({', '.join(given)})"


class Bundle(NamedTuple):
    """Events that all happen, or none."""

    chance: float
    events: list[int]
    turns: tuple[int, ...] | None

    def chance_in(self, turn: int) -> float:
        return self.chance if self.turns is None or turn in self.turns else 0.0


def bundles(events: Collection[Event]) -> list[list[Bundle]]:
    """Sort events into groups that are independent of each other. At most one bundle in each group happens."""
    members: dict[Any, list[tuple[int, Event]]] = {}
    for number, event in enumerate(events):
        members.setdefault(number if event.together is None else composed(event.together), []).append((number, event))
    groups: dict[Any, list[Bundle]] = {}
    for name, bundle in members.items():
        chances = {event.chance for _, event in bundle} - {None} or {1.0}
        rivals: set[Any] = {composed(event.one_of) for _, event in bundle if event.one_of} or {bundle[0][0]}
        turns: set[Any] = {event.turns for _, event in bundle} - {None} or {None}
        for key, values in (("chance", chances), ("one_of", rivals), ("turns", turns)):
            if len(values) > 1:
                raise ScenarioError(f"the events with together = {name!r} differ in {key}; give it once")
        numbers = [number for number, _ in bundle]
        groups.setdefault(rivals.pop(), []).append(Bundle(chances.pop() or 0.0, numbers, turns.pop()))
    for name, group in groups.items():
        if len(group) == 1:
            continue
        for turn in (0, *sorted({turn for each in group for turn in each.turns or ()})):
            if (total := math.fsum(each.chance_in(turn) for each in group)) > 1 + 1e-9:
                when = f" in turn {turn}" if turn else ""
                raise ScenarioError(
                    f"the chances with one_of = {name!r} add up to {total:g}{when}, which is more than 1"
                )
    return list(groups.values())


class WhatIf(Value):
    """The odds of the weather, and the `events` that may happen.

    `weather` gives each weather a weight. Without it, every world has the scenario's own weather. `transitions` maps a
    weather to the weights of the weathers that may follow it in the next turn.
    """

    weather: Mapping[str, float] | None
    events: tuple[Event, ...]
    transitions: Mapping[str, Mapping[str, float]] | None

    def __init__(
        self,
        *,
        weather: Mapping[str, float] | None = None,
        events: Iterable[Event] = (),
        transitions: Mapping[str, Mapping[str, float]] | None = None,
    ) -> None:
        events = tuple(instance("an event", event, Event) for event in listed("events", events, MAX_EVENTS))
        bundles(events)
        self.initialise(events=events, weather=None if weather is None else _named_weights("weather", weather))
        self.initialise(transitions=None if transitions is None else _transitions(transitions))

    def weather_after(self, weather: str) -> Mapping[str, float]:
        """The weights of the next turn's weather, given this turn's."""
        return (self.transitions.get(weather) if self.transitions else self.weather) or {weather: 1.0}

    def fitted(self, grid: Grid, units: Units, weathers: Collection[str]) -> "WhatIf":
        events = []
        for number, event in enumerate(self.events, 1):
            with located(f"what_if.events #{number}"):
                events.append(event.fitted(grid, units))
        with located("what_if"):
            if (self.weather or self.transitions) and not weathers:
                raise ScenarioError("these rules have no weather")
            return WhatIf(
                weather=self.weather and _named_weights("weather", self.weather, weathers),
                events=events,
                transitions=self.transitions and _transitions(self.transitions, weathers),
            )

    def __repr__(self) -> str:
        given = self.arguments()
        transitions = f", transitions={given['transitions']}" if self.transitions else ""
        return f"WhatIf(weather={given['weather']}, events={list(self.events)}{transitions})"


NOTHING_HAPPENS = WhatIf()
