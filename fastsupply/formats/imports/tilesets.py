"""What a Tiled map's tilesets say of each tile, by its global id."""

from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.files import reporting_os_errors
from fastsupply.formats.imports.summary import Notes
from fastsupply.formats.imports.tiled_file import Node, class_of, parse, point_of, properties_of


@dataclass(frozen=True)
class Tile:
    name: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    size: complex = 0
    offset: complex = 0  # in pixels, at the tile's own size
    alignment: str = "bottomleft"

    def towards_middle(self, size: complex) -> complex:
        """From the point that an object of this tile hangs by, in pixels. `size` is the object's."""
        right = ("left" in self.alignment) - ("right" in self.alignment)
        down = ("top" in self.alignment) - ("bottom" in self.alignment)
        width, height = size.real or self.size.real, size.imag or self.size.imag
        stretch = (width / self.size.real if self.size.real else 1, height / self.size.imag if self.size.imag else 1)
        return complex(
            width * right / 2 + self.offset.real * stretch[0], height * down / 2 + self.offset.imag * stretch[1]
        )


class SideFiles:
    """The tilesets and templates that a map names. Tiled opens a map without those that it cannot read, and so do we."""

    def __init__(self, folder: Path, notes: Notes) -> None:
        self.folder, self._notes, self._read = folder, notes, dict[Path, Node | None]()

    def read(self, path: Path, what: str) -> Node | None:
        if path not in self._read:
            self._read[path] = None
            try:
                with reporting_os_errors():
                    if not path.is_file():
                        raise ScenarioError("there is no such file")
                    self._read[path] = parse(path)
            except ScenarioError as error:
                self._notes.lost(what, f"{shown(path.name)} ({error})")
        return self._read[path]


def _tiles_of(tileset: Node) -> dict[int, Node]:
    """Before Tiled 1.2, JSON kept tiles in a table by id, and their properties in another."""
    listed: Any = tileset.get("tiles", [])
    if isinstance(listed, dict):
        listed = [tile | {"id": number} for number, tile in listed.items()]
    tiles = {int(tile["id"]): tile for tile in listed}
    for number, properties in tileset.get("tileproperties", {}).items():
        tiles[int(number)] = tiles.get(int(number), {}) | {"properties": properties}
    return tiles


class Tilesets:
    def __init__(self, entries: list[Node], folder: Path, files: SideFiles) -> None:
        self.files = files
        self._sets: dict[int, tuple[Node, dict[int, Node]]] = {}
        for entry in entries:
            lost = "the names and alignment of tiles in unread tilesets"
            tileset = (files.read(folder / entry["source"], lost) or {}) if "source" in entry else entry
            self._sets[int(entry.get("firstgid", 1))] = tileset, _tiles_of(tileset)
        self._firsts = sorted(self._sets)

    def tile(self, gid: int) -> Tile:
        if not (position := bisect_right(self._firsts, gid)):
            return Tile()
        tileset, tiles = self._sets[first := self._firsts[position - 1]]
        node = tiles.get(gid - first, {})
        properties = properties_of(node)
        sizes = point_of(node, "width", "height"), point_of(node, "imagewidth", "imageheight")
        return Tile(
            properties.pop("terrain", "") or class_of(node),
            properties,
            next(filter(None, sizes), point_of(tileset, "tilewidth", "tileheight")),
            point_of(tileset.get("tileoffset", {}), "x", "y"),
            tileset.get("objectalignment", "unspecified").replace("unspecified", "bottomleft"),
        )
