"""The units."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastsupply.render import symbols
from fastsupply.render.looks import ink_on, side_colours
from fastsupply.render.scene import Labels, LegendEntry, Scene, entry
from fastsupply.render.symbols import Symbol
from fastsupply.render.view import View, printable

DEEPEST = 3  # counters that a stack shows
_BURIED = 5 + 5j  # where the frame lies if the unit that is cut off is not the one on top


class Part(NamedTuple):
    """One symbol of a stack's picture, with the arguments that `Scene.stamp` needs for it."""

    group: str
    symbol: Symbol
    key: LegendEntry
    fine: bool = False
    coarse: bool = False


class Counters:
    """How a stack looks, given its units from the top down. A page asks this for each unit that may come to the top.

    `parts` holds every part that a stack can have, by name, in the order of drawing.
    """

    def __init__(self, view: View) -> None:
        self._view = view
        self._sides = view.units.side.tolist()
        self._colours = side_colours(view)
        self._keys = {}
        for side, colour in self._colours.items():
            words = view.look_of(side).label or side
            self._keys[side] = entry(words if view.side in ("", side) else f"{words} (enemy)", symbols.counter(colour))
        own = symbols.counter(self._colours.get(view.side, symbols.FRIEND))
        cut_off = entry("cut off", symbols.CUT_OFF + own + symbols.CROSS)
        self.parts = {
            "frame": Part("units", symbols.CUT_OFF, cut_off),
            "buried frame": Part("units", symbols.moved(symbols.CUT_OFF, _BURIED), cut_off),
            **{
                f"{depth} {side}": Part("units", symbols.counter(colour, depth), self._keys[side], fine=depth > 0)
                for depth in reversed(range(DEEPEST))
                for side, colour in self._colours.items()
            },
            "frame from afar": Part("units", symbols.CUT_OFF, cut_off, coarse=True),
            "cross": Part("unit names", symbols.CROSS, cut_off, fine=True),
        }

    def parts_of(self, top: Sequence[int], has_cut_off: bool) -> list[str]:
        """`top` needs to hold only the first `DEEPEST` units of the stack."""
        counters = [f"{depth} {self._sides[unit]}" for depth, unit in enumerate(top[:DEEPEST])]
        if self._view.cut_off[top[0]]:
            return [*counters, "frame", "frame from afar", "cross"]
        return [*counters, "buried frame"] if has_cut_off else counters

    def name_of(self, unit: int, beneath: int) -> Iterator[tuple[str, complex, float, str, LegendEntry]]:
        """Each line on the top counter, with its place, size, colour and entry in the legend."""
        side = self._sides[unit]
        for line, at, size in _name(self._view.units.id[unit], beneath):
            yield line, at, size, ink_on(self._colours[side]), self._keys[side]


def draw_units(scene: Scene) -> None:
    view = scene.view
    counters = Counters(view)
    hexes_with = defaultdict[str, list[int]](list)
    for hex, stack in view.stacks.items():
        for name in counters.parts_of(stack, hex in view.cut_off_hexes):
            hexes_with[name].append(hex)
    for name, part in counters.parts.items():
        scene.stamp(part.group, part.symbol, hexes_with[name], part.key, fine=part.fine, coarse=part.coarse)
    alike = defaultdict[tuple[Any, ...], dict[int, str]](dict)  # lines that differ only in their hex and their words
    for hex, stack in view.stacks.items():
        for words, *style in counters.name_of(stack[0], len(stack) - 1):
            alike[tuple(style)][hex] = words
    for shared, by_hex in alike.items():
        scene.add("unit names", Labels(list(by_hex.values()), np.array(list(by_hex)), *shared))
    for emblem in view.scenario.game.emblems(view.scenario):
        group = "markers" if emblem.over_units else "nets and sources"
        scene.stamp(group, emblem.symbol, emblem.hexes, entry(emblem.words, emblem.symbol))


def _name(name: str, beneath: int) -> Iterator[tuple[str, complex, float]]:
    """Each line on a counter, with its place and size. A long name keeps its end, which is often its number."""
    words = textwrap.wrap(printable(name).replace("-", " ").replace("_", " "), 8, break_long_words=False) or [""]
    room = 2 if beneath else 3
    lines = [line[:11] for line in (words if len(words) <= room else [*words[: room - 1], words[-1]])]
    if beneath:
        lines.append(f"+{beneath}")
    size = round(min(9, 43 / max(*map(len, lines), 1), 22 / len(lines)), 1)
    for number, line in enumerate(lines):
        yield line, 1j * (size * (number - len(lines) / 2 + 0.85) - 0.7), size
