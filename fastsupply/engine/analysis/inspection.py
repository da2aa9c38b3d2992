"""Every node of a program, solved for the position and markers of a search."""

from fastsupply.engine.program import Area
from fastsupply.engine.program.areas import Node, in_order
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.engine.solving.probes import NO_EXTRAS, Extras
from fastsupply.engine.solving.reading import Snapshot
from fastsupply.engine.solving.variants import Conditions, Variant


def nodes_of(variant: Variant) -> list[Node]:
    """All the nodes that decide who is supplied, inputs first."""
    return variant.kept("nodes", lambda: in_order(area for area, _ in variant.planner.reads))


def inspect(play: LineOfPlay, extras: Extras = NO_EXTRAS) -> Snapshot:
    """A snapshot that reads the search's own arrays, and so is valid only until the next push."""
    variant = play.variant
    wanted = dict.fromkeys([*nodes_of(variant), variant.program.stand])
    areas = tuple(node for node in wanted if isinstance(node, Area) and node.mask is None)
    return Snapshot(Conditions(variant, play.ready.live, play.line.marks), play.line.hex, areas, extras)
