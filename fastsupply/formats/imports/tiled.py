"""Tiled's hexagonal maps: tile layers are terrain, and objects are routes, rivers, sources and units."""

import cmath
import math
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.formats.csv_file import UNIT_CELLS, typed
from fastsupply.formats.imports import tiled_file
from fastsupply.formats.imports.draft import Draft, Labelling, Line, Place, check_lines
from fastsupply.formats.imports.tiled_file import Node, class_of, properties_of
from fastsupply.formats.imports.tilesets import Tilesets
from fastsupply.formats.table import PlacedTable

MAX_TILES = 100_000_000  # over all layers
MAX_GROUP_DEPTH = 50
_CENTRAL = 0.3  # a point this near a hex's centre is not on its side, which is 0.5 away


def _layers(parent: Node, offset: complex = 0, depth: int = 0) -> Iterator[tuple[Node, complex]]:
    """The layers that are shown, with their offsets in pixels."""
    if depth > MAX_GROUP_DEPTH:
        raise ScenarioError(f"its groups are nested past the limit of {MAX_GROUP_DEPTH}")
    for layer in parent.get("layers", []):
        if layer["type"] not in ("tilelayer", "objectgroup", "imagelayer", "group"):
            raise ScenarioError(f"layer {shown(layer.get('name', ''))} has the unknown type {shown(layer['type'])}")
        if layer.get("visible", True) not in (False, "0"):
            moved = offset + complex(float(layer.get("offsetx", 0)), float(layer.get("offsety", 0)))
            yield from _layers(layer, moved, depth + 1) if layer["type"] == "group" else [(layer, moved)]


class _Reader:
    def __init__(self, document: Node, folder: Path, labelling: Labelling) -> None:
        if document.get("orientation") != "hexagonal":
            raise ScenarioError(
                f"its orientation is {shown(document.get('orientation'))}; only hexagonal maps are read"
            )
        self.layers, self.tilesets = list(_layers(document)), Tilesets(document, folder)
        self.blocks: list[tuple[Any, ...]] = [
            (
                layer,
                block,
                *(int(block.get(key, 0)) if "chunks" in layer else 0 for key in "xy"),
                int(block["width"]),
                int(block["height"]),
            )
            for layer, _ in self.layers
            if layer["type"] == "tilelayer"
            for block in layer.get("chunks", [layer] if document.get("infinite") not in (True, "1") else [])
        ]
        sizes = [(width, height) for *_, width, height in self.blocks]
        if min(map(min, sizes), default=1) < 1 or sum(map(math.prod, sizes)) > MAX_TILES:
            raise ScenarioError(f"its layers are empty, or past the limit of {MAX_TILES:,} tiles in all")
        self.flat_top = {"x": True, "y": False}[document["staggeraxis"]]
        shifted_parity = {"odd": 1, "even": 0}[document["staggerindex"]]
        self.left, self.top, right, bottom = self._extent(document)
        first_shifted = (self.left if self.flat_top else self.top) % 2 == shifted_parity
        origin = (max(self.left, 0), max(self.top, 0))
        self.cell_kinds = {**UNIT_CELLS, **labelling.game.unit_properties}
        self.draft = Draft(labelling.grid(bottom - self.top, right - self.left, self.flat_top, first_shifted, origin))
        self.tile = complex(int(document["tilewidth"]) & ~1, int(document["tileheight"]) & ~1)
        side, (width, height) = int(document["hexsidelength"]), (self.tile.real, self.tile.imag)
        self.pitch = (side + (width - side) // 2, height) if self.flat_top else (width, side + (height - side) // 2)

    def _tiles(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each block's columns, rows and ids where it has a tile."""
        for layer, block, x, y, width, height in self.blocks:
            with located(f"layer {shown(layer.get('name', ''))}"):
                ids = tiled_file.tile_ids(layer, block["data"], width * height)
            rows, columns = np.divmod(np.flatnonzero(ids), width)
            yield columns + x, rows + y, ids[ids != 0]

    def _extent(self, document: Node) -> tuple[int, int, int, int]:
        if document.get("infinite") not in (True, "1"):
            return 0, 0, int(document["width"]), int(document["height"])
        boxes = [(x.min(), y.min(), x.max() + 1, y.max() + 1) for x, y, _ in self._tiles() if len(x)]
        if not boxes:
            raise ScenarioError("it is an infinite map with no tiles")
        (left, top, _, _), (_, _, right, bottom) = np.min(boxes, axis=0).tolist(), np.max(boxes, axis=0).tolist()
        return left, top, right, bottom

    def read(self) -> Draft:
        grid = self.draft.grid
        check_lines(
            [*map(self._place, self._outline(thing, offset))]
            for layer, offset in self.layers
            for thing in layer.get("objects", [])
        )
        for columns, rows, ids in self._tiles():
            if len(ids) and (columns.max() - self.left >= grid.columns or rows.max() - self.top >= grid.rows):
                raise ScenarioError("a layer is larger than the map")
            order = ids.argsort(kind="stable")
            kinds, starts = np.unique(ids[order], return_index=True)
            hexes = ((rows - self.top) * grid.columns + columns - self.left)[order]
            for tile, group in zip(kinds.tolist(), np.split(hexes, starts[1:]), strict=False):
                name = self.tilesets.name(tile)
                self.draft.hexes[(str(tile), name) if name else (str(tile),)].append(group)
        for layer, offset in self.layers:
            for thing in layer.get("objects", []):
                with located(f"layer {shown(layer.get('name', ''))}, object {thing.get('id', '')}"):
                    self._add_object(layer, thing, offset)
        return self.draft

    def _scaled(self, pixel: complex) -> complex:
        """In the measure of `Draft.centre`."""
        pixel -= self.tile / 2
        x, y = pixel.real / self.pitch[0] - self.left, pixel.imag / self.pitch[1] - self.top
        return complex(x * 3**0.5 / 2, y) if self.flat_top else complex(x, y * 3**0.5 / 2)

    def _place(self, point: complex) -> Place:
        squeeze = (2 / 3**0.5, 1) if self.flat_top else (1, 2 / 3**0.5)
        guess = round(point.real * squeeze[0]), round(point.imag * squeeze[1])
        return min([guess, *self.draft.around(guess)], key=lambda place: abs(self.draft.centre(place) - point))

    def _crossed(self, points: list[complex]) -> np.ndarray:
        """The hexsides nearest a line: those between two hexes whose centres it parts."""

        def turns_left(a: complex, b: complex, c: complex) -> bool:
            return ((b - a).conjugate() * (c - a)).imag > 0

        draft, sides = self.draft, []
        # The nudge keeps a line that is snapped to the grid from passing exactly through a centre.
        for start, end in pairwise(point + complex(1.3e-6, 2.9e-6) for point in points):
            path = draft.walk([self._place(start), self._place(end)])
            along = {self._place(start + (end - start) * step / (3 * len(path))) for step in range(3 * len(path) + 1)}
            for place in along | {other for each in along for other in draft.around(each)}:
                for other in draft.around(place):
                    a, b = draft.centre(place), draft.centre(other)
                    if turns_left(start, end, a) != turns_left(start, end, b) and turns_left(a, b, start) != turns_left(
                        a, b, end
                    ):
                        sides.append((place, other))
        return draft.pairs(sides)

    def _pixel(self, thing: Node, offset: complex, within: complex) -> complex:
        """Where a point of an object lies on the map."""
        turn = cmath.rect(1, math.radians(float(thing.get("rotation", 0))))
        return complex(float(thing["x"]), float(thing["y"])) + offset + turn * within

    def _outline(self, thing: Node, offset: complex) -> list[complex]:
        """Empty unless the object is a line."""
        outline = thing.get("polyline") or thing.get("polygon") or []
        outline = outline + outline[:1] if "polygon" in thing else outline
        return [self._scaled(self._pixel(thing, offset, complex(float(at["x"]), float(at["y"])))) for at in outline]

    def _add_object(self, layer: Node, thing: Node, offset: complex) -> None:
        if "text" in thing:
            return
        if "template" in thing:
            raise ScenarioError("it is made from a template, which is not read; detach it in Tiled")
        draft, name, tile = self.draft, thing.get("name") or "", int(thing.get("gid", 0)) & tiled_file.ID_BITS
        properties = properties_of(layer) | self.tilesets.properties(tile) | properties_of(thing)
        kind = class_of(thing) or self.tilesets.name(tile) or layer.get("class") or layer.get("name", "")
        if points := self._outline(thing, offset):
            steps = draft.pairs(pairwise(draft.walk([*map(self._place, points)])))
            central = [abs(draft.centre(self._place(point)) - point) < _CENTRAL for point in points]
            draft.lines[kind,].append(Line(steps, self._crossed(points), sum(central) / len(central)))
            return
        right, down = self.tilesets.towards_centre(tile) if tile else (1, 1)
        size = complex(float(thing.get("width", 0)) * right, float(thing.get("height", 0)) * down)
        hex = draft.index(self._place(self._scaled(self._pixel(thing, offset, size / 2))))
        if hex < 0:
            raise ScenarioError("it lies off the map")
        if fold(kind) in ("unit", "units"):
            given = {"id": name, **properties, "hex": draft.grid.label(hex)}
            draft.units.append(
                PlacedTable(
                    {key: typed(key, value, self.cell_kinds) for key, value in given.items()},
                    f"object {thing.get('id', '')}",
                )
            )
        elif fold(kind) in ("source", "sources"):
            if not (side := properties.get("side") or name):
                raise ScenarioError("a source needs its side, as its name or as a property")
            side = next((known for known in draft.sources if fold(known) == fold(side)), side)
            draft.sources.setdefault(side, []).append(draft.grid.label(hex))
        else:
            draft.hexes[kind,].append([hex])


def read(path: Path, labelling: Labelling) -> Draft:
    document = tiled_file.parse(path)
    try:
        return _Reader(document, path.parent, labelling).read()
    except ScenarioError:
        raise
    except KeyError as error:
        raise ScenarioError(f"not a whole Tiled map: {error} is missing or not understood") from None
    except (ValueError, TypeError, AttributeError, ArithmeticError, zlib.error) as error:
        raise ScenarioError(f"not a valid Tiled map: {error}") from None
