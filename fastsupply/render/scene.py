"""A picture as stamps and text, for SVG and PNG to draw alike."""

import cmath
import math
import textwrap
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.map import ROUTES, Hexside
from fastsupply.render import looks, symbols
from fastsupply.render.symbols import APART, GROUND, INK, PAPER, RADIUS, Mark, Symbol
from fastsupply.render.view import View, printable

_MARGIN, _HEAD, _LEGEND_CELL, _LEGEND_ROW, _LEAST_WIDTH = 14, 58, 165, 52, 700
_LEGEND_INDENT, _LEGEND_LETTER = 2 * RADIUS + 6, 6
_HEAT_STEPS = 6
Sides = NDArray[np.uint8]


@dataclass(frozen=True)
class Stamp:
    mark: Mark
    places: np.ndarray  # complex


@dataclass(frozen=True)
class Text:
    words: str
    at: complex  # the middle of its baseline, or the start if it is not `centred`
    size: float
    colour: str = INK
    centred: bool = True


def _shortened(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 3] + "..."


class Scene:
    """`groups` are drawn in order. The HTML page can switch each one off."""

    def __init__(self, view: View) -> None:
        self.view, self.grid, self.flat_top = view, view.grid, view.grid.flat_top
        self.groups: dict[str, list[Stamp | Text]] = defaultdict(list)
        self._key: dict[tuple[str, tuple[Mark, ...]], None] = {}  # a user's name may be one of our words too
        self._looks = list(looks.own_looks(view.scenario.map))
        rows, columns = np.divmod(np.arange(self.grid.size), self.grid.columns)
        line, along = (columns, rows) if self.flat_top else (rows, columns)
        across, down = 1.5 * RADIUS * line, APART * (along + 0.5 * ((line + self.grid.first_line_shifted) & 1))
        self.centres = (across + 1j * down if self.flat_top else down + 1j * across) + complex(
            _MARGIN + RADIUS, _HEAD + RADIUS
        )
        self.headings = [cmath.rect(1, math.radians(60 * side - (90 if self.flat_top else 60))) for side in range(6)]
        self.width = math.ceil(max(self.centres.real.max() + RADIUS + _MARGIN, _LEAST_WIDTH))
        self.stacks: dict[int, list[int]] = defaultdict(list)
        self._ground()
        self._supply()
        self._lines()
        self._nets()
        self._overlays()
        self._units()
        self.height = self._frame(self.centres.imag.max() + RADIUS + _MARGIN)

    def _stamp(self, group: str, symbol: Symbol, hexes: Any, key: str = "", shown_as: Symbol | None = None) -> None:
        """`hexes` is a mask or flat indices. The legend lists only what is on the map."""
        hexes = np.asarray(hexes)
        hexes = np.flatnonzero(hexes) if hexes.dtype == bool else hexes.astype(np.int64)
        places = self.centres[hexes[self.view.present.take(hexes)]]
        if len(places):
            self.groups[group] += [Stamp(mark, places) for mark in symbol]
            if key:
                self._key[key, tuple(shown_as or symbol)] = None

    def _ground(self) -> None:
        hexmap, outline = self.view.scenario.map, symbols.hexagon(self.flat_top)
        everywhere = np.ones(self.grid.size, bool)
        self._stamp("terrain", [Mark(outline, fill=GROUND)], everywhere)
        own = self.view.own_terrain(self._looks)
        for look in own:
            fill = [Mark(outline, fill=look.pale)]
            self._stamp("terrain", fill, hexmap.hexes_named(name := look.feature.name), name, fill + look.badges())
        for kind, colour in symbols.FILLS.items():
            self._stamp(
                "terrain",
                [Mark(outline, fill=colour), *symbols.TERRAIN[kind]],
                hexmap.hexes_with(kind),
                self.view.words_for(kind),
            )
        for look in own:
            self._stamp("terrain", look.badges(), hexmap.hexes_named(look.feature.name))
        self._stamp("terrain", [Mark(outline, "#a9a590", 0.6)], everywhere)
        lift = -13.5j if self.flat_top else -11j
        self.groups["hex numbers"] += [
            Text(self.grid.label(hex), complex(self.centres[hex]) + lift, 7, "#55554d")
            for hex in np.flatnonzero(self.view.present).tolist()
        ]

    def _supply(self) -> None:
        view, land = self.view, self.view.land
        for words, reach in list(view.layers.items())[:1]:
            plain = [Mark(symbols.hexagon(self.flat_top), fill=GROUND)]
            self._key[words, (*plain, *(mark for heading in self.headings for mark in symbols.border(heading)))] = None
            self._stamp(
                "supply",
                symbols.veil(self.flat_top),
                ~reach & land,
                "out of reach",
                plain + symbols.veil(self.flat_top),
            )
            outside = self.grid.facing(~reach & land)
            for side, heading in enumerate(self.headings):
                self._stamp("supply", symbols.border(heading), reach & (outside >> side & 1 == 1))
        self._stamp("zones of control", symbols.ZONE, view.zone & land, "enemy ZOC")

    def _line(self, symbol_along: Callable[[complex], Symbol], is_route: bool, sides: Sides, words: str) -> None:
        """`sides` marks each hexside from just one of its hexes."""
        heading = 1 if is_route else 1j
        sample = looks.moved(symbol_along(heading), -heading * APART / 2)
        for side in range(6):
            self._stamp("routes and rivers", symbol_along(self.headings[side]), sides >> side & 1 == 1, words, sample)

    def _own_line(self, look: looks.Look, joined: Sides) -> None:
        name, is_route = look.feature.name, look.feature.kind == "routes"
        entering = self.view.scenario.map.steps_named(name) & joined
        leaving = np.zeros_like(entering)
        for side, here, there in self.grid.adjacent_slices():
            leaving[here] |= (entering[there] >> (side + 3) % 6 & 1) << side
        self._line(look.line, is_route, entering & leaving & 7, name)
        one_way = entering & ~leaving
        self._line(lambda heading: look.line(heading) + look.arrow(heading), is_route, one_way, f"{name}, one way")

    def _lines(self) -> None:
        hexmap, joined = self.view.scenario.map, self.grid.facing(self.view.present)
        for look in (look for look in self._looks if look.feature.kind == "hexsides"):
            self._own_line(look, joined)
        for kind in reversed(Hexside):
            sides = hexmap.sides_with(kind) & joined & 7
            self._line(partial(symbols.hexside, kind), bool(kind & ROUTES), sides, self.view.words_for(kind))
        for look in (look for look in self._looks if look.feature.kind == "routes"):
            self._own_line(look, joined)
        for terrain, symbol in symbols.TOWNS.items():
            self._stamp("routes and rivers", symbol, hexmap.hexes_with(terrain), self.view.words_for(terrain))

    def _nets(self) -> None:
        view, nets = self.view, list(self.view.layers.items())[1:]
        for number, (words, layer) in enumerate(nets):
            hidden = view.sources
            if number + 1 < len(nets) and not ((inner := nets[number + 1][1]) & ~layer).any():
                hidden = hidden | inner
            self._stamp("nets and sources", looks.net(number), layer & ~hidden, words)
        self._stamp("nets and sources", symbols.SOURCE, view.sources, "source")

    def path_points(self, path: list[list[int]]) -> list[complex]:
        return [complex(self.centres[place].mean()) for place in path]

    def _overlays(self) -> None:
        view = self.view
        if view.values is not None:
            values, is_chance = (
                np.nan_to_num(view.values.ravel()),
                view.values.dtype.kind == "f" and 0 <= view.values.min() <= view.values.max() <= 1,
            )
            # A chance is worth showing only where it is in doubt.
            marked = (values >= 0.005) & (values < 0.995) if is_chance else values != 0
            marked = ~np.isnan(view.values.ravel()) if view.values_by_unit else marked
            steps = np.rint(abs(values) / (1 if is_chance else abs(values).max() or 1) * _HEAT_STEPS)
            for step in range(_HEAT_STEPS + 1):
                self._stamp(
                    "overlay",
                    symbols.heat(step / _HEAT_STEPS),
                    marked & (steps == step),
                    view.caption or "value",
                    symbols.heat(0.5),
                )
            for hex in np.flatnonzero(marked):
                words = f"{values[hex]:.0%}" if is_chance else f"{values[hex]:.3g}"
                lower = 21j if view.values_by_unit else 3.5j  # so as to clear the counter
                self.groups["overlay"].append(Text(words, self.centres[hex] + lower, 10))
        if points := self.path_points(view.path):
            start = int(view.present.argmax())
            line = tuple(point - self.centres[start] for point in points)
            marks = [Mark(line, INK, 8), Mark(line, "#ff5ad1", 4.5)]
            self._stamp(
                "overlay", marks, [start], "its path", [Mark((-16, 16), mark.stroke, mark.width) for mark in marks]
            )
        for (words, hexes), symbol in zip(view.rings.items(), (symbols.CHOSEN, symbols.AFFECTED), strict=False):
            self._stamp("overlay", symbol, hexes, words)
        if view.focus is not None and view.position[view.focus] >= 0:
            self._stamp(
                "overlay",
                [Mark(symbols.ring(25, 24), "#c4008f", 4)],
                [view.position[view.focus]],
                view.units.id[view.focus][:18],
            )

    def _units(self) -> None:
        view = self.view
        for unit in np.flatnonzero(view.position >= 0).tolist():
            self.stacks[int(view.position[unit])].append(unit)
        self._emblems(over_units=False)
        self._stamp(
            "units",
            symbols.CUT_OFF,
            cut := np.unique(view.position[view.cut_off]),
            "cut off",
            symbols.CUT_OFF + symbols.counter(True) + symbols.CROSS,
        )
        friendly = view.units.side == view.side
        for stack in self.stacks.values():
            stack.sort(key=lambda unit: (not view.cut_off[unit], unit != view.focus, not friendly[unit]))
        for depth in (2, 1, 0):
            for own in (True, False):
                hexes = [
                    hex for hex, stack in self.stacks.items() if len(stack) > depth and friendly[stack[depth]] == own
                ]
                self._stamp(
                    "units",
                    symbols.counter(own, depth),
                    hexes,
                    view.side[:18] if own else "enemy",
                    symbols.counter(own),
                )
        for hex, stack in self.stacks.items():
            lines = [
                line[:11]
                for line in textwrap.wrap(
                    printable(view.units.id[stack[0]]).replace("-", " "), 8, break_long_words=False
                )
            ]
            lines = lines[:3] or [""]
            lines = [*lines[:2], f"+{len(stack) - 1}"] if len(stack) > 1 else lines
            size = min(9, 43 / max(*map(len, lines), 1), 24 / len(lines))
            for number, line in enumerate(lines):
                at = self.centres[hex] + 1j * size * (number - len(lines) / 2 + 0.85)
                self.groups["units"].append(Text(line, at, size, INK if friendly[stack[0]] else PAPER))
        self._stamp("units", symbols.CROSS, cut)
        self._emblems(over_units=True)

    def _emblems(self, over_units: bool) -> None:
        scenario = self.view.scenario
        for emblem in scenario.game.emblems(scenario):
            if emblem.over_units == over_units:
                self._stamp("units", emblem.symbol, emblem.hexes, emblem.words)

    def _frame(self, top: float) -> int:
        """Add the title and the legend, and return the picture's height."""
        title = _shortened(self.view.title, int((self.width - 2 * _MARGIN) / 8.4))
        frame = self.groups["legend"]
        frame += [
            Text(title, complex(_MARGIN, 25), 16, centred=False),
            Text(printable(self.view.subtitle), complex(_MARGIN, 45), 13, centred=False),
        ]
        per_row, row, column = (self.width - _MARGIN) // _LEGEND_CELL, 0, 0
        for words, symbol in self._key:
            words = _shortened(printable(words), int((per_row * _LEGEND_CELL - _LEGEND_INDENT) / _LEGEND_LETTER))
            cells = math.ceil((_LEGEND_INDENT + _LEGEND_LETTER * len(words)) / _LEGEND_CELL)
            row, column = (row + 1, 0) if column + cells > per_row else (row, column)
            at = complex(_MARGIN + RADIUS + column * _LEGEND_CELL, top + RADIUS + row * _LEGEND_ROW)
            frame += [
                *(Stamp(mark, np.array([at])) for mark in symbol),
                Text(words, at + complex(RADIUS + 6, 4), 12, centred=False),
            ]
            column += cells
        return math.ceil(top + (row + bool(self._key)) * _LEGEND_ROW + _MARGIN)
