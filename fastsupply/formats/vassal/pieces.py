"""The pieces of a saved game or a log, as they stand at its end."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fastsupply.errors import ScenarioError, located, shown, warn
from fastsupply.formats.files import reporting_os_errors
from fastsupply.formats.vassal.archives import saved_text
from fastsupply.formats.vassal.module import Map, Spot, read_maps
from fastsupply.formats.vassal.replay import Game, Thing


class Piece(NamedTuple):
    """`map` is the name of the map that it is on, if any. `point` is None for a piece that is in a deck or on no map."""

    id: str
    name: str
    image: str
    traits: dict[str, str]
    map: str | None
    point: tuple[int, int] | None


class Position:
    def __init__(self, save: Path, module: Path, *, hidden: bool) -> None:
        """Pieces that are invisible, masked, face down in a deck or on a private map are left out, unless `hidden`."""
        self.maps, self._module = read_maps(module), module
        with located(save), reporting_os_errors():
            self._game = Game(self.maps, saved_text(save))
            things = [thing for thing in self._game.things.values() if not thing.is_pile]
            used = {thing.where[0] for thing in things if thing.where}
            if used and used.isdisjoint(self._game.maps):
                raise ScenarioError(
                    f"its pieces are on the map {shown(min(used))}, which {module} lacks; is that the right module?"
                )
        self.pieces, self.hidden = list[Piece](), list[Piece]()
        for thing, piece in zip(things, self._pieces(things), strict=True):
            (self.hidden if not hidden and self._is_secret(thing) else self.pieces).append(piece)
        if self.hidden:
            warn(f"{save}: this answer is without the hidden and masked pieces; give --hidden to include them")
        for name in sorted({piece.map for piece in self.pieces if piece.map} - self._game.maps.keys()):
            warn(f"{save}: {module} has no map {shown(name)}, so the pieces on it have no hex")

    def _is_secret(self, thing: Thing) -> bool:
        hexmap = self._game.maps.get(thing.where[0]) if thing.where else None
        return (
            thing.traits.is_secret or bool(thing.pile and thing.pile.is_face_down) or bool(hexmap and hexmap.is_private)
        )

    @staticmethod
    def _pieces(things: list[Thing]) -> Iterator[Piece]:
        for thing in things:
            traits, where = thing.traits, thing.where
            point = None if where is None or (thing.pile and thing.pile.is_deck) else where[1:]
            yield Piece(thing.id, traits.name, traits.image, traits.values, where and where[0], point)

    def map_of(self, piece: Piece) -> Map | None:
        return self._game.maps.get(piece.map or "")

    def spot(self, piece: Piece) -> Spot:
        hexmap = self.map_of(piece)
        with located(self._module), reporting_os_errors():
            return hexmap.spot(piece.point) if hexmap and piece.point else Spot(None)
