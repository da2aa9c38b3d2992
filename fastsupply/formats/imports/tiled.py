"""Tiled's hexagonal maps. Tile layers are read here, and objects in tiled_objects.py."""

import math
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats.imports import tiled_file
from fastsupply.formats.imports.draft import Draft, Name
from fastsupply.formats.imports.labelling import Labelling
from fastsupply.formats.imports.legend import Legend
from fastsupply.formats.imports.outlines import Lattice
from fastsupply.formats.imports.summary import Notes, counted
from fastsupply.formats.imports.tiled_file import Node, is_on
from fastsupply.formats.imports.tiled_layers import Layer, Pixels, shown_layers
from fastsupply.formats.imports.tiled_objects import Objects
from fastsupply.formats.imports.tilesets import SideFiles, Tilesets

MAX_TILES = 100_000_000  # over all layers
Numbers = NDArray[np.int64]


class _TileLayers:
    """The fullest layer sets where the hexes are. A tile of any other lies in the hex that it is drawn over."""

    def __init__(self, document: Node, layers: list[Layer], pixels: Pixels) -> None:
        self._document, self._pixels, self._infinite = document, pixels, is_on(document, "infinite", False)
        self.layers = [layer for layer in layers if layer.node["type"] == "tilelayer"]
        sizes = [size for layer in self.layers for _, _, size in self._blocks(layer)]
        if min(map(min, sizes), default=1) < 1 or sum(map(math.prod, sizes)) > MAX_TILES:
            raise ScenarioError(f"its layers are empty, or past the limit of {MAX_TILES:,} tiles in all")
        self.offset = self.layers[0].offset if self.layers else 0j
        if any(layer.offset != self.offset for layer in self.layers):
            self.offset = max(self.layers, key=lambda layer: sum(len(ids) for *_, ids in self._placed(layer))).offset

    def _blocks(self, layer: Layer) -> Iterator[tuple[Node, tuple[int, int], tuple[int, int]]]:
        """Each with its corner and size."""
        node = layer.node
        for chunk in node.get("chunks", []):
            yield chunk, (int(chunk.get("x", 0)), int(chunk.get("y", 0))), (int(chunk["width"]), int(chunk["height"]))
        if "chunks" not in node and (not self._infinite or str(node.get("data") or "").strip()):
            width, height = (int(node[key] if key in node else self._document[key]) for key in ("width", "height"))
            yield node, (0, 0), (width, height)

    def _placed(self, layer: Layer) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        for block, (x, y), (width, height) in self._blocks(layer):
            with located(layer):
                ids = tiled_file.tile_ids(layer.node, block["data"], width * height)
            rows, columns = np.divmod(np.flatnonzero(ids), width)
            yield columns + x, rows + y, ids[ids != 0]

    def _moves(self, layer: Layer) -> Numbers:
        """By the parity of a tile's line: how many columns and rows its layer's offset moves it."""
        pixels = self._pixels
        layout = f"{'odd' if pixels.shifted_parity else 'even'}-{'q' if pixels.flat_top else 'r'}"
        lattice = Lattice(Draft(Grid(2, 2, layout), Notes()), pixels.flat)
        way = pixels.in_hexes(layer.offset - self.offset)
        # The nudge leaves a tile that is moved by exactly half a hex where it was.
        return np.array([lattice.place(lattice.centre((at, at)) + way * (1 - 1e-7)) for at in (0, 1)]) - [[0], [1]]

    def tiles(self, layer: Layer) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """Each block's columns, rows and ids where it has a tile."""
        moves = None if layer.offset == self.offset else self._moves(layer)
        for columns, rows, ids in self._placed(layer):
            if not self._infinite and len(ids):
                *_, width, height = self.extent()
                if columns.max() >= width or rows.max() >= height:
                    raise ScenarioError(f"{layer} is larger than the map")
            if moves is not None:
                right, down = moves[(columns if self._pixels.flat_top else rows) & 1].T
                columns, rows = columns + right, rows + down
            yield columns, rows, ids

    def extent(self) -> tuple[int, int, int, int]:
        """Left, top, and one past the right and bottom."""
        if not self._infinite:
            return 0, 0, int(self._document["width"]), int(self._document["height"])
        blocks = (block for layer in self.layers for block in self.tiles(layer))
        boxes = [(x.min(), y.min(), x.max() + 1, y.max() + 1) for x, y, _ in blocks if len(x)]
        if not boxes:
            raise ScenarioError("it is an infinite map with no tiles")
        (left, top, _, _), (_, _, right, bottom) = np.min(boxes, axis=0).tolist(), np.max(boxes, axis=0).tolist()
        return left, top, right, bottom


def _paint(draft: Draft, layer: Layer, hexes: Numbers, ids: Numbers, tilesets: Tilesets, legend: Legend) -> None:
    order = ids.argsort(kind="stable")
    kinds, starts = np.unique(ids[order], return_index=True)
    for gid, group in zip(kinds.tolist(), np.split(hexes[order], starts[1:]), strict=False):
        tile = tilesets.tile(gid)
        name = Name((str(gid), tile.name) if tile.name else (str(gid),), layer.names)
        draft.hexes[name].append(group)
        if not (legend.ignores(name) and legend.ignores(Name((), layer.names))):
            draft.listed[group] = True
        for key, value in tile.properties.items() if not legend.ignores(name) else ():
            if not (legend.reads_flag(key) and value.lower() in ("true", "1", "false", "0")):
                could_be_feature = legend.reads_flag(key) or value.lower() == "true"
                if could_be_feature and not legend.ignores(Name.of(key)):
                    draft.notes.lost("properties of tiles that could be terrain or routes", shown(key))
                else:
                    draft.notes.dropped("properties of tiles", shown(key))
            elif value.lower() in ("true", "1"):
                draft.hexes[Name((key.replace("-", "_"),), is_flag=True)].append(group)


def _read(document: Node, folder: Path, labelling: Labelling, legend: Legend, notes: Notes) -> Draft:
    if document.get("orientation") != "hexagonal":
        raise ScenarioError(f"its orientation is {shown(document.get('orientation'))}; only hexagonal maps are read")
    layers, files = list(shown_layers(Layer(document, 0j, ()), notes)), SideFiles(folder, notes)
    pixels, tilesets = Pixels(document), Tilesets(document.get("tilesets", []), folder, files)
    tile_layers = _TileLayers(document, layers, pixels)
    left, top, right, bottom = tile_layers.extent()
    shifted = (left if pixels.flat_top else top) % 2 == pixels.shifted_parity
    grid = labelling.grid(bottom - top, right - left, pixels.flat_top, shifted, (max(left, 0), max(top, 0)))
    draft = Draft(grid, notes, unlisted_names=("0", "unlisted"))
    if min(left, top) < 0:
        draft.note_renumbering(left, top)
    corner = complex(left, top) if pixels.flat_top else complex(top, left)

    def point(pixel: complex) -> complex:
        return pixels.point(pixel - tile_layers.offset) - corner

    objects = Objects(Lattice(draft, pixels.flat), point, legend, labelling.game, tilesets)
    things = objects.gather(layers)
    for layer in tile_layers.layers:
        outside = 0
        for columns, rows, ids in tile_layers.tiles(layer):
            inside = (columns >= left) & (columns < right) & (rows >= top) & (rows < bottom)
            hexes = (rows - top) * grid.columns + columns - left
            _paint(draft, layer, hexes[inside], ids[inside], tilesets, legend)
            outside += int((~inside).sum())
        if outside:
            notes.lost("tiles that an offset moves off the map", f"{layer} ({counted(outside, 'tile')})")
    for thing in things:
        objects.add(thing)
    return draft


def read(path: Path, labelling: Labelling, legend: Legend, notes: Notes) -> Draft:
    document = tiled_file.parse(path)
    try:
        return _read(document, path.parent, labelling, legend, notes)
    except ScenarioError:
        raise
    except RecursionError:
        raise ScenarioError("it is nested too deeply") from None
    except KeyError as error:
        raise ScenarioError(f"not a whole Tiled map: {error} is missing or not understood") from None
    except (ValueError, TypeError, AttributeError, ArithmeticError, zlib.error) as error:
        raise ScenarioError(f"not a valid Tiled map: {error}") from None
