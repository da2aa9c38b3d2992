"""The places where one marker could be set or cleared, which repairs and damage both choose among."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import pairs_at
from fastsupply.engine.analysis.inspection import inspect, nodes_of
from fastsupply.engine.analysis.lifelines import Changes, Tags, hexes_ever_read, possible_changes, telling_hexes
from fastsupply.engine.analysis.moves import Moves
from fastsupply.engine.program.areas import Marked, Node
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.errors import ScenarioError

Place = Any  # a hex, or a pair of them in rising order


class MarkerChanges:
    def __init__(
        self, search: Moves, play: LineOfPlay, marker: str, value: bool | None, where: NDArray[np.bool_], *, harms: bool
    ) -> None:
        """`search` is a copy that is ready for the marker, and `play` is its line of play. They are left in any state.

        `where` has the marker's shape. Without a `value`, it takes the one that can do harm or, if not `harms`, help.
        """
        self.search, self.play, self.marker = search, play, marker
        self._grid = play.variant.planner.layout.grid
        if value is None:
            useful = [each for each in (True, False) if harms in self._effects(each)]
            if len(useful) > 1:
                effect = "do harm" if harms else "help"
                raise ScenarioError(f"both setting and clearing {marker} can {effect}, so give the value that it takes")
            value = useful[0] if useful else harms
        self.value, self.open = value, (search.markers[marker] != value) & where
        effects = self._effects(value)
        self.may_harm, self.may_help = True in effects, False in effects

    def _causes(self, value: bool) -> Changes:
        markers = self.play.markers.with_rival(self.marker) if value else (self.marker,)
        marked = (node for node in nodes_of(self.play.variant) if isinstance(node, Marked))
        return {node: [value != (node.marker[0] == self.marker)] for node in marked if node.marker[0] in markers}

    def _effects(self, value: bool) -> set[bool]:
        """The values of `supplied` that some unit could lose."""
        changes = possible_changes(nodes_of(self.play.variant), self._causes(value))
        return {each for area, _ in self.play.variant.planner.reads for each in changes[area]}

    def _shaped(self, by_node: Mapping[Node, Tags], dtype: Any) -> Tags:
        tags = np.zeros(self.open.shape, dtype)
        for node, hexes in by_node.items():
            assert isinstance(node, Marked)
            tags[..., slice(None) if node.marker[1] is None else node.marker[1]] |= hexes
        return tags

    def ever_read(self) -> NDArray[np.bool_]:
        """The places where a change could matter in any position, in the marker's shape."""
        return self._shaped(hexes_ever_read(self.play.variant, self._causes(self.value)), bool)

    def telling(self, tags: Tags, values: Collection[bool]) -> Tags:
        """In the marker's shape, the tags of the units that one more change could affect, as `telling_hexes` has them."""
        return self._shaped(telling_hexes(inspect(self.play), tags, self._causes(self.value), values), tags.dtype)

    def places(self, flags: NDArray[np.bool_]) -> list[Place]:
        """Those of the flagged places that may be changed."""
        flagged = np.flatnonzero(flags & self.open)
        if flags.ndim == 2:
            return flagged.tolist()
        return sorted(set(map(tuple, np.sort(pairs_at(self._grid, flagged)).tolist())))

    def as_array(self, places: list[Place]) -> NDArray[np.int64]:
        return np.array(places, np.int64).reshape((-1, 2) if self.open.ndim == 3 else -1)

    def push(self, place: Place) -> None:
        self.search.push_marker(self.marker, place, self.value)
