"""The game's sides, weathers, limits and optional rules."""

from dataclasses import dataclass

from fastsupply.board.units import Properties, a_name, count_up_to, one_of
from fastsupply.checks import choose
from fastsupply.values import Options

SIDES = ("axis", "soviet")
WEATHERS = ("dry", "lingering-mud", "mud", "frost", "snow", "arctic")
BAD_WEATHERS = ("mud", "snow", "arctic")
MARKERS = EMERGENCY, OUT_OF_SUPPLY = ("emergency", "out-of-supply")
KINDS = ("infantry", "cavalry", "artillery", "panzer", "motorized", "tank", "headquarters", "other")
UNIT_PROPERTIES: Properties = {
    "marker": lambda what, value: {"none": None}.get(name := choose(what, value, ("none", *MARKERS)), name),
    "kind": one_of(KINDS),
    "movement": count_up_to(1000),
    "division": a_name,
}


def enemy_of(side: str) -> str:
    return SIDES[1 - SIDES.index(side)]


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
    """The limits and optional rules of a file's `[options]` table. docs/east-front.md explains each one.

    A limit is the number of hexes that a leg may enter. Bad weather is mud, snow and arctic.
    """

    rail_limit: int | None = None
    road_limit: int = 21
    bad_weather_road_limit: int = 15
    loc_limit: int = 7
    bad_weather_loc_limit: int = 5
    shortened_loc_limit: int = 5
    burnt_loc_limit: int = 5
    frozen_rivers_open: bool = False
    swamp_exit_needs_route: bool = False
    routes_keep_full_loc: bool = False
    strongpoints_bar_entry: bool = False
    attacks_trace_to_counter: bool = False
