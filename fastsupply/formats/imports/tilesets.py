"""What a Tiled map's tilesets say of each tile, by its global id."""

from pathlib import Path

from fastsupply.errors import located
from fastsupply.formats.imports.tiled_file import Node, class_of, parse, properties_of


class Tilesets:
    """A tileset whose file is missing says nothing."""

    def __init__(self, document: Node, folder: Path) -> None:
        self._tiles: dict[int, Node] = {}
        self._alignment_from: dict[int, str] = {}
        for entry in document.get("tilesets", []):
            tileset, first = entry, int(entry["firstgid"])
            if "source" in entry and (path := folder / entry["source"]).is_file():
                with located(path):
                    tileset = parse(path)
            self._tiles |= {first + int(tile["id"]): tile for tile in tileset.get("tiles", [])}
            self._alignment_from[first] = tileset.get("objectalignment", "unspecified")

    def name(self, tile: int) -> str:
        node = self._tiles.get(tile, {})
        return properties_of(node).get("terrain") or class_of(node)

    def properties(self, tile: int) -> dict[str, str]:
        return {key: value for key, value in properties_of(self._tiles.get(tile, {})).items() if key != "terrain"}

    def towards_centre(self, tile: int) -> tuple[int, int]:
        """From the point that a tile object hangs by to its centre, in half widths and half heights."""
        first = max((first for first in self._alignment_from if first <= tile), default=0)
        alignment = self._alignment_from.get(first, "bottomleft").replace("unspecified", "bottomleft")
        return ("left" in alignment) - ("right" in alignment), ("top" in alignment) - ("bottom" in alignment)
