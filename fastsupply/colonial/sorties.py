"""Whether a flying column's load will last until it is back at a base."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from fastsupply.colonial.ground import Ground
from fastsupply.colonial.records import Force, Order
from fastsupply.colonial.tables import WEEK
from fastsupply.wording import days_of


def _days(ground: Ground, force: Force, order: Order, route: Sequence[int], *, and_home: bool = False) -> int:
    """At the column's average pace, by which left-over movement is not lost."""
    scenario = ground.scenario
    arm, movement = force.pace(scenario.full_tables, slowed=force.slowed)
    points = int(scenario.route_costs(arm, list(route)).sum(dtype=np.int64)) * scenario.step_costs(arm).unit
    if and_home:
        points += ground.points_home(force, arm, route[-1])
    movement += order.forced * scenario.full_tables["forced_march"][arm]
    return math.ceil(points / movement) if movement else 0


def _sorties(at_base: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """The first and last place of each part of a route that runs until it comes in to a base, or to the route's end."""
    first = 0
    for place in range(1, len(at_base)):
        if at_base[place] and not at_base[place - 1]:
            yield first, place
            first = place
    if not at_base[-1]:
        yield first, len(at_base) - 1


def shortages(
    ground: Ground, force: Force, order: Order, routes: Mapping[str, list[int]], handed: Fraction
) -> Iterator[tuple[bool, str]]:
    """For each sortie of this week that is longer than the column's food: whether it starts at a base, and the figures.

    `handed` is the most that friends are to hand to the column.
    """
    route, rules = routes[force.id], ground.scenario.rules
    at_base = ground.at_base(force, route).tolist()
    friends_hexes = set(routes[order.give_to]) if order.give_to else set()
    meeting = next((place for place, hex in enumerate(route) if hex in friends_hexes), len(route))
    load, day = force.carried + handed, force.rest
    for first, last in _sorties(at_base):
        if day >= WEEK or not force.ration:
            return
        if day and at_base[first]:
            force = replace(force, slowed=False)  # it has rested
        days = _days(ground, force, order, route[first : last + 1], and_home=True)
        hands_over = meeting < last or (meeting == last and not at_base[last])
        if hands_over:
            eaten = min(load, force.ration * max(_days(ground, force, order, route[first : meeting + 1]) - 1, 0))
            load = eaten if order.give is None else max(load - order.give, eaten)
        if days > (food := math.floor(load / force.ration)):
            given = f" besides what it hands to {order.give_to!r}" if hands_over else ""
            needed = f"it is {days_of(days, 'march')} from being back at a base"
            yield at_base[first], f"{needed}, and has {days_of(food, 'food')}{given}"
            return
        load -= (days - 1) * force.ration  # the stores feed it on the day that it comes in
        day += days + rules.rest_days
        meeting = len(route) if hands_over else meeting
