"""The commands that trace supply."""

from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
import typer

from fastsupply.cli.options import File, Format, Style, Threads, Weather, open_scenario, thread_count
from fastsupply.cli.output import Row, print_json, print_rows
from fastsupply.errors import choose, located

_COLUMNS = ("id", "side", "hex", "supplied", "via", "loc_length")


def _unit_rows(scenario: Any, side: str, threads: int) -> dict[int, Row]:
    units, label = scenario.units, scenario.map.grid.label
    own = np.flatnonzero(units.side == side).tolist()
    if not own:
        return {}
    supply = scenario.solve(side, threads=threads)
    hexes, lengths = units.hex.tolist(), supply.loc_length.tolist()
    return {
        unit: {
            "id": units.id[unit],
            "side": side,
            "hex": label(hexes[unit]) if hexes[unit] >= 0 else None,
            "supplied": lengths[unit] >= 0,
            "via": supply.via[unit],
            "loc_length": lengths[unit] if lengths[unit] >= 0 else None,
        }
        for unit in own
    }


def solve(
    file: File,
    side: Annotated[str | None, typer.Option(help="Only this side's units.  [default: every side]")] = None,
    style: Format = Style.table,
    weather: Weather = None,
    threads: Threads = None,
) -> None:
    """Show which units are in supply."""
    scenario = open_scenario(file, weather)
    with located("--side"):
        sides = scenario.sides if side is None else [choose("side", side, scenario.sides)]
    by_side = {name: _unit_rows(scenario, name, thread_count(threads)) for name in sides}
    by_unit = {unit: row for rows in by_side.values() for unit, row in rows.items()}
    print_rows(style, "units", _COLUMNS, [by_unit[unit] for unit in sorted(by_unit)])
    if style is Style.table:
        print()
        for name, rows in by_side.items():
            print(f"{name}: {sum(row['supplied'] for row in rows.values())} of {len(rows)} in supply")


def explain(
    file: File,
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="The unit's id.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")] = False,
    weather: Weather = None,
) -> None:
    """Show a unit's supply path, or why it has none."""
    scenario = open_scenario(file, weather)
    with located(file):
        index = scenario.units.index(unit)
    explanation = scenario.solve(scenario.units.side[index]).explain(index)
    if as_json:
        print_json(asdict(explanation))
    else:
        print(explanation)
