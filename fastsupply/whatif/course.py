"""The tables by which the kernels carry events' effects from turn to turn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.masks import Hexes
from fastsupply.engine.planning.plan import Plan
from fastsupply.kernels.worlds.sampling import Chances
from fastsupply.kernels.worlds.turns import ADVANCE, Vicinity
from fastsupply.whatif.tables import EventTables

NOTHING = np.empty(0, np.int32)


def _disc(radius: int) -> int:
    return 3 * radius * (radius + 1) + 1


def _ground(grid: Grid, room: Hexes, radius: int) -> Vicinity:
    side = 2 * radius + 2
    sheet, offsets = Grid(side, side, "odd-q" if grid.flat_top else "odd-r"), np.empty((_disc(radius), 2, 2), np.int32)
    for centre in (radius, radius + 1):
        nearest = np.argsort(sheet.distance(np.arange(sheet.size), centre * (side + 1)), kind="stable")[: len(offsets)]
        down, across = nearest // side - centre, nearest % side - centre
        if grid.wrap:  # a disc wider than the map meets itself, and each hex must come just once
            across %= grid.columns
            _, first = np.unique(down * grid.columns + across, return_index=True)
            down = np.where(np.isin(np.arange(len(down)), first), down, grid.rows)
        # A step so far down that it would not fit in the table is off the map in any case.
        offsets[:, centre & 1] = np.column_stack([down.clip(-grid.rows, grid.rows) * grid.columns + across, across])
    row, column = np.indices(grid.shape, np.int32)
    return Vicinity(
        land=room.astype(np.uint8, order="C"),
        column=2 * column + ((column if grid.flat_top else row) + grid.first_line_shifted & 1),
        columns=grid.columns,
        girth=grid.columns * grid.wrap,
        offsets=offsets,
    )


class Places:
    """All the places that events may change.

    Each weather's plan has only the places that matter in that weather, but a world must remember them all.
    """

    def __init__(self, plans: Sequence[Plan], chances: Sequence[Chances]) -> None:
        markers: dict[Any, int] = {}
        keys = []
        for plan, own in zip(plans, chances, strict=True):
            marker_of = np.zeros(len(plan.planes), np.int64)
            for marker, plane in plan.markers.items():
                marker_of[plane] = markers.setdefault(marker, len(markers))
            keys.append(marker_of[own.places[:, 0]] * plan.layout.grid.size + own.places[:, 1])
        every = np.unique(np.concatenate(keys))
        self.by_weather = [np.searchsorted(every, own).astype(np.int32) for own in keys]
        self.initial, known, changes = np.zeros(len(every), bool), np.zeros(len(every), bool), []
        for places, own in zip(self.by_weather, chances, strict=True):
            draw, place, value = own.changes.T
            changes.append(np.column_stack([draw, places[place], value])[~known[places[place]]])
            self.initial[places], known[places] = own.places[:, 2], True
        self.changes = np.concatenate(changes).astype(np.int32, order="C")


def course_tables(tables: EventTables, plan: Plan, places: Places, draws: int) -> dict[str, Any]:
    """The fields of an `EventEffects` that every batch shares."""
    scenario, events = tables.scenario, [tables.events[move.event] for move in tables.moves]
    movers = np.unique([move.unit for move in tables.moves]).astype(np.int32)
    mover_of, if_unlike = np.full(len(scenario.units), -1, np.int32), np.zeros(draws, np.uint8)
    mover_of[movers] = np.arange(len(movers))
    for hazard in tables.hazards:
        if_unlike[hazard.draws] = tables.events[hazard.event].is_anywhere
    widest = sum(scenario.map.grid.shape)
    radii = [min(event.within or 0, widest) if event.is_wander else None for event in events]
    nearby = [0 if radius is None else _disc(radius) for radius in radii]
    return {
        "changes": places.changes,
        "if_unlike": if_unlike,
        "movers": movers,
        "mover_of": mover_of,
        "station": scenario.stations().astype(np.int32),
        "carrier": NOTHING if plan.program.carrier is None else np.array(plan.program.carrier, np.int32),
        "is_arrival": np.array([event.kind == "arrive" for event in events], np.uint8),
        "nearby": np.where([move.is_advance for move in tables.moves], ADVANCE, nearby).astype(np.int32),
        "ground": _ground(scenario.map.grid, tables.room_ever, max(filter(None, radii), default=0)),
    }


def as_standing(chances: Chances, movers: NDArray[np.int32], rows: NDArray[np.int32]) -> Chances:
    """Restate where the units stand as chances, for the tracing kernels: each mover is removed, or moves to any hex."""
    return chances.changed(
        first_move=2 * np.searchsorted(movers, np.arange(len(chances.home) + 1)).astype(np.int32),
        first_option=np.tile(np.array([0, 1], np.int32), len(movers)),
        option_row=rows,
    )
