"""The units."""

import textwrap
from collections.abc import Iterator

import numpy as np

from fastsupply.render import symbols
from fastsupply.render.looks import ink_on, side_colours
from fastsupply.render.scene import Scene, entry
from fastsupply.render.view import printable

_DEEPEST = 3  # counters that a stack shows


def draw_units(scene: Scene) -> None:
    view, colours, sides = scene.view, side_colours(scene.view), scene.view.units.side.tolist()
    keys = {}
    for side, colour in colours.items():
        words = (view.look_of(side).label or side) + " (enemy)" * (view.side not in ("", side))
        keys[side] = entry(words, symbols.counter(colour))
    cut_off = entry(
        "cut off", symbols.CUT_OFF + symbols.counter(colours.get(view.side, symbols.FRIEND)) + symbols.CROSS
    )
    _emblems(scene, over_units=False)
    scene.stamp("units", symbols.CUT_OFF, view.position[view.cut_off], cut_off)
    for depth in reversed(range(_DEEPEST)):
        hexes = np.array([hex for hex, stack in view.stacks.items() if len(stack) > depth], np.int64)
        owners = np.array([sides[view.stacks[hex][depth]] for hex in hexes.tolist()], object)
        for side, colour in colours.items():
            scene.stamp("units", symbols.counter(colour, depth), hexes[owners == side], keys[side], fine=depth > 0)
    scene.write(
        "units",
        (
            (hex, line, at, size, ink_on(colours[sides[stack[0]]]), keys[sides[stack[0]]])
            for hex, stack in view.stacks.items()
            for line, at, size in _name(view.units.id[stack[0]], len(stack) - 1)
        ),
    )
    scene.stamp("units", symbols.CROSS, view.position[view.cut_off], cut_off, fine=True)
    scene.stamp("units", symbols.CUT_OFF, view.position[view.cut_off], cut_off, coarse=True)
    _emblems(scene, over_units=True)


def _name(name: str, beneath: int) -> Iterator[tuple[str, complex, float]]:
    """Each line on a counter, with its place and size. A long name keeps its end, which is often its number."""
    words = textwrap.wrap(printable(name).replace("-", " ").replace("_", " "), 8, break_long_words=False) or [""]
    room = 2 if beneath else 3
    lines = [line[:11] for line in (words if len(words) <= room else [*words[: room - 1], words[-1]])]
    lines += [f"+{beneath}"] * bool(beneath)
    size = round(min(9, 43 / max(*map(len, lines), 1), 22 / len(lines)), 1)
    for number, line in enumerate(lines):
        yield line, 1j * (size * (number - len(lines) / 2 + 0.85) - 0.7), size


def _emblems(scene: Scene, over_units: bool) -> None:
    scenario = scene.view.scenario
    for emblem in scenario.game.emblems(scenario):
        if emblem.over_units == over_units:
            scene.stamp("units", emblem.symbol, emblem.hexes, entry(emblem.words, emblem.symbol))
