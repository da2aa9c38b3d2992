"""Dice that belong to events and not to their places in a file, so that two scenarios can roll the same ones."""

import hashlib
from collections import Counter

import numpy as np

from fastsupply.errors import fold
from fastsupply.game.events import OWN_KEYS, Event
from fastsupply.game.hazards import Integers
from fastsupply.whatif.tables import EventTables


def _number(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=6).digest())


def _identity(event: Event) -> object:
    """Its name or else what it does. Its odds are no part of that, so a plan may change them."""
    if event.name is not None:
        return fold(event.name)
    given = (value for key, value in event.arguments().items() if key in OWN_KEYS and key != "rate")
    return event.kind, *(value.tolist() if isinstance(value, np.ndarray) else value for value in given)


def shared_dice(tables: EventTables) -> dict[str, Integers]:
    """The `dice` and `move_dice` of the tables' `Chances`. No two of one scenario's are the same."""
    seen, own = Counter[int](), []
    for event in tables.events:
        seen[number := _number(_identity(event))] += 1
        own.append(_number(number, seen[number]))
    dice, size = np.zeros(tables.draw_count, np.int64), tables.scenario.map.grid.size
    for event, number, draw in zip(tables.events, own, tables.draw_of, strict=True):
        dice[draw] = number if event.together is None else _number("together", event.together)
    for hazard in tables.hazards:
        if tables.events[hazard.event].rate is not None:
            places = hazard.places if hazard.places.ndim == 1 else np.sort(hazard.places) @ (size, 1)
            dice[hazard.draws] = own[hazard.event] + 1 + places
    return {"dice": dice, "move_dice": np.array([own[move.event] for move in tables.moves], np.int64)}
