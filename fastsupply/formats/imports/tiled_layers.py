"""A Tiled map's layers, and where its pixels lie among the hexes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.imports.summary import Notes
from fastsupply.formats.imports.tiled_file import Node, is_on, point_of

MAX_GROUP_DEPTH = 50


def _names_of(node: Node) -> tuple[str, ...]:
    return tuple(str(node[key]) for key in ("class", "name") if node.get(key))


@dataclass(frozen=True)
class Layer:
    node: Node
    offset: complex  # in pixels, with that of its groups
    names: tuple[str, ...]  # its class and name, then its groups'

    @property
    def group_names(self) -> tuple[str, ...]:
        return self.names[len(_names_of(self.node)) :]

    def __str__(self) -> str:
        return f"layer {shown(self.node.get('name', ''))}"


def shown_layers(parent: Layer, notes: Notes, depth: int = 0) -> Iterator[Layer]:
    """The layers of tiles and of objects."""
    if depth > MAX_GROUP_DEPTH:
        raise ScenarioError(f"its groups are nested past the limit of {MAX_GROUP_DEPTH}")
    for node in parent.node.get("layers", []):
        layer = Layer(node, parent.offset + point_of(node, "offsetx", "offsety"), _names_of(node) + parent.names)
        if node["type"] not in ("tilelayer", "objectgroup", "imagelayer", "group"):
            raise ScenarioError(f"{layer} has the unknown type {shown(node['type'])}")
        if node["type"] == "imagelayer":
            notes.dropped("image layers", shown(node.get("name", "")))
        elif not is_on(node, "visible", True):
            notes.lost("hidden layers", shown(node.get("name", "")))
        else:
            yield from shown_layers(layer, notes, depth + 1) if node["type"] == "group" else [layer]


def _rounds_sizes_down(document: Node) -> bool:
    """Tiled did so before 1.10.1. A snapshot gives its date as its version, and other programs give only the format's."""
    version = tuple(map(int, re.findall(r"[0-9]{1,9}", str(document.get("tiledversion", "")))))
    if not version:
        return tuple(map(int, re.findall(r"[0-9]{1,9}", str(document.get("version", ""))))) < (1, 10)
    return version < ((2023, 3, 21) if version[0] > 2000 else (1, 10, 1))


class Pixels:
    """The hexes as Tiled draws them. Like Tiled, it takes a map that does not say to have its odd rows shifted."""

    def __init__(self, document: Node) -> None:
        axis, index = document.get("staggeraxis") or "y", document.get("staggerindex") or "odd"
        if axis not in ("x", "y") or index not in ("odd", "even"):
            raise ScenarioError(f"its stagger axis and index, {shown(axis)} and {shown(index)}, are not understood")
        self.flat_top, self.shifted_parity = axis == "x", int(index == "odd")
        width, height = int(document["tilewidth"]), int(document["tileheight"])
        across, along = (width, height) if self.flat_top else (height, width)
        side = int(document.get("hexsidelength", 0))
        across = across & ~1 if _rounds_sizes_down(document) else across
        slope = int((across - side) / 2)
        self._pitch = slope + side, along & ~1
        if min(self._pitch) < 1:
            raise ScenarioError(f"its tiles, of {width} x {height} pixels with sides of {side}, have no area")
        self._first_centre = complex((slope + side / 2) / self._pitch[0], 0.5)  # in hexes
        self.flat = side / self._pitch[0]

    def in_hexes(self, pixels: complex) -> complex:
        """A distance, in lines and in hexes along them."""
        across, along = (pixels.real, pixels.imag) if self.flat_top else (pixels.imag, pixels.real)
        return complex(across / self._pitch[0], along / self._pitch[1])

    def point(self, pixel: complex) -> complex:
        """As outlines.py has them, if the map starts at Tiled's own hex 0, 0."""
        return self.in_hexes(pixel) - self._first_centre
