"""The layers of supply, and the marks that a game puts on hexes, hexsides and units."""

import cmath
import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from fastsupply.board.grid import ALL_SIDES
from fastsupply.board.masks import Hexes, as_sides, reverse
from fastsupply.game.drawing import Sign
from fastsupply.lazy import cached
from fastsupply.render.areas import draw_area
from fastsupply.render.looks import colour_of
from fastsupply.render.scene import LegendEntry, Scene, entry
from fastsupply.render.shapes import AREA_SHAPES, SOLID_SHAPES, small_shape, strong_colour
from fastsupply.render.symbols import APART, BLUE, INK, PAPER, RADIUS, SOURCE, Mark, Symbol, box, moved, ring
from fastsupply.render.view import View

_NETS, _SOURCE_KEY = "nets and sources", entry("source", SOURCE)
# Round a counter, clear of its name, of the cross on one that is cut off, and of an overlay's value.
_UNIT_SLOTS = (-14 - 13j, 15 + 10j, -5 - 17j, 4 - 17j, -17 - 4j, 17 + 1j, -16 + 5j)
_HEX_SLOTS = (-17 - 1j, 17 - 1j, -15 + 8j, 15 + 8j, -15 - 10j, 15 - 10j)
_INWARD = 0.75  # where there is no counter to keep clear of
_WIDE = 0.2  # a set of hexes is an area, not a net, if this share of them are surrounded by others of it
_MANY = 60  # a marker with fewer hexes is never drawn as an area


def layer_colour(view: View, number: int, name: str) -> str:
    usual = strong_colour(number) if view.scenario.game.any_name or number > 1 else ("#4f93de", BLUE)[number]
    return colour_of(view.look_of(name), usual)


def coloured_signs(view: View) -> Iterator[tuple[int, Sign, str]]:
    """Each sign that marks anything, with a number that no other sign or layer has, and its colour."""
    for number, sign in enumerate(view.signs, max(len(view.layers) - 1, 0)):
        if sign.where.any() and sign.look.shape != "none":
            yield number, sign, colour_of(sign.look, strong_colour(number))


def _badge(shape: str, colour: str, *, on_hexside: bool = False) -> Symbol:
    return [Mark(box(5.6) if on_hexside else ring(5.6, 12), INK, 0.7, PAPER), small_shape(shape, colour)]


class Signs:
    """Draws layers and signs so that those in one hex do not hide each other."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._view = scene, scene.view
        self._drawn, self._taken = Counter[str](), dict[complex, Hexes]()
        self._occupied = scene.view.holding(scene.view.on_map)

    def _is_wide(self, hexes: Hexes) -> bool:
        inner = hexes & (self._view.grid.facing(hexes) == ALL_SIDES)
        return bool(np.count_nonzero(inner) > _WIDE * np.count_nonzero(hexes))

    def _area(self, words: str, hexes: Hexes, shape: str, colour: str) -> LegendEntry:
        group = {"hatch": "zones of control", "ring": "markers"}.get(shape, _NETS)
        self._drawn[shape] += 1
        return draw_area(self._scene, group, words, hexes, shape, colour, self._drawn[shape] - 1)

    def draw_layers(self) -> None:
        scene, view = self._scene, self._view
        layers = list(view.layers.items())[1:]
        if view.scenario.game.any_name:
            self._legs(layers)
        else:
            self._nested_nets(layers)
        scene.stamp(_NETS, SOURCE, view.sources, _SOURCE_KEY)

    def _nested_nets(self, layers: list[tuple[str, Hexes]]) -> None:
        """Each net lies within the one before, so a hex shows only the last net that it is in."""
        usual = [[Mark(ring(5.5, 12), BLUE, 2.2)], [Mark(ring(7.5, 4), PAPER, 1, BLUE)]]
        for number, (words, layer) in enumerate(layers):
            inner = layers[number + 1][1] if number + 1 < len(layers) else False
            symbol = usual[number] if number < len(usual) else self._net(number, None, strong_colour(number))
            self._scene.stamp(_NETS, symbol, layer & ~(self._view.sources | inner), entry(words, symbol))

    def _legs(self, layers: list[tuple[str, Hexes]]) -> None:
        nets = 0
        for number, (name, layer) in enumerate(layers):
            look, colour = self._view.look_of(name), layer_colour(self._view, number, name)
            shape = look.shape or ("outline" if self._is_wide(layer) else None)
            if shape == "none":
                continue
            if shape in AREA_SHAPES:
                key = self._area(look.label or name, layer, str(shape), colour)
            else:
                symbol, nets = self._net(nets, shape, colour), nets + 1
                key = entry(look.label or name, moved(symbol, -self._net_place(nets - 1), 1.4))
                self._scene.stamp(_NETS, symbol, layer, key)
            self._scene.legend[key] = None  # even if it reaches nothing

    @staticmethod
    def _net_place(number: int) -> complex:
        """The first net's mark lies in the middle of a hex and the others' round it, since nets may overlap."""
        return cmath.rect(10.5, math.radians(30 + 60 * number)) if number else 0

    def _net(self, number: int, shape: str | None, colour: str) -> Symbol:
        mark = small_shape(shape or SOLID_SHAPES[(number - 2) % len(SOLID_SHAPES)], colour)
        return moved([Mark(ring(5, 12), fill=PAPER, opacity=0.8), mark], self._net_place(number), 1 if number else 1.2)

    def draw_signs(self) -> None:
        rings_first = sorted(coloured_signs(self._view), key=lambda each: each[1].look.shape != "ring")
        for number, sign, colour in rings_first:
            shape = sign.look.shape or SOLID_SHAPES[number % len(SOLID_SHAPES)]
            if sign.where.ndim == 1:
                self._badges(sign.words, self._view.holding(sign.where), shape, colour, _UNIT_SLOTS)
            elif sign.where.ndim == 3:
                self._on_hexsides(sign, shape, colour)
            elif shape in AREA_SHAPES:
                self._area(sign.words, sign.where, shape, colour)
            elif not sign.look.shape and np.count_nonzero(sign.where) >= _MANY and self._is_wide(sign.where):
                self._area(sign.words, sign.where, "outline", colour)
            else:
                self._badges(sign.words, sign.where, shape, colour, _HEX_SLOTS)
        self._in_slots(moved(SOURCE, 0, 0.65), _SOURCE_KEY, self._view.sources & self._occupied, _HEX_SLOTS)

    def _badges(self, words: str, hexes: Hexes, shape: str, colour: str, slots: Sequence[complex]) -> None:
        badge = _badge(shape, colour)
        self._in_slots(badge, entry(words, moved(badge, 0, 1.9)), hexes, slots)

    def _in_slots(self, symbol: Symbol, key: LegendEntry, hexes: Hexes, slots: Sequence[complex]) -> None:
        """In each hex, the symbol takes the first slot that is free, or else the last slot."""
        for slot in slots:
            crowded = np.any([hexes & False, *(it for at, it in self._taken.items() if abs(at - slot) < 8)], axis=0)
            placed = hexes if slot == slots[-1] else hexes & ~crowded
            self._scene.stamp("markers", moved(symbol, slot), placed & self._occupied, key)
            self._scene.stamp("markers", moved(symbol, _INWARD * slot), placed & ~self._occupied, key)
            self._taken[slot], hexes = self._taken.get(slot, False) | placed, hexes & ~placed
            if not hexes.any():
                return

    @cached
    def _has_arrows(self) -> bool:
        hexmap = self._view.scenario.map
        lines = (hexmap.steps_named(each.name) for each in hexmap.features if each.kind != "terrain")
        return any((steps != reverse(hexmap.grid, steps)).any() for steps in lines)

    def _on_hexsides(self, sign: Sign, shape: str, colour: str) -> None:
        lanes = (0.45, -0.45, 0) if self._has_arrows else (0, 0.36, -0.36)  # an arrow lies in the middle
        aside = RADIUS * lanes[self._drawn["hexside"] % 3]
        self._drawn["hexside"] += 1

        def both_ways(heading: complex) -> Symbol:
            return moved(_badge(shape, colour, on_hexside=True), heading * complex(APART / 2, aside))

        def one_way(heading: complex) -> Symbol:
            head = tuple(heading * (complex(APART / 2, aside) + corner) for corner in (-12, -4 + 4j, -4 - 4j, -12))
            return [Mark(head, PAPER, 0.6, colour), *both_ways(heading)]

        entering = as_sides(sign.where)
        leaving = reverse(self._view.grid, entering)
        kinds = {
            sign.words: (both_ways, entering & leaving & 7),
            f"{sign.words}, one way": (one_way, entering & ~leaving),
        }
        for words, (along, sides) in kinds.items():
            sample = moved(along(1), -1.7 * complex(APART / 2, aside), 1.7)
            self._scene.stamp_sides("markers", along, sides, entry(words, sample))
