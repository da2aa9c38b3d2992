"""A Tiled map's objects: routes, rivers, areas of terrain, sources and units."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.formats.csv_file import UNIT_CELLS, typed
from fastsupply.formats.imports.draft import Name, check_lines
from fastsupply.formats.imports.legend import Legend
from fastsupply.formats.imports.outlines import Lattice, Stroke, middle
from fastsupply.formats.imports.tiled_file import ID_BITS, Node, class_of, is_on, point_of, properties_of
from fastsupply.formats.imports.tiled_layers import Layer
from fastsupply.formats.imports.tilesets import Tile, Tilesets
from fastsupply.formats.table import PlacedTable
from fastsupply.game.contract import Game

_SHAPES = ("polyline", "polygon", "ellipse", "capsule", "point", "text")
_UNITS, _SOURCES = ("unit", "units"), ("source", "sources")
_QUARTER = [cmath.rect(1, math.pi / 64 * step) for step in range(33)]


@dataclass
class Thing:
    where: str
    node: Node
    name: Name
    properties: dict[str, str]
    points: list[complex]  # its outline, or its one point


def _rounded(size: complex, radii: complex) -> Iterator[complex]:
    """The outline of a box with rounded corners, which covers ellipses and capsules."""
    for turn in (1, 1j, -1, -1j):
        towards = turn * (1 + 1j)
        centre = size / 2 + complex(towards.real * (size / 2 - radii).real, towards.imag * (size / 2 - radii).imag)
        for way in (turn * each for each in _QUARTER[: None if radii else 1]):
            yield centre + complex(way.real * radii.real, way.imag * radii.imag)


def _outline(node: Node, tile: Tile | None) -> list[complex]:
    """In pixels from the object's position, before it is turned."""
    size = point_of(node, "width", "height")
    if tile is not None:
        return [tile.towards_middle(size)]
    if points := node.get("polyline") or node.get("polygon"):
        return [point_of(point, "x", "y") for point in points]
    if node.get("point") or not (size.real and size.imag):
        return [size / 2]
    radii = size / 2 if node.get("ellipse") else min(size.real, size.imag) * (0.5 + 0.5j) * bool(node.get("capsule"))
    return list(_rounded(size, radii))


def _own_name(node: Node, tilesets: Tilesets) -> str:
    return class_of(node) or tilesets.tile(int(node.get("gid", 0)) & ID_BITS).name


def _over(template: Node, node: Node) -> Node:
    """An object has all that its template has, but for what it sets itself."""
    if any(node.get(shape) for shape in _SHAPES):
        template = {key: value for key, value in template.items() if key not in _SHAPES}
    properties = properties_of(template) | properties_of(node)
    return template | {key: value for key, value in node.items() if value != ""} | {"properties": properties}


class Objects:
    """`point` says where a pixel lies."""

    def __init__(
        self, lattice: Lattice, point: Callable[[complex], complex], legend: Legend, game: Game, tilesets: Tilesets
    ) -> None:
        self._lattice, self._draft, self._point, self._legend = lattice, lattice.draft, point, legend
        self._cell_kinds = {**UNIT_CELLS, **game.unit_properties}
        self._tilesets, self._files, self._of_templates = tilesets, tilesets.files, dict[Path, Tilesets]()

    def _thing(self, layer: Layer, node: Node, tilesets: Tilesets, where: str, mixed: bool) -> Thing | None:
        notes, gid = self._draft.notes, int(node.get("gid", 0)) & ID_BITS
        tile = tilesets.tile(gid) if gid else None
        own = _own_name(node, tilesets)
        # Where some objects go by their layer's name, its entry in the legend is for them, and not for the units beside them.
        stands_alone = mixed and (self._legend.knows(own) or fold(own) in (*_UNITS, *_SOURCES))
        called = own or layer.node.get("class") or layer.node.get("name", "")
        name = Name((called,), layer.group_names if stands_alone else layer.names)
        if "text" in node:
            notes.dropped("text objects", str(layer))
        elif self._legend.ignores(name):
            notes.dropped("objects that the legend ignores", shown(name.aliases[0]))
        elif not is_on(node, "visible", True):
            notes.lost("hidden objects", f"{where} ({shown(node['name'])})" if node.get("name") else where)
        else:
            turn = cmath.rect(1, math.radians(float(node.get("rotation", 0))))
            position = point_of(node, "x", "y") + layer.offset
            points = [self._point(position + turn * pixel) for pixel in _outline(node, tile)]
            if not all(abs(point) < 1e9 for point in points):
                raise ScenarioError("its position or size is out of range")
            properties = properties_of(layer.node) | (tile.properties if tile else {}) | properties_of(node)
            return Thing(where, node, name, properties, points)
        return None

    def _with_template(self, node: Node, where: str) -> tuple[Node, Tilesets] | None:
        """The whole object, and the tilesets that its tile is numbered by."""
        if "template" not in node:
            return node, self._tilesets
        path = self._files.folder / node["template"]
        if (template := self._files.read(path, "templates that cannot be read")) is None:
            self._draft.notes.lost("objects whose template cannot be read", where)
            return None
        if path not in self._of_templates:
            listed = [template["tileset"]] if "tileset" in template else template.get("tilesets", [])
            self._of_templates[path] = Tilesets(listed, path.parent, self._files)
        base = template.get("object") or (template.get("objects") or [{}])[0]
        return _over(base, node), self._tilesets if "gid" in node else self._of_templates[path]

    def gather(self, layers: list[Layer]) -> list[Thing]:
        """Those that are shown and wanted. Lines that are too long in all are refused here, before any is followed."""
        wanted = []
        for layer in layers:
            found = []
            for node in layer.node.get("objects", []):
                with located(where := f"object {node.get('id', '')} of {layer}"):
                    if whole := self._with_template(node, where):
                        found.append((*whole, where))
            mixed = any("text" not in node and not _own_name(node, tilesets) for node, tilesets, _ in found)
            for node, tilesets, where in found:
                with located(where):
                    if thing := self._thing(layer, node, tilesets, where, mixed):
                        wanted.append(thing)
        lines = (thing.points + thing.points[:1] * ("polygon" in thing.node) for thing in wanted if _is_stroke(thing))
        check_lines([(round(point.real), round(point.imag)) for point in points] for points in lines)
        return wanted

    def _add_unit(self, thing: Thing) -> None:
        draft, given = self._draft, {"id": thing.node.get("name") or "", **thing.properties}
        given.pop("hex", None)
        if (hex := draft.index(self._lattice.place(middle(thing.points)))) >= 0:
            given["hex"] = draft.grid.label(hex)
        else:
            draft.notes.warn("units that lie off the map are in no hex", shown(given["id"]))
        cells = {key.replace("-", "_"): typed(key, value, self._cell_kinds) for key, value in given.items()}
        draft.units.append(PlacedTable(cells, thing.where))

    def _add_source(self, thing: Thing) -> None:
        draft = self._draft
        if not (side := thing.properties.get("side") or str(thing.node.get("name") or "")):
            raise ScenarioError("a source needs its side, as its name or as a property")
        if thing.node.get("polyline"):
            hexes = {draft.index(place) for run in Stroke(self._lattice, thing.points, False).runs for place in run}
        else:
            hexes = set(self._lattice.covered(thing.points, thing.where).tolist())
        side = next((known for known in draft.sources if fold(known) == fold(side)), side)
        draft.sources.setdefault(side, []).extend(draft.grid.label(sorted(hexes - {-1})))

    def add(self, thing: Thing) -> None:
        draft, kind = self._draft, fold(thing.name.aliases[0])
        with located(thing.where):
            if kind in _UNITS and not thing.node.get("polyline"):
                self._add_unit(thing)
                return
            if kind in _SOURCES:
                self._add_source(thing)
            elif _is_stroke(thing):
                draft.lines[thing.name].append(Stroke(self._lattice, thing.points, not thing.node.get("polyline")))
            elif len(hexes := self._lattice.covered(thing.points, thing.where)):
                draft.hexes[thing.name].append(hexes)
        if kind not in _SOURCES and thing.node.get("name"):
            draft.notes.dropped("names of objects", shown(thing.node["name"]))
        for key in (key for key in thing.properties if key != "side" or kind not in _SOURCES):
            draft.notes.dropped("properties of objects that are not units", shown(key))


def _is_stroke(thing: Thing) -> bool:
    return bool(thing.node.get("polyline") or thing.node.get("polygon")) and not thing.node.get("gid")
