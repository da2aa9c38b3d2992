"""Writes small VASSAL modules and saved games."""

import struct
import zipfile
from pathlib import Path

BOARD = "VASSAL.build.module.map.boardPicker.Board"
GRIDS = "VASSAL.build.module.map.boardPicker.board."


def element(tag, *children, **attributes):
    written = "".join(
        f' {key}="{str(value).lower() if isinstance(value, bool) else value}"' for key, value in attributes.items()
    )
    return f"<{tag}{written}>{''.join(children)}</{tag}>"


def hex_grid(*, sideways=False, numbering=f"{GRIDS}mapgrid.HexGridNumbering", **options):
    numbers = element(numbering, **{"stagger": False, **options})
    return element(f"{GRIDS}HexGrid", numbers, dx=52, dy=60, x0=30, y0=30, sideways=sideways)


def board(grid=None, **attributes):
    return element(BOARD, grid or hex_grid(), **{"name": "Valley", "width": 500, "height": 500, **attributes})


def zoned(*zones):
    return element(f"{GRIDS}ZonedGrid", hex_grid(), *zones)


def box(name, left, top, right, bottom):
    return element(
        f"{GRIDS}mapgrid.Zone", name=name, path=f"{left},{top};{right},{top};{right},{bottom};{left},{bottom}"
    )


def png(width, height):
    return b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII", 13, b"IHDR", width, height) + bytes(16)


def module(*boards, images=None):
    def window(tag, name, *its):
        return element(f"VASSAL.build.module.{tag}", element("VASSAL.build.module.map.BoardPicker", *its), mapName=name)

    plain = element(BOARD, name="Blank")
    maps = (
        window("Map", "Field", *(boards or [board()])),
        window("Map", "Dead", plain),
        window("PlayerHand", "Hand", plain),
    )
    with zipfile.ZipFile("game.vmod", "w") as archive:
        archive.writestr("buildFile.xml", element("VASSAL.build.GameModule", *maps))
        for name, data in (images or {}).items():
            archive.writestr(f"images/{name}", data)
    return Path("game.vmod")


def joined(delimiter, *parts):
    return delimiter.join(str(part).replace(delimiter, f"\\{delimiter}") for part in parts)


def centre(label):
    """Of a hex of the default grid."""
    column, row = int(label[:2]) - 1, int(label[2:]) - 1
    return 30 + 52 * column, 30 + 60 * row + 30 * (column % 2)


def point(at):
    return centre(at) if isinstance(at, str) else at


def kind_and_state(name, at, map="Field", traits=(), **marks):
    kind, state = joined(";", "piece", "", "", "counter.png", name), joined(";", map, *point(at), 1, 0)
    for outer, its_state in [*([("mark;" + ",".join(marks), joined(",", *marks.values()))] if marks else []), *traits]:
        kind, state = joined("\t", outer, kind), joined("\t", its_state, state)
    return kind, state


def piece(id, *arguments, **options):
    return "+/" + joined("/", id, *kind_and_state(*arguments, **options))


def stack(id, at, *members):
    return f"+/{id}/stack/" + joined(";", "Field", *point(at), *members)


def move(id, to, under="null", map="Field"):
    return "M/" + joined("/", id, map, *point(to), under, "Field", 0, 0, "null", "player")


def game(*commands, log=(), layout="Valley\t0\t0", name="game.vsav"):
    text = joined(
        "\x1b", "begin_save", f"FieldBoardPicker\t{layout}", *commands, "end_save", *(f"LOG\t{each}" for each in log)
    )
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("savedGame", "!VCSK5a" + bytes(byte ^ 0x5A for byte in text.encode()).hex())
    return Path(name)
