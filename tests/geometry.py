"""Slow hex geometry from the positions of hex centres. It shares nothing with Grid."""

import math
from functools import cache


@cache
def neighbour_table(grid):
    """For each flat index, the neighbour in directions 0 to 5, or None."""
    halves = (
        grid.first.split(".")
        if "." in grid.first
        else (grid.first[: len(grid.first) // 2], grid.first[len(grid.first) // 2 :])
    )
    first_column, first_row = map(int, halves)
    parity, axis = grid.layout.split("-")
    shifted = 1 if parity == "odd" else 0

    def centre(row, column):
        if axis == "q":
            return column * math.sqrt(3) / 2, row + 0.5 * ((column + first_column) % 2 == shifted)
        return column + 0.5 * ((row + first_row) % 2 == shifted), row * math.sqrt(3) / 2

    def key(x, y):
        return round(x * 100), round(y * 100)

    centres = [centre(row, column) for row in range(grid.rows) for column in range(grid.columns)]
    index = {key(*point): hex for hex, point in enumerate(centres)}
    for hex in range(grid.size) if grid.wrap else ():
        row, column = divmod(hex, grid.columns)
        index |= {key(*centre(row, column + turn)): hex for turn in (grid.columns, -grid.columns)}
    bearings = [math.radians(60 * direction + (0 if axis == "q" else 30)) for direction in range(6)]
    return [[index.get(key(x + math.sin(b), y - math.cos(b))) for b in bearings] for x, y in centres]
