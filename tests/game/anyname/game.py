"""The toy game, with any name allowed on its map."""

from dataclasses import replace

from fastsupply.formats.board_reader import BoardReader
from tests.game.toy import game as toy


class Scenario(toy.Scenario):
    rules_key = "any-name"


def read(top):
    board, sides = BoardReader(top, any_name=True), top.take("sides", list, [])
    sources = top.table("sources").given(dict.fromkeys(sides, board.hexes))
    return Scenario(board.map, board.units(top, sides, {}), sides, sources, top.take("title", str, ""))


GAME = replace(
    toy.GAME, rules="any-name", scenario=Scenario, read=read, any_name=True, emblems=lambda _: (), from_import=dict
)
