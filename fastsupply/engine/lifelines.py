"""Where one more unit could change who is supplied. Nowhere else needs to be tried.

It works back from the units, noting the hexes in which each node must stay as it is. A unit can be cut off only by
closing a hex of every path that it has, and so of any one path.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.engine.program import Area, Links
from fastsupply.engine.program.areas import And, Holding, Near, Node, Not, Or, Unknown, in_order
from fastsupply.engine.program.legs import Spread
from fastsupply.engine.supply import Supply


def _possible_changes(nodes: list[Node], trial: int) -> dict[Node, set[bool]]:
    """For each node, the values that the trial unit could take away from some hex."""
    changes = defaultdict[Node, set[bool]](set)
    for node in nodes:
        lost = {value ^ isinstance(node, Not | Links) for each in node.inputs for value in changes[each]}
        if isinstance(node, Holding) and node.units[trial]:
            lost = {False}
        changes[node] = {True, False} if isinstance(node, Unknown) else lost
    return changes


class _Lifelines:
    def __init__(self, supply: Supply[Any], nodes: list[Node], trial: int) -> None:
        self.supply, self.grid, self.changes = supply, supply.program.builder.grid, _possible_changes(nodes, trial)
        self.everywhere = np.ones(self.grid.shape, bool)
        self.kept: dict[tuple[Node, bool], Hexes] = {}
        supply.planes_of([node for node in nodes if isinstance(node, Area) and node.mask is None])

    def keep(self, node: Node, value: bool, hexes: Hexes) -> None:
        """Among `hexes`, those where the node has this value must go on having it."""
        if value in self.changes[node]:
            hexes = hexes & (self.supply.hexes_in(node) == value) if isinstance(node, Area) else self.everywhere
            self.kept[node, value] = self.kept.get((node, value), False) | hexes

    def pass_back(self, node: Node, value: bool, hexes: Hexes) -> None:
        if isinstance(node, Or if value else And):  # one part is enough, and best one that cannot change
            for part in sorted(node.inputs, key=lambda part: value in self.changes[part]):
                self.keep(part, value, hexes)
                hexes = hexes & (self.supply.hexes_in(part) != value)
        elif isinstance(node, And | Or | Not):
            for part in node.inputs:
                self.keep(part, value ^ isinstance(node, Not), hexes)
        elif isinstance(node, Near):
            self.keep(node.inputs[0], value, hexes | (self.grid.facing(hexes) != 0))
        elif isinstance(node, Links):
            self.keep(node.cut, not value, node.kinds[0] != 0)
        elif isinstance(node, Spread) and value:
            ways, starts = self.supply.costs_of(node).ways_to(hexes)
            for _, area in node.starts:
                self.keep(area, value, starts)
            for each in node.way.inputs:
                self.keep(each, value, ways)
        else:
            for each in node.inputs:
                self.keep(each, value, self.everywhere)


def telling_hexes(supply: Supply[Any], reads: list[tuple[Area, Any]], counted: NDArray[np.bool_], trial: int) -> Hexes:
    """`trial` is the new unit's index. Only `counted` units matter."""
    nodes = in_order(area for area, _ in reads)
    lines, telling = _Lifelines(supply, nodes, trial), np.zeros(supply.program.builder.grid.shape, bool)
    for area, units in reads:
        stations, standing = supply.stations[units[counted[units]]], np.zeros_like(telling)
        standing.flat[stations[stations >= 0]] = True
        for value in (True, False):
            lines.keep(area, value, standing)
    for node in reversed(nodes):
        for value in (True, False):
            if (hexes := lines.kept.pop((node, value), None)) is not None and hexes.any():
                if isinstance(node, Unknown):  # a path round a circle is not worth following
                    return lines.everywhere
                telling |= hexes & isinstance(node, Holding)
                lines.pass_back(node, value, hexes)
    return telling
