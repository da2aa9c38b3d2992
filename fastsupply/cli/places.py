"""The options that say where a new unit may be tried."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fastsupply.board.hexsets import hex_mask
from fastsupply.cli.options import Style
from fastsupply.errors import ScenarioError, located
from fastsupply.game.scenario import Scenario
from fastsupply.wording import counted, enumerated

if TYPE_CHECKING:
    from fastsupply.engine.searcher import Search

Where = Annotated[str | None, typer.Option(metavar="HEXES", help="Try only these hexes, as in '0101..1020 1512'.")]
Within = Annotated[
    str | None,
    typer.Option(metavar="POINTS", help="Try only the hexes that an enemy can reach with this many movement points."),
]
Costs = Annotated[
    str | None,
    typer.Option(
        metavar="TABLE", help="Count movement by the game's cost table of this name.  [default: 1 point a hex]"
    ),
]
StopInZones = Annotated[
    bool, typer.Option("--stop-in-zones", help="With --within: enemies stop in this side's zones of control.")
]


def chosen_hexes(
    scenario: Scenario, search: "Search", where: str | None, within: str | None, costs: str | None, stop_in_zones: bool
) -> Any:
    if within is None:
        if costs is not None or stop_in_zones:
            raise typer.BadParameter("--costs and --stop-in-zones need --within")
        return where
    with located("--within"):
        reach = search.enemy_reach(within, costs, stop_in_zones)
    with located("--where"):
        reach = reach if where is None else reach & hex_mask(scenario.map.grid, where)
    if not reach.any():
        hexes = "any hex" if where is None else "any hex of --where"
        raise ScenarioError(f"no enemy unit can reach {hexes} for {counted(within, 'point')}")
    return reach


def say_what_is_copied(style: Style, ids: Sequence[str | None]) -> None:
    """None is a plain combat unit, which goes without saying. JSON has a key for this, and CSV has no room for it."""
    if any(ids) and style is not Style.json:
        copies = enumerated([f"a copy of {id}" if id else "a plain combat unit" for id in ids], "or")
        which = ", whichever does most" if len(ids) > 1 else ""
        print(f"Each new unit is {copies}{which}.", file=sys.stdout if style is Style.table else sys.stderr)
