"""The commands that say where supply is best cut and repaired, and where a side's own units should go."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from fastsupply.cli.options import File, Format, Like, Picture, Side, Style, TimeLimit, UnitsFile, Weather
from fastsupply.cli.output import print_json, print_rows, say
from fastsupply.cli.places import Costs, StopInZones, Where, Within, chosen_hexes, say_what_is_copied
from fastsupply.cli.progress import progress_bar
from fastsupply.cli.scenarios import chosen_side, open_scenario
from fastsupply.engine.solver import Solver
from fastsupply.errors import located
from fastsupply.game.scenario import Scenario
from fastsupply.render import check_picture, draw
from fastsupply.wording import counted

if TYPE_CHECKING:
    from fastsupply.engine.analysis.answers import Damage, Repair

Count = Annotated[int, typer.Option("-k", "--count", help="How many places to choose.")]
Marker = Annotated[str, typer.Option(help="The marker to change, such as converted or blown_bridges.")]
Value = Annotated[
    bool | None,
    typer.Option("--set/--clear", help="Whether to set the marker or clear it.  [default: whichever has that effect]"),
]
Points = Annotated[
    str | None,
    typer.Option(
        "--within", metavar="POINTS", help="Move no further than this many movement points, or as in unit.movement."
    ),
]
OwnStop = Annotated[bool, typer.Option("--stop-in-zones", help="A moving unit stops in an enemy zone of control.")]


def _open(
    file: str, side: str, weather: str | None, units: Path | None, picture: Path | None
) -> tuple[Scenario, Solver[Any]]:
    scenario = open_scenario(file, weather, units)
    solver = scenario.solver(chosen_side(scenario, side))
    if picture is not None:
        check_picture(scenario, picture)
    return scenario, solver


def _report(style: Style, answer: Any, found: dict[str, Any], text: str | None = None) -> None:
    proof = {"proven": answer.proven} if hasattr(answer, "proven") else {}
    if style is Style.json:
        print_json(found | proof | ({"stopped": answer.stopped} if proof else {}))
    elif style is Style.csv:
        print_rows(style, "", [*found, *proof], [found | proof])
    else:
        print(text or answer)


def _finish(solver: Solver[Any], picture: Path | None, answer: Any) -> None:
    """The picture comes after the words, so that a long search is not lost if it cannot be written."""
    if picture is not None:
        draw(solver.solve(solver.source.units.hex), picture, answer=answer)
    if getattr(answer, "stopped", None) == "interrupt":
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
    scenario, solver = _open(file, side, weather, units, picture)
    with located(file), progress_bar("seconds") as progress:
        search = solver.search()
        allowed = chosen_hexes(scenario, search, where, within, costs, stop_in_zones)
        answer = search.best_cut(count, where=allowed, like=like, time_limit=time_limit, progress=progress)
    labels, copied = (
        scenario.map.grid.label(answer.hexes).tolist(),
        None if answer.like is None else scenario.units.id[answer.like],
    )
    found = {"hexes": labels, "loss": answer.loss, "units": answer.question.names(answer.victims)}
    _report(style, answer, found | ({"like": copied} if style is Style.json else {}))
    say_what_is_copied(style, [copied])
    _finish(solver, picture, answer)


def _change(answer: "Repair | Damage") -> dict[str, Any]:
    labels = ["/".join(np.atleast_1d(each)) for each in answer.question.grid.label(answer.places)]
    return {"hexes": labels, "marker": answer.marker, "value": answer.value}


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
    marker: Marker,
    count: Count = 3,
    value: Value = None,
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
    scenario, solver = _open(file, side, weather, units, picture)
    with located(file), progress_bar("seconds") as progress:
        search = solver.search()
        answer = search.best_repair(count, marker, value, where=where, time_limit=time_limit, progress=progress)
    heading, *verdict = answer.lines()
    if np.count_nonzero(solver.program.friendly & scenario.needs) == search.count:
        heading = "Every unit is in supply already."
    elif not len(answer.places):
        heading += f"\n{_with_every_change(scenario, solver, answer.marker, answer.value)}"
    found = {**_change(answer), "gain": answer.gain, "units": answer.question.names(answer.restored)}
    _report(style, answer, found, "\n".join([heading, *verdict]))
    _finish(solver, picture, answer)


def damage(
    file: File,
    side: Side,
    marker: Marker,
    count: Count = 3,
    value: Value = None,
    where: Where = None,
    bridges: Annotated[
        bool, typer.Option("--bridges", help="Try only the hexsides where a route crosses a river.")
    ] = False,
    time_limit: TimeLimit = None,
    picture: Picture = None,
    style: Format = Style.table,
    weather: Weather = None,
    units: UnitsFile = None,
) -> None:
    """Find the few changes of a marker that would cut off the most.

    With --marker blown_bridges --bridges, those are the bridges that matter most.
    """
    if bridges and where is not None:
        raise typer.BadParameter("give --bridges or --where, not both")
    scenario, solver = _open(file, side, weather, units, picture)
    with located(file), progress_bar("seconds") as progress:
        allowed = scenario.bridges() if bridges else where
        answer = solver.search().best_damage(
            count, marker, value, where=allowed, time_limit=time_limit, progress=progress
        )
    _report(style, answer, {**_change(answer), "loss": answer.loss, "units": answer.question.names(answer.victims)})
    _finish(solver, picture, answer)


def place(
    file: File,
    moving: Annotated[list[str], typer.Argument(metavar="UNIT...", help="The ids of the units that may move.")],
    side: Side,
    count: Annotated[
        int | None, typer.Option("-k", "--count", help="How many of them may move.  [default: all]")
    ] = None,
    where: Where = None,
    points: Points = None,
    costs: Costs = None,
    stop_in_zones: OwnStop = False,
    time_limit: TimeLimit = None,
    picture: Picture = None,
    style: Format = Style.table,
    weather: Weather = None,
    units: UnitsFile = None,
) -> None:
    """Find where some units, such as HQs and dumps, would supply the most."""
    if points is None and (costs is not None or stop_in_zones):
        raise typer.BadParameter("--costs and --stop-in-zones need --within")
    scenario, solver = _open(file, side, weather, units, picture)
    movement: dict[str, Any] = {"where": where, "points": points, "costs": costs, "stop_in_zones": stop_in_zones}
    with located(file), progress_bar("seconds") as progress:
        answer = solver.search().best_placement(moving, count, **movement, time_limit=time_limit, progress=progress)
    names, labels = answer.question.names, scenario.map.grid.label(answer.hexes).tolist()
    changes = {"restored": names(answer.restored), "victims": names(answer.victims)}
    _report(style, answer, {"units": names(answer.units), "hexes": labels, "gain": answer.gain, **changes})
    _finish(solver, picture, answer)


def farthest(
    file: File,
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="The unit's id.")],
    towards: Annotated[str | None, typer.Option(metavar="HEX", help="Get as near to this hex as it can.")] = None,
    where: Where = None,
    points: Points = None,
    costs: Costs = None,
    stop_in_zones: OwnStop = False,
    picture: Picture = None,
    style: Format = Style.table,
    weather: Weather = None,
    units: UnitsFile = None,
) -> None:
    """Find the farthest that a unit can go and be in supply."""
    scenario = open_scenario(file, weather, units)
    if picture is not None:
        check_picture(scenario, picture)
    with located(file):
        solver = scenario.solver(scenario.units.side[scenario.units.index(unit)])
        answer = solver.search().farthest(unit, points, costs, stop_in_zones, towards=towards, where=where)
    route, names = scenario.map.grid.label(answer.route).tolist(), answer.question.names
    end = {"hex": route[-1], "cost": answer.cost} if route else {"hex": None, "cost": None}
    changes = {"restored": names(answer.restored), "victims": names(answer.victims)}
    _report(style, answer, {"unit": scenario.units.id[answer.unit], **end, "route": route, **changes})
    _finish(solver, picture, answer)
