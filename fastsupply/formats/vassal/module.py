"""The maps of a module, with their boards and zones, which say what a point is called."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

import imagesize
from defusedxml import DefusedXmlException, ElementTree

from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats.files import reporting_os_errors
from fastsupply.formats.vassal import archives
from fastsupply.formats.vassal.numbering import HEX_GRID, Cell, HexGrid, Point, filled, is_set, number
from fastsupply.formats.vassal.sequences import tokens
from fastsupply.lazy import cached

OFFBOARD = "offboard"
ROOTS = ("VASSAL.build.GameModule", "VASSAL.launch.BasicModule")
_ZONED, _ZONE = (f"VASSAL.build.module.map.boardPicker.board.{name}" for name in ("ZonedGrid", "mapgrid.Zone"))
_PICTURE_HEADER = 8 << 20  # bytes


class Spot(NamedTuple):
    """What VASSAL calls a point, and where it lies in a hex grid, if it does. `label` is that hex's."""

    name: str | None
    grid: HexGrid | None = None
    point: Point = (0, 0)
    form: str = "$gridLocation$"  # its zone's, with the zone's name filled in

    def label(self, cell: Cell) -> str:
        assert self.grid is not None
        return self.form.replace("$gridLocation$", self.grid.label(cell))


def _refuse_own_class(element: Element) -> None:
    if not element.tag.startswith("VASSAL."):
        raise ScenarioError(f"it uses the module's own class {element.tag[:200]!r}, which is not run")


def _grid_in(element: Element) -> Element | None:
    """The grid of a board or a zone, which may be one that is not of hexes."""
    grids = [
        child for child in element if not child.tag.endswith(("Zone", "Highlighter", "Highlight", "Property", "Stack"))
    ]
    for grid in grids:
        _refuse_own_class(grid)
    return next((grid for grid in grids if grid.tag.endswith("Grid")), None)


class Regions:
    """A grid of named points, as on a point-to-point map. A spot has the name of the nearest."""

    def __init__(self, grid: Element | None) -> None:
        regions = grid if grid is not None and grid.tag.endswith("RegionGrid") else ()
        self._names = {(number(each, "originx", 0), number(each, "originy", 0)): each.get("name") for each in regions}

    def name_at(self, point: Point) -> str | None:
        return self._names[min(self._names, key=lambda each: math.dist(each, point))] if self._names else None


class Zone:
    def __init__(self, element: Element, background: Element | None, hexes: HexGrid | None) -> None:
        _refuse_own_class(element)
        self.name, self._form = element.get("name", ""), element.get("locationFormat", "$name$")
        self.corners = [
            (int(x), int(y)) for x, y in re.findall(r"(-?\d{1,9})\s*,\s*(-?\d{1,9})", element.get("path", ""))
        ]
        own = background if is_set(element, "useParentGrid") else _grid_in(element)
        self._has_grid, self._regions, self.grid = own is not None, Regions(own), hexes if own is background else None
        if own is not None and own is not background and own.tag == HEX_GRID and self.corners:
            width, height = (max(each) - min(each) for each in zip(*self.corners, strict=True))
            self.grid = HexGrid(own, (width, height))

    def holds(self, point: Point) -> bool:
        x, y = point
        edges = pairwise([*self.corners, *self.corners[:1]])
        return (
            sum((y1 <= y) != (y2 <= y) and x - x1 < (y - y1) / (y2 - y1) * (x2 - x1) for (x1, y1), (x2, y2) in edges)
            % 2
            == 1
        )

    def spot(self, point: Point) -> Spot:
        form = filled(self._form, {"name": self.name, "gridLocation": "$gridLocation$"})
        if self.grid is None:
            region = self._regions.name_at(point)
            is_unread = self._has_grid and region is None and "$gridLocation$" in form
            return Spot(None if is_unread else form.replace("$gridLocation$", region or ""))
        name = form.replace("$gridLocation$", self.grid.label(self.grid.cell_at(point)))
        return Spot(name, self.grid, point, form if "$gridLocation$" in form else "$gridLocation$")


class Board:
    def __init__(self, element: Element, module: Path) -> None:
        self._element, self._module, self.name = element, module, element.get("name", "")
        self.has_hexes = any("hex" in each.tag.lower() for each in element.iter())
        self.has_grid = any(each.tag.endswith("Grid") or not each.tag.startswith("VASSAL.") for each in element.iter())
        self.is_reversible = is_set(element, "reversible")

    @cached
    def size(self) -> Point | None:
        """In pixels, or None if that is in a picture which is not at hand."""
        if not (picture := self._element.get("image", "").strip()):
            return number(self._element, "width", 500, 1), number(self._element, "height", 500, 1)
        names = [f"images/{picture}", f"images/{picture}.gif"]
        data = archives.member(self._module, names, _PICTURE_HEADER) if archives.is_zipped(self._module) else None
        if data and picture.lower().endswith(".svg"):
            root = re.search(rb"<svg\b[^>]*>", data)
            sides = [
                re.search(rb"\s%s=[\"']([0-9.]{1,12})(px)?[\"']" % key, root[0])
                for key in (b"width", b"height")
                if root
            ]
            return (round(float(sides[0][1])), round(float(sides[1][1]))) if sides and sides[0] and sides[1] else None
        try:
            size = imagesize.get(io.BytesIO(data)) if data else (-1, -1)
        except ValueError:
            return None
        return size if min(size) > 0 else None

    @cached
    def parts(self) -> tuple[list[Zone], HexGrid | None, Regions]:
        """Its zones, and the hexes or regions that lie under them."""
        _refuse_own_class(self._element)
        grid = _grid_in(self._element)
        zones = (
            [child for child in grid if child.tag.endswith("Zone")] if grid is not None and grid.tag == _ZONED else []
        )
        background = _grid_in(grid) if grid is not None and grid.tag == _ZONED else grid
        hexes = HexGrid(background, self.size) if background is not None and background.tag == HEX_GRID else None
        return [Zone(each, background, hexes) for each in zones], hexes, Regions(background)

    @property
    def grids(self) -> list[HexGrid]:
        zones, background, _ = self.parts
        return [grid for grid in dict.fromkeys([*(zone.grid for zone in zones), background]) if grid]

    def spot(self, point: Point) -> Spot:
        zones, grid, regions = self.parts
        if zone := next((zone for zone in zones if zone.holds(point)), None):
            return zone.spot(point)
        return Spot(grid.label(grid.cell_at(point)), grid, point) if grid else Spot(regions.name_at(point))

    def hexes(self, size: Point) -> Iterator[tuple[Spot, Cell]]:
        """Each hex whose centre belongs to its own grid."""
        for grid in self.grids:
            for cell in grid.cells(size):
                if (spot := self.spot(grid.centre(cell))).grid is grid:
                    yield spot, cell


class Laid(NamedTuple):
    board: Board
    is_reversed: bool
    column: int
    row: int


class Map:
    def __init__(self, element: Element, number_in_module: int, module: Path) -> None:
        self._element, self.id = element, f"Map{number_in_module}"
        self.name = element.get("mapName") or self.id
        self.is_private = element.tag.endswith(("PrivateMap", "PlayerHand"))
        self._picker = next(child for child in element if child.tag.endswith("BoardPicker"))
        self.boards = [Board(child, module) for child in self._picker if child.tag != "setup"]
        self.stacks = not any(child.tag.endswith("StackMetrics") and is_set(child, "disabled") for child in element)
        layers = next((child for child in element if child.tag.endswith("LayeredPieceCollection")), None)
        self.layer_property = "" if layers is None else layers.get("property", "")
        self.layers = [] if layers is None else tokens(layers.get("layerOrder", ""), ",")
        self.chosen: str | None = None  # the command that lays its boards in a saved game

    @cached
    def laid(self) -> list[Laid]:
        if not (command := self.chosen or self._picker.findtext("setup")):
            if len(self.boards) > 1 or any(board.is_reversible for board in self.boards):
                raise ScenarioError("the saved game does not say which boards it has")
            return [Laid(board, False, 0, 0) for board in self.boards]
        fields, laid = tokens(command, "\t")[1:], []
        for chosen, column, row in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
            name, *turned = tokens(chosen, "/")
            if (board := next((board for board in self.boards if board.name == name), None)) is None:
                raise ScenarioError(
                    f"the module has no board {shown(name)}; is it the right version, or is an extension needed?"
                )
            if not all(each.isdecimal() and len(each) < 4 for each in (column, row)):
                raise ScenarioError(f"the place of the board {shown(name)} is damaged")
            laid.append(Laid(board, turned[:1] == ["rev"], int(column), int(row)))
        return laid

    def _size_of(self, board: Board) -> Point:
        if board.size is None:
            raise ScenarioError(
                f"this layout of boards depends on the picture of {shown(board.name)}; give the .vmod that holds it"
            )
        return board.size

    def corner_of(self, laid: Laid) -> Point:
        left = sum(
            self._size_of(each.board)[0] for each in self.laid if each.row == laid.row and each.column < laid.column
        )
        top = sum(
            self._size_of(each.board)[1] for each in self.laid if each.column == laid.column and each.row < laid.row
        )
        return left + number(self._element, "edgeWidth", 0), top + number(self._element, "edgeHeight", 0)

    def spot(self, point: Point) -> Spot:
        if not any(board.has_grid for board in self.boards):
            return Spot(None)
        with located(f"the map {shown(self.name)}"):
            _refuse_own_class(self._element)
            _refuse_own_class(self._picker)
            if not any(each.board.has_hexes for each in self.laid) and any(
                each.board.size is None for each in self.laid[1:]
            ):
                return Spot(None)  # a chart of several pictures
            for laid in self.laid:
                (left, top), is_alone = self.corner_of(laid), len(self.laid) == 1 and not laid.is_reversed
                width, height = (laid.board.size or (1e9, 1e9)) if is_alone else self._size_of(laid.board)
                if 0 <= (x := point[0] - left) < width and 0 <= (y := point[1] - top) < height:
                    with located(f"the board {shown(laid.board.name)}"):
                        return laid.board.spot((width - x, height - y) if laid.is_reversed else (x, y))
        return Spot(OFFBOARD)

    @cached
    def has_one_grid(self) -> bool:
        return sum(len(each.board.grids) for each in self.laid) == 1

    @cached
    def repeated_labels(self) -> set[str]:
        """The labels that several grids give to different hexes."""
        centres = defaultdict[str, list[complex]](list)
        for laid in self.laid:
            size, corner = self._size_of(laid.board), complex(*self.corner_of(laid))
            for spot, cell in laid.board.hexes(size):
                centre = complex(*size) - complex(*spot.point) if laid.is_reversed else complex(*spot.point)
                centres[spot.label(cell)].append(corner + centre)
        apart = min(grid.dy for laid in self.laid for grid in laid.board.grids) / 2
        return {
            label for label, (first, *others) in centres.items() if any(abs(first - other) > apart for other in others)
        }


def read_maps(path: Path) -> list[Map]:
    """The maps of a .vmod or of its buildFile, in the order in which VASSAL numbers them."""
    with located(path), reporting_os_errors():
        try:
            root = ElementTree.fromstring(archives.contents(path, ["buildFile.xml", "buildFile"], "a VASSAL module"))
        except (ParseError, DefusedXmlException, LookupError) as error:
            raise ScenarioError(f"it is neither a VASSAL module nor the buildFile of one: {error}") from None
        maps = [each for each in root.iter() if any(child.tag.endswith("BoardPicker") for child in each)]
        if not maps:
            raise ScenarioError("it has no VASSAL map")
        return [Map(each, place, path) for place, each in enumerate(maps)]
