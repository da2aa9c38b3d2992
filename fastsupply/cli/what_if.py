"""The Monte Carlo command."""

import logging
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from fastsupply import whatif
from fastsupply.cli.options import File, Format, Picture, Seed, Side, Style, Threads, UnitsFile, thread_count
from fastsupply.cli.output import Row, print_json, print_rows, rows_of, say
from fastsupply.cli.progress import progress_bar
from fastsupply.cli.scenarios import chosen_side, open_scenario
from fastsupply.engine.solving.amounts import names_property
from fastsupply.errors import ScenarioError, located
from fastsupply.game.scenario import Scenario
from fastsupply.render import chart, check_picture, draw
from fastsupply.whatif.job import counted_units
from fastsupply.wording import counted

Table = tuple[tuple[str, ...], list[Row]]
TOP_INFLUENCES = 10
_COLUMNS = {
    "units": ("id", "probability", "low", "high", "on_map"),
    "cut_off": ("units", "probability"),
    "influences": ("unit", "event", "frequency", "if_so", "if_not"),
    "hexes": ("hex", "probability"),
    "cut_off_for": ("id", "turns", "probability"),
    "ever_cut_off": ("id", "probability"),
    "expected": ("weight", "low", "high"),
}


class Section(StrEnum):
    units = "units"
    cut_off = "cut-off"
    influences = "influences"
    hexes = "hexes"
    markers = "markers"
    cut_off_for = "cut-off-for"
    ever_cut_off = "ever-cut-off"
    expected = "expected"


def _rows(section: str, outcome: whatif.Outcome, watched: list[str]) -> list[Row]:
    scenario, units = outcome.scenario, outcome.scenario.units
    if section == "units":
        return rows_of(outcome.to_columns())
    own = counted_units(scenario, outcome.side).tolist()
    if section == "expected":
        return [{"weight": outcome.expected, "low": outcome.expected_low, "high": outcome.expected_high}]
    if section == "ever_cut_off":
        return rows_of({"id": [units.id[unit] for unit in own], "probability": outcome.ever_cut_off[own].tolist()})
    if section == "markers":
        shares_of = {name: shares[own].tolist() for name, shares in outcome.markers.items()}
        return rows_of({"id": [units.id[unit] for unit in own], **shares_of})
    if section == "cut_off_for":
        spells = {turns: outcome.cut_off_for(turns).tolist() for turns in range(1, len(outcome.turns) + 1)}
        return [
            {"id": units.id[unit], "turns": turns, "probability": spells[turns][unit]}
            for unit in own
            for turns in spells
        ]
    if section == "cut_off":
        return [{"units": count, "probability": share} for count, share in enumerate(outcome.cut_off.tolist()) if share]
    if section == "hexes":
        grid, shares = scenario.map.grid, outcome.hex_probability.ravel().tolist()
        places = {"place": [*map(grid.place_names.get, range(grid.size))]} if grid.places else {}
        return rows_of({"hex": grid.label(range(grid.size)).tolist(), "probability": shares, **places})
    return [
        {"unit": units.id[units.index(name)]} | asdict(influence)
        for name in watched
        for influence in outcome.influences(name)[:TOP_INFLUENCES]
    ]


def _table(section: str, outcome: whatif.Outcome, watched: list[str]) -> Table:
    """The columns and rows of one section. Over several turns, each row also says which turn it is for."""
    columns = ("id", *outcome.markers) if section == "markers" else _COLUMNS[section]
    columns += ("place",) if section == "hexes" and outcome.scenario.map.grid.places else ()
    if len(outcome.turns) == 1 or section == "cut_off_for":
        return columns, _rows(section, outcome, watched)
    turns = enumerate(outcome.turns, 1)
    return ("turn", *columns), [{"turn": turn} | row for turn, each in turns for row in _rows(section, each, watched)]


def _in_brief(outcome: whatif.Outcome, watched: list[str], sections: list[str]) -> dict[str, Table]:
    """A row for each unit with its chance in each turn, and then the other tables for the last turn alone."""
    by_turn = {f"turn {turn}": each.to_columns()["probability"] for turn, each in enumerate(outcome.turns, 1)}
    ever = outcome.ever_cut_off[counted_units(outcome.scenario, outcome.side)].tolist()
    chances = {"id": outcome.to_columns()["id"], **by_turn, "ever cut off": ever}
    tables = {"units": (tuple(chances), rows_of(chances))}
    for section in sections[1:]:
        columns, rows = _table(section, outcome, watched)
        tables[section] = columns, [row for row in rows if row["turn"] == len(by_turn)]
    return tables


def _weights(given: list[str] | None) -> str | dict[str, float] | None:
    if not given or (len(given) == 1 and "=" not in given[0] and names_property(given[0])):
        return given[0] if given else None
    try:
        pairs = [(id.strip(), float(weight)) for id, weight in (each.rsplit("=", 1) for each in given)]
    except ValueError:
        raise typer.BadParameter("give --weights as ID=NUMBER for each unit, or once as in unit.strength") from None
    if len(dict(pairs)) < len(pairs):
        raise typer.BadParameter("--weights names a unit twice")
    return dict(pairs)


def _print_outcome(
    style: Style, outcome: whatif.Outcome, sections: list[str], watched: list[str], is_brief: bool, **facts: Any
) -> None:
    tables = (
        _in_brief(outcome, watched, sections)
        if is_brief
        else {each: _table(each, outcome, watched) for each in sections}
    )
    if style is Style.json:
        return print_json({**{section: rows for section, (_, rows) in tables.items()}, **facts})
    for section, (columns, rows) in tables.items():
        print_rows(style, section, columns, rows)
        print(end="\n" if style is Style.table else "")


def _print_comparison(style: Style, found: whatif.Comparison, **facts: Any) -> None:
    columns, whole = found.to_columns(), {"difference": found.difference, "low": found.low, "high": found.high}
    print_rows(style, "units", [*columns], rows_of(columns), **whole, **facts)
    if style is not Style.json:
        print(f"\n{found.heading()}", file=sys.stdout if style is Style.table else sys.stderr)


def _draw(scenario: Scenario, found: whatif.Outcome | whatif.Comparison, picture: Path, note: str) -> None:
    values, caption = found, ""
    if isinstance(found, whatif.Outcome):
        values, caption = np.full(len(scenario.units), np.nan), "chance of never being cut off"  # type: ignore[assignment]
        own = counted_units(scenario, found.side)
        values[own] = 1 - found.ever_cut_off[own]  # type: ignore[index]
    draw(scenario.solve(found.side), picture, values=values, caption=caption, note=note)


def what_if(
    file: File,
    side: Side,
    worlds: Annotated[int, typer.Option(help="How many worlds to try, unless --width stops it sooner.")] = 100_000,
    seed: Seed = 0,
    width: Annotated[float | None, typer.Option(help="Stop once every 95% interval is at most this wide.")] = None,
    unit: Annotated[list[str] | None, typer.Option(help="Also show what matters most to this unit.")] = None,
    show: Annotated[
        list[Section] | None,
        typer.Option(case_sensitive=False, help="Print only this part of the report. You may repeat this."),
    ] = None,
    style: Format = Style.table,
    units: UnitsFile = None,
    threads: Threads = None,
    dask: Annotated[str | None, typer.Option(metavar="local|ADDRESS", help="Run on a Dask cluster.")] = None,
    turns: Annotated[int, typer.Option(help="How many turns to play in each world.")] = 1,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write an .svg chart of each turn's chances.")
    ] = None,
    weights: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID=N", help="What a unit counts for, if not 1. Repeat it, or name a property, as in unit.size."
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Say how much better this second scenario does, with the same dice."),
    ] = None,
    picture: Picture = None,
) -> None:
    """Estimate each unit's chance of supply.

    It rolls many times for the weather and events in the file's [what_if] table. Each outcome is called a world.
    """
    watched = unit or []
    if against is not None and (watched or show or plot or units):
        raise typer.BadParameter("--against goes with none of --unit, --show, --plot and --units")
    usual = ["units", "cut_off", *(["influences"] if watched else []), *(["expected"] if weights else [])]
    usual += ["ever_cut_off"] if turns > 1 and style is Style.json else []
    usual = ["influences" if watched else "units"] if style is Style.csv else usual
    sections = [section.name for section in show] if show else usual
    if style is Style.csv and len(sections) > 1:
        raise typer.BadParameter("CSV holds one table, so give --show once")
    if "influences" in sections and not watched:
        raise typer.BadParameter("--show influences needs --unit")
    if plot is not None:
        chart.check_chart(plot, len(watched))
    scenario = open_scenario(file, units=units)
    side, second = chosen_side(scenario, side), None if against is None else open_scenario(against)
    if picture is not None:
        check_picture(second or scenario, picture)
    has_markers = bool(scenario.supply_markers()[0])
    if "markers" in sections and not has_markers:
        raise ScenarioError(f"--show markers: {scenario.game.title} rules have no supply markers")
    if turns > 1 and has_markers and not show and style is not Style.csv:
        sections.insert(1, "markers")
    if scenario.what_if == whatif.WhatIf():
        say(f"{file} has no [what_if] table, so every world is the same")
    if late := sum(event.turns is not None and event.turns[0] > turns for event in scenario.what_if.events):
        say(f"{late} of the events can happen only after turn {turns}; raise --turns")
    # Dask logs tracebacks for failures that are reported here in a line. Importing it resets its loggers' levels.
    logging.getLogger("distributed.client").disabled = True
    options: dict[str, Any] = {"worlds": worlds, "seed": seed, "width": width, "dask": dask, "turns": turns}
    options |= {"threads": thread_count(threads), "weights": _weights(weights)}
    with located(file if against is None else f"{file} against {against}"), progress_bar("worlds", worlds) as progress:
        outcome: Any = (
            whatif.run(scenario, side, watch=watched, progress=progress, **options)
            if second is None
            else whatif.compare(scenario, second, side, progress=progress, **options)
        )

    asked = counted(f"{worlds:,}", "world")
    if outcome.stopped == "interrupt":
        say(f"interrupted after {outcome.worlds:,} of {asked}")
    elif width is not None and outcome.stopped is None:
        say(f"a width of {width} needs more than {asked}; raise --worlds")
    facts = {"worlds": outcome.worlds, "seed": seed, "stopped": outcome.stopped}
    if second is None:
        _print_outcome(style, outcome, sections, watched, style is Style.table and turns > 1 and not show, **facts)
    else:
        _print_comparison(style, outcome, **facts)
    length = f" of {turns} turns" if turns > 1 else ""
    method = f"{counted(f'{outcome.worlds:,}', 'world')}{length}, seed {seed}"
    if style is Style.table:
        print(method)
    if plot is not None:
        chart.plot(outcome, plot, units=watched or None)
    if picture is not None:
        _draw(second or scenario, outcome, picture, method)
    if outcome.stopped == "interrupt":
        raise typer.Exit(130)
    if outcome.stopped == "cluster":
        raise typer.Exit(1)
