"""The commands that say where supply is best cut, and best repaired."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from fastsupply.cli.options import File, Format, Like, Side, Style, TimeLimit, UnitsFile, Weather
from fastsupply.cli.output import print_json, print_rows, say
from fastsupply.cli.places import AMONG_THOSE_TRIED, Costs, StopInZones, Where, Within, chosen_hexes, say_what_is_copied
from fastsupply.cli.progress import progress_bar
from fastsupply.cli.scenarios import chosen_side, open_scenario
from fastsupply.engine.solver import Solver
from fastsupply.errors import located
from fastsupply.game.scenario import Scenario
from fastsupply.wording import counted

Count = Annotated[int, typer.Option("-k", "--count", help="How many places to choose.")]
Picture = Annotated[Path | None, typer.Option("--draw", help="Also draw the answer, as .svg, .html or .png.")]


def _check_picture(scenario: Scenario, picture: Path | None) -> None:
    if picture is not None:
        from fastsupply.render import check_picture

        check_picture(scenario, picture)


def _report(style: Style, answer: Any, places: list[str], heading: str, among: str, **found: Any) -> None:
    if style is Style.json:
        print_json({"hexes": places, **found, "proven": answer.proven, "stopped": answer.stopped})
    elif style is Style.csv:
        row = {"hexes": places, **found, "proven": answer.proven}
        print_rows(style, "", list(row), [row])
    else:
        print(heading)
        if answer.stopped == "kinds":
            print("No units of any one kind do better, but a mixture of kinds was not tried.")
        elif not answer.proven:
            print("This is not proven best. A longer --time-limit may find better.")
        elif places:
            print(f"No other choice{among} does better.")
        if found["units"]:
            print(f"  {', '.join(found['units'])}")


def _finish(solver: Solver[Any], picture: Path | None, answer: Any) -> None:
    """The picture comes after the words, so that a long search is not lost if it cannot be written."""
    if picture is not None:
        from fastsupply.render import draw

        draw(solver.solve(solver.source.units.hex), picture, answer=answer)
    if answer.stopped == "interrupt":
        say("interrupted")
        raise typer.Exit(130)


def cut(
    file: File,
    side: Side,
    count: Count = 3,
    where: Where = None,
    within: Within = None,
    costs: Costs = None,
    stop_in_zones: StopInZones = False,
    like: Like = None,
    time_limit: TimeLimit = None,
    picture: Picture = None,
    style: Format = Style.table,
    weather: Weather = None,
    units: UnitsFile = None,
) -> None:
    """Find where a few enemy units would cut off the most.

    It looks for the hexes that work best together, and says whether its answer is proven best.
    """
    scenario = open_scenario(file, weather, units)
    solver = scenario.solver(chosen_side(scenario, side))
    _check_picture(scenario, picture)
    with located(file), progress_bar("seconds") as progress:
        search = solver.search()
        allowed = chosen_hexes(scenario, search, where, within, costs, stop_in_zones)
        answer = search.best_cut(count, where=allowed, like=like, time_limit=time_limit, progress=progress)
    labels, ids = scenario.map.grid.label(answer.hexes).tolist(), [scenario.units.id[unit] for unit in answer.victims]
    among = "" if allowed is None else AMONG_THOSE_TRIED
    titles = ", ".join(map(scenario.map.grid.titled, answer.hexes.tolist()))
    heading = f"Enemies in {titles} cut off {counted(len(ids), 'unit')} of the {search.count} in supply."
    if not labels:
        heading = f"No place was found{among} where {counted(count, 'unit')} would cut off any of the {search.count} in supply."
    copied = None if answer.like is None else scenario.units.id[answer.like]
    more = {"like": copied} if style is Style.json else {}
    _report(style, answer, labels, heading, among, loss=answer.loss, units=ids, **more)
    say_what_is_copied(style, [copied])
    _finish(solver, picture, answer)


def _with_every_change(scenario: Scenario, solver: Solver[Any], marker: str, value: bool) -> str:
    """Say what changing the marker everywhere would restore, which shows whether more changes could help at all."""
    grid = scenario.map.grid
    is_of_hexes = scenario.marker_masks()[marker].ndim == 2
    places = np.ones(grid.shape, bool) if is_of_hexes else np.unpackbits(grid.inner_sides[..., None], -1, 6, "little")
    before, after = (solver.solve(scenario.units.hex, markers=each) for each in (None, {marker: (places > 0) & value}))
    restored = int(np.count_nonzero(after.supplied & ~before.supplied))
    outcome = counted(restored, "unit") if restored else "none"
    return f"{'Setting' if value else 'Clearing'} it everywhere on the map would restore {outcome}."


def repair(
    file: File,
    side: Side,
    marker: Annotated[str, typer.Option(help="The marker to change, such as converted.")],
    count: Count = 3,
    value: Annotated[
        bool | None,
        typer.Option("--set/--clear", help="Whether to set the marker or clear it.  [default: whichever can help]"),
    ] = None,
    where: Where = None,
    time_limit: TimeLimit = None,
    picture: Picture = None,
    style: Format = Style.table,
    weather: Weather = None,
    units: UnitsFile = None,
) -> None:
    """Find the few repairs that would restore the most supply.

    A repair sets or clears one marker in one place, as when a hex of rail is converted.
    """
    scenario = open_scenario(file, weather, units)
    solver = scenario.solver(chosen_side(scenario, side))
    _check_picture(scenario, picture)
    with located(file), progress_bar("seconds") as progress:
        search = solver.search()
        answer = search.best_repair(count, marker, value, where=where, time_limit=time_limit, progress=progress)
    labels = ["/".join(np.atleast_1d(each)) for each in scenario.map.grid.label(answer.places)]
    ids, verb = [scenario.units.id[unit] for unit in answer.restored], "Setting" if answer.value else "Clearing"
    among = "" if where is None else AMONG_THOSE_TRIED
    cut_off = np.count_nonzero(solver.program.friendly & scenario.needs) - search.count
    titles = ", ".join("/".join(map(scenario.map.grid.titled, np.atleast_1d(each).tolist())) for each in answer.places)
    heading = f"{verb} {answer.marker} in {titles} restores {counted(len(ids), 'unit')}."
    if not cut_off:
        heading = "Every unit is in supply already."
    elif not labels:
        no_way = "There is no way" if answer.proven else "No way was found"
        heading = f"{no_way}{among} to restore a unit by changing {answer.marker} in {count} or fewer places."
        heading += f"\n{_with_every_change(scenario, solver, answer.marker, answer.value)}"
    found = {"marker": answer.marker, "value": answer.value, "gain": answer.gain, "units": ids}
    _report(style, answer, labels, heading, among, **found)
    _finish(solver, picture, answer)
