"""Where one more unit, or a change of a marker, could change who is supplied. Nowhere else needs to be tried.

The analysis works back from the units, noting where each node must stay as it is. A unit can be cut off only by
closing a hex of every path that it has, and so of any one path. A leg can gain only from new starts, or at its edge.

Each unit has *tags*, which are a flag or some bits. A hex collects the tags of all the units that it matters to.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from operator import and_, or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.analysis.inspection import nodes_of
from fastsupply.engine.program import Area, Links
from fastsupply.engine.program.areas import And, Near, Node, Not, Or, Ringed, Unknown
from fastsupply.engine.program.legs import Spread
from fastsupply.engine.solving.reading import Snapshot
from fastsupply.engine.solving.variants import Variant

Tags = NDArray[Any]
Changes = Mapping[Node, Collection[bool]]  # for each node, the values that some hex of it could lose


def possible_changes(nodes: Sequence[Node], causes: Changes) -> dict[Node, set[bool]]:
    changes, before = defaultdict[Node, set[bool]](set), -1
    while before < (before := sum(map(len, changes.values()))):  # a circle takes several passes
        for node in nodes:
            changes[node] |= {value ^ flip for each in node.inputs for value in changes[each] for flip in node.inverts}
            changes[node].update(causes.get(node, ()))
            if isinstance(node, Unknown):
                changes[node] |= changes[node.value]
    return changes


class _Lifelines:
    def __init__(self, snapshot: Snapshot, causes: Changes) -> None:
        self.snapshot, self.grid = snapshot, snapshot.program.builder.grid
        self.changes = possible_changes(nodes_of(snapshot.conditions.variant), causes)
        self.kept: dict[tuple[Node, bool], Tags] = {}

    def keep(self, node: Node, value: bool, tags: Tags) -> None:
        """Require the node to keep this value in each tagged hex where it has it now."""
        if value in self.changes[node]:
            tags = tags * (self.snapshot.hexes_in(node) == value) if isinstance(node, Area) else _everywhere(tags)
            self.kept[node, value] = self.kept[node, value] | tags if (node, value) in self.kept else tags

    def pass_back(self, node: Node, value: bool, tags: Tags) -> None:
        if isinstance(node, Or if value else And):  # one part is enough; prefer one that cannot change
            for part in sorted(node.inputs, key=lambda part: value in self.changes[part]):
                self.keep(part, value, tags)
                tags = tags * (self.snapshot.hexes_in(part) != value)
        elif isinstance(node, And | Or | Not):
            for part in node.inputs:
                self.keep(part, value ^ isinstance(node, Not), tags)
        elif isinstance(node, Near | Ringed):
            around = tags.copy()
            for _, here, there in self.grid.adjacent_slices():
                around[here] |= tags[there]
            self.keep(node.inputs[0], value, around)
        elif isinstance(node, Links):
            self.keep(node.cut, not value, tags * (node.kinds[0] != 0))
        elif isinstance(node, Spread) and (value or not node.way.jumps):
            ways, starts = self.snapshot.costs_of(node).ways_to(tags) if value else self._edge(node, tags)
            for _, area in node.starts:
                self.keep(area, value, starts)
            for each in node.way.inputs:
                self.keep(each, value, ways)
        else:
            for each, flip in product(node.inputs, node.inverts):
                self.keep(each, value ^ flip, _everywhere(tags))

    def _edge(self, leg: Spread, tags: Tags) -> tuple[Tags, Tags]:
        """The hexes where a leg's way must gain nothing, and those where its starts must not, for it not to grow."""
        reach, steps = self.snapshot.hexes_in(leg), reduce(or_, (steps.mask for _, steps in leg.way.prices))
        return _everywhere(tags) * (reach | (self.grid.facing(reach) & steps != 0)), _everywhere(tags)


def _everywhere(tags: Tags) -> Tags:
    return np.full_like(tags, np.bitwise_or.reduce(tags, axis=None))


def hexes_ever_read(variant: Variant, causes: Changes) -> dict[Node, Tags]:
    """For each of `causes`, some hexes outside which it matters in no position, as for rail cuts away from a railway."""
    everywhere = np.ones(variant.program.builder.grid.shape, bool)
    read = defaultdict[Node, Tags](lambda: ~everywhere, {area: everywhere for area, _ in variant.planner.reads})
    read |= {node.value: everywhere for node in nodes_of(variant) if isinstance(node, Unknown)}
    for node in reversed(nodes_of(variant)):
        for part, hexes in _parts_read(node, read[node], everywhere):
            read[part] = read[part] | hexes
    return {node: read[node] for node in causes}


def _parts_read(node: Node, hexes: Tags, everywhere: Tags) -> Iterator[tuple[Node, Tags]]:
    if isinstance(node, And | Or | Not):
        fixed = (part.mask for part in node.inputs if isinstance(part, Area) and part.mask is not None)
        hexes = reduce(and_, (mask == isinstance(node, And) for mask in fixed), hexes)
        yield from ((part, hexes) for part in node.inputs)
    elif isinstance(node, Spread) and not node.way.jumps:
        yield from ((area, everywhere) for area in (node.way.leave, *(area for _, area in node.starts)))
        for _, steps in node.way.prices:
            yield node.way.enter, steps.mask != 0
            yield from (
                (gate, steps.mask >> side & 1 != 0) for side, gate in enumerate(() if steps.is_fixed else steps.gates)
            )
    else:
        yield from ((part, everywhere) for part in node.inputs)


def telling_hexes(
    snapshot: Snapshot,
    tags: Tags,
    causes: Changes,
    values: Collection[bool] = (True, False),
    retag: Callable[[Node, Tags], Tags] | None = None,
) -> dict[Node, Tags]:
    """For each of `causes` and each hex, the tags of the units that a change there could affect. `tags` is by unit.

    Only those units count whose `supplied` is one of `values`. `retag` gives the tags that a node passes back.
    """
    lines, nowhere = _Lifelines(snapshot, causes), np.zeros(snapshot.program.builder.grid.shape, tags.dtype)
    for area, units in snapshot.conditions.variant.planner.reads:
        placed, standing = units[snapshot.stations[units] >= 0], nowhere.copy()
        np.bitwise_or.at(standing.reshape(-1), snapshot.stations[placed], tags[placed])
        for value in values:
            lines.keep(area, value, standing)
    telling = dict.fromkeys(causes, nowhere)
    for node in reversed(nodes_of(snapshot.conditions.variant)):
        for value in (True, False):
            if (kept := lines.kept.pop((node, value), None)) is not None and kept.any():
                if isinstance(node, Unknown):  # a path round a circle is not worth following
                    return dict.fromkeys(causes, np.full_like(nowhere, np.bitwise_or.reduce(tags)))
                if node in causes:
                    telling[node] = telling[node] | kept
                lines.pass_back(node, value, retag(node, kept) if retag else kept)
    return telling
