"""The commands that trace supply."""

import math
from fractions import Fraction
from typing import Annotated

import numpy as np
import typer

from fastsupply.cli.options import File, Format, Style, Threads, UnitsFile, Weather, thread_count
from fastsupply.cli.output import Row, print_json, print_rows, rows_of
from fastsupply.cli.scenarios import chosen_side, open_scenario
from fastsupply.errors import located
from fastsupply.wording import counted

_ALWAYS_SHOWN = ("id", "side", "hex", "supplied", "via")


def _slack_cell(slack: float | None, style: Style) -> float | Fraction | str | None:
    """JSON has no infinity, so it gets text that Python and JavaScript both read as one. A table rounds fractions."""
    if slack == math.inf:
        return "inf" if style is Style.table else "Infinity"
    return Fraction(slack) if style is Style.table and slack is not None else slack


def solve(
    file: File,
    side: Annotated[str | None, typer.Option(help="Show only this side's units.  [default: every side]")] = None,
    style: Format = Style.table,
    weather: Weather = None,
    units: UnitsFile = None,
    threads: Threads = None,
) -> None:
    """Show which units are in supply."""
    scenario = open_scenario(file, weather, units)
    sides = scenario.sides if side is None else [chosen_side(scenario, side)]
    by_unit: dict[int, Row] = {}
    totals, columns = [], list(_ALWAYS_SHOWN)
    for name in sides:
        with located(file):
            table = scenario.solve(name, threads=thread_count(threads)).to_columns()
        table["slack"] = [_slack_cell(slack, style) for slack in table["slack"]]
        own, columns = np.flatnonzero(scenario.units.side == name).tolist(), list(table)
        by_unit.update(zip(own, rows_of(table), strict=True))
        needy = np.count_nonzero(scenario.needs[own])
        others = f", and {counted(len(own) - needy, 'more unit')} with no need of it" if needy < len(own) else ""
        totals.append(f"{name}: {sum(table['supplied'])} of {needy} in supply{others}")
    rows = [by_unit[unit] for unit in sorted(by_unit)]
    if style is Style.table:
        rows = [row if row.get("needs", True) else row | {"supplied": None} for row in rows]
        always = (*_ALWAYS_SHOWN, *scenario.game.always_shown)
        columns = [name for name in columns if name in always or any(row[name] not in (None, []) for row in rows)]
    print_rows(style, "units", columns, rows)
    if style is Style.table:
        print("", *totals, sep="\n")


def explain(
    file: File,
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="The unit's id.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")] = False,
    weather: Weather = None,
    units: UnitsFile = None,
) -> None:
    """Show a unit's supply path, or why it has none."""
    scenario = open_scenario(file, weather, units)
    with located(file):
        index = scenario.units.index(unit)
        explanation = scenario.solve(scenario.units.side[index]).explain(index)
    if as_json:
        print_json(explanation.to_dict())
    else:
        print(explanation)
