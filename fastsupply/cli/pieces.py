"""The command that lists the pieces of a VASSAL game."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fastsupply.cli.options import Format, Hidden, Style
from fastsupply.cli.output import print_rows
from fastsupply.errors import escaped


def pieces(
    save: Annotated[Path, typer.Argument(metavar="SAVE", help="A VASSAL saved game (.vsav) or log (.vlog).")],
    module: Annotated[Path, typer.Option(help="The game's .vmod, or its buildFile.")],
    hidden: Hidden = False,
    style: Format = Style.table,
) -> None:
    """List the pieces of a VASSAL game, with their maps, hexes and traits."""
    from fastsupply.formats.vassal.pieces import Position

    position, rows = Position(save, module, hidden=hidden), []
    for piece in position.pieces:
        row: dict[str, Any] = {"id": piece.id, "name": piece.name, "map": piece.map, "hex": position.spot(piece).name}
        row |= {"image": piece.image, "traits": piece.traits}
        if style is not Style.json:
            row = {key: escaped(value) if isinstance(value, str) else value for key, value in row.items()}
            row["traits"] = [escaped(f"{key} = {value}") for key, value in piece.traits.items() if value]
        rows.append(row)
    print_rows(
        style,
        "pieces",
        ("id", "name", "map", "hex", "image", "traits"),
        rows,
        without_hidden=bool(position.hidden),
    )
