"""The Monte Carlo command."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated, Any

import typer

from fastsupply import whatif
from fastsupply.cli.options import (
    File,
    Format,
    Seed,
    Side,
    Style,
    Threads,
    UnitsFile,
    chosen_side,
    open_scenario,
    thread_count,
)
from fastsupply.cli.output import Row, print_json, print_rows, rows_of
from fastsupply.errors import located
from fastsupply.game.scenario import Scenario

TOP_INFLUENCES = 10
_COLUMNS = {
    "units": ("id", "probability", "low", "high", "on_map"),
    "cut_off": ("units", "probability"),
    "influences": ("unit", "event", "frequency", "if_so", "if_not"),
    "hexes": ("hex", "probability"),
}


class Section(StrEnum):
    units = "units"
    cut_off = "cut-off"
    influences = "influences"
    hexes = "hexes"


@contextmanager
def _progress_bar(worlds: int) -> Iterator[Callable[[int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    with typer.progressbar(length=worlds, label="worlds", file=sys.stderr, show_pos=True) as bar:
        yield lambda done: bar.update(done - bar.pos)


def _rows(section: str, scenario: Scenario, outcome: whatif.Outcome, watched: list[str]) -> list[Row]:
    units = scenario.units
    if section == "units":
        return rows_of(outcome.to_columns())
    if section == "cut_off":
        return [{"units": count, "probability": share} for count, share in enumerate(outcome.cut_off.tolist()) if share]
    if section == "hexes":
        shares = outcome.hex_probability.ravel()
        return rows_of({"hex": scenario.map.grid.label(range(len(shares))).tolist(), "probability": shares.tolist()})
    return [
        {"unit": units.id[units.index(name)]} | asdict(influence)
        for name in watched
        for influence in outcome.influences(name)[:TOP_INFLUENCES]
    ]


def what_if(
    file: File,
    side: Side,
    worlds: Annotated[int, typer.Option(help="How many worlds to sample; with --width, the most.")] = 100_000,
    seed: Seed = 0,
    width: Annotated[float | None, typer.Option(help="Stop once every 95% interval is at most this wide.")] = None,
    unit: Annotated[list[str] | None, typer.Option(help="Also show what matters most to this unit.")] = None,
    show: Annotated[
        list[Section] | None, typer.Option(case_sensitive=False, help="Print only this part; may repeat.")
    ] = None,
    style: Format = Style.table,
    units: UnitsFile = None,
    threads: Threads = None,
    dask: Annotated[str | None, typer.Option(metavar="local|ADDRESS", help="Run on a Dask cluster.")] = None,
) -> None:
    """Estimate each unit's chance of supply under the events in the file's [what_if] table."""
    watched = unit or []
    usual = ["units", "cut_off", *(["influences"] if watched else [])]
    usual = ["influences" if watched else "units"] if style is Style.csv else usual
    sections = [section.name for section in show] if show else usual
    if style is Style.csv and len(sections) > 1:
        raise typer.BadParameter("CSV holds one table, so give --show once")
    if "influences" in sections and not watched:
        raise typer.BadParameter("--show influences needs --unit")
    scenario = open_scenario(file, units=units)
    side = chosen_side(scenario, side)
    if scenario.what_if == whatif.WhatIf():
        print(f"fastsupply: {file} has no [what_if] table, so every world is the same", file=sys.stderr)
    # Dask logs tracebacks for failures that are reported here in a line. Importing it resets its loggers' levels.
    logging.getLogger("distributed.client").disabled = True
    with located(file), _progress_bar(worlds) as progress:
        options: dict[str, Any] = {"worlds": worlds, "seed": seed, "width": width, "watch": watched, "dask": dask}
        outcome = whatif.run(scenario, side, threads=thread_count(threads), progress=progress, **options)

    if outcome.stopped == "interrupt":
        print(f"fastsupply: interrupted after {outcome.worlds:,} of {worlds:,} worlds", file=sys.stderr)
    elif width is not None and outcome.stopped is None:
        print(f"fastsupply: {worlds:,} worlds were too few for a width of {width}; raise --worlds", file=sys.stderr)
    tables = {section: _rows(section, scenario, outcome, watched) for section in sections}
    if style is Style.json:
        print_json({**tables, "worlds": outcome.worlds, "seed": seed, "stopped": outcome.stopped})
    else:
        for section, rows in tables.items():
            print_rows(style, section, _COLUMNS[section], rows)
            print(end="\n" if style is Style.table else "")
        if style is Style.table:
            print(f"{outcome.worlds:,} worlds, seed {seed}")
    if outcome.stopped == "interrupt":
        raise typer.Exit(130)
    if outcome.stopped == "cluster":
        raise typer.Exit(1)
