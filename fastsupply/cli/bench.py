"""The command that measures this machine."""

from typing import Annotated

import typer

from fastsupply.benchmark.rates import duration, measure
from fastsupply.cli.options import Format, Style
from fastsupply.cli.output import print_rows
from fastsupply.cli.scenarios import chosen_side, open_scenario, parse_size
from fastsupply.errors import ScenarioError
from fastsupply.game.registry import all_games


def bench(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="The scenario to measure.  [default: a generated one]")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="ROWSxCOLUMNS", help="The size of the generated map.  [default: 200x300]")
    ] = None,
    side: Annotated[
        str | None, typer.Option(help="The side whose supply is traced.  [default: the first side]")
    ] = None,
    threads: Annotated[int, typer.Option(help="How many threads to use. The published figures use one.")] = 1,
    style: Format = Style.table,
) -> None:
    """Measure fastsupply's speed on this machine.

    It times a solve, a batch and a move, and compares each with scipy.
    """
    if file is not None and size is not None:
        raise typer.BadParameter("give a FILE or a --size, not both")
    shape = (200, 300) if size is None else parse_size(size)
    generate = next(game.generate for game in all_games() if game.generate)
    scenario = generate(*shape, seed=1) if file is None else open_scenario(file)
    side = scenario.sides[0] if side is None else chosen_side(scenario, side)
    if not (scenario.units.hex >= 0).any():
        raise ScenarioError(f"{file}: it has no unit on the map to move")
    times = dict(measure(scenario, side, threads))
    baseline = times.get("scipy baseline")
    rows = [
        {
            "workload": name,
            "time": duration(seconds),
            "seconds": seconds,
            "per_second": round(1 / seconds) if seconds < 0.1 else round(1 / seconds, 2),
            "speed_up": baseline and round(baseline / seconds),
        }
        for name, seconds in times.items()
    ]
    time_column = "time" if style is Style.table else "seconds"
    print_rows(style, "rates", ("workload", time_column, "per_second", "speed_up"), rows)
