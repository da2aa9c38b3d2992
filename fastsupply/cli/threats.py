"""The command that finds the hexes that matter most."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Annotated

import numpy as np
import typer

from fastsupply.cli.options import File, Format, Like, Side, Style, Threads, UnitsFile, Weather, thread_count
from fastsupply.cli.output import Row, print_json, print_rows
from fastsupply.cli.places import Costs, StopInZones, Where, Within, chosen_hexes, say_what_is_copied
from fastsupply.cli.progress import progress_bar
from fastsupply.cli.scenarios import chosen_side, open_scenario
from fastsupply.engine.analysis.answers import AMONG_THOSE_TRIED
from fastsupply.errors import located


def threats(
    file: File,
    side: Side,
    top: Annotated[int, typer.Option(min=0, help="How many rows of hexes to list; 0 lists them all.")] = 10,
    relief: Annotated[
        bool, typer.Option("--relief", help="List instead where one more friendly unit restores the most.")
    ] = False,
    like: Like = None,
    style: Format = Style.table,
    weather: Weather = None,
    units: UnitsFile = None,
    threads: Threads = None,
    where: Where = None,
    within: Within = None,
    costs: Costs = None,
    stop_in_zones: StopInZones = False,
    exposed: Annotated[
        bool, typer.Option("--exposed", help="List instead the units that one enemy unit could cut off.")
    ] = False,
) -> None:
    """List the hexes where one enemy unit would cut off the most."""
    if relief and (exposed or within is not None):
        raise typer.BadParameter("--relief goes with neither --exposed nor --within")
    scenario = open_scenario(file, weather, units)
    side, ids = chosen_side(scenario, side), scenario.units.id
    search = scenario.solver(side, threads=thread_count(threads)).search()
    with located(file), progress_bar("hexes tried") as progress:
        allowed = chosen_hexes(scenario, search, where, within, costs, stop_in_zones)
        copied = [like] if like is not None else list(search.trial_units(friendly=relief))
        if exposed:
            at_risk = np.flatnonzero(search.exposed(where=allowed, like=like, progress=progress)).tolist()
            print_rows(style, "units", ("id",), [{"id": ids[unit]} for unit in at_risk], like=copied)
            return say_what_is_copied(style, copied)
        scores = (search.reliefs if relief else search.threats)(where=allowed, like=like, progress=progress).ravel()
    hexes, affected = np.flatnonzero(scores), search.relieved if relief else search.victims

    grid = scenario.map.grid

    def rows() -> Iterator[Row]:
        for hex in hexes[np.argsort(-scores[hexes], kind="stable")].tolist():
            victims = [ids[unit] for unit in affected(hex, like=like)]
            label = grid.titled(hex) if style is Style.table else grid.label(hex)
            place = {"place": grid.place_names.get(hex)} if grid.places else {}
            yield {"hex": label, "count": int(scores[hex]), "units": victims, **place}

    if style is Style.json:
        print_json({"hexes": list(islice(rows(), top or None)), "groups": _grouped(rows(), top), "like": copied})
    elif style is Style.csv:
        print_rows(
            style,
            "hexes",
            ("hex", "count", "units", *(["place"] if grid.places else [])),
            list(islice(rows(), top or None)),
        )
    elif len(hexes):
        table = [{"hex": each["hexes"][0], "also": each["hexes"][1:], **each} for each in _grouped(rows(), top)]
        print_rows(style, "groups", ("hex", "count", "units", "also"), table)
    else:
        among = "" if allowed is None else AMONG_THOSE_TRIED
        print(f"No one unit{among} can {'restore' if relief else 'cut off'} any {side} supply.")
    say_what_is_copied(style, copied)


def _grouped(rows: Iterable[Row], top: int) -> list[Row]:
    """Hexes with the same victims share a row. They come worst first, so only the first few counts are read."""
    groups: dict[tuple[str, ...], Row] = {}
    for count, equals in groupby(rows, lambda row: row["count"]):
        if top and len(groups) >= top:
            break
        for row in equals:
            group = groups.setdefault(tuple(row["units"]), {"hexes": [], "count": count, "units": row["units"]})
            group["hexes"].append(row["hex"])
    return list(groups.values())[: top or None]
