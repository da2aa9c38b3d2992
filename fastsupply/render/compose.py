"""From a view to its scene."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fastsupply.render import symbols
from fastsupply.render.counters import draw_units
from fastsupply.render.ground import draw_ground
from fastsupply.render.links import draw_links, draw_places
from fastsupply.render.scene import LONGEST_STEP, Labels, LegendEntry, Scene, entry
from fastsupply.render.signs import Signs
from fastsupply.render.symbols import GROUND, Mark, Symbol
from fastsupply.render.view import View

STOP_SHORT = 16  # a path ends this far from the middle of its unit's counter, clear of the name
_TAG, _TAG_ON_COUNTER = 9j, 15.5j  # a value lies below a net's mark, or below a counter's name


def compose(view: View) -> Scene:
    """All but the marks of the unit in focus, which a page lets its reader change."""
    scene = Scene(view)
    signs = Signs(scene)
    draw_ground(scene)
    draw_links(scene)
    draw_places(scene)
    _supply(scene)
    signs.draw_layers()
    draw_units(scene)
    signs.draw_signs()
    for words, hexes, are_units in view.rings:
        symbol = symbols.AFFECTED if are_units else symbols.CHOSEN
        scene.stamp("path", symbol, hexes, entry(words, symbol))
    _overlay(scene)
    return scene


def _supply(scene: Scene) -> None:
    view, outline = scene.view, symbols.hexagon(scene.flat_top)
    plain, veil = [Mark(outline, fill=GROUND)], symbols.veil(scene.flat_top)
    for words, hexes in view.shading():
        scene.stamp("supply", veil, hexes, entry(words, plain + veil))
    for words, reach in list(view.layers.items())[:1]:
        borders = [symbols.border(heading) for heading in scene.headings]
        if view.overlay is not None and view.overlay.is_chance:
            words += " as things stand"
        key = entry(words, [*plain, *(mark for border in borders for mark in border)])
        scene.legend[key] = None
        outside = scene.grid.facing(~reach & view.land)
        for side, border in enumerate(borders):
            scene.stamp("supply", border, reach & (outside >> side & 1 == 1), key)
    island = [Mark(outline, symbols.GREEN, 2.2, "#c9f2c2", 0.9)]
    scene.stamp("supply", island, view.supplied_anyway, entry("a unit here is in supply all the same", island))
    scene.stamp("zones of control", symbols.ZONE, view.zone & view.land, entry("enemy ZOC", symbols.ZONE))


def _overlay(scene: Scene) -> None:
    if (overlay := scene.view.overlay) is None:
        return
    for words, tint, band in overlay.bands():
        fill = [Mark(symbols.hexagon(scene.flat_top), fill=tint, opacity=0.65)]
        scene.stamp("overlay tint", fill, band, entry(words, fill))
    occupied, infinite = scene.view.holding(scene.view.on_map), overlay.by_hex == np.inf
    key = entry(f"{overlay.caption}: infinite", symbols.moved(symbols.INFINITY, 0, 1.7))
    for where, at in ((occupied, _TAG_ON_COUNTER), (~occupied, _TAG)):
        written = overlay.written & where & scene.view.shown
        scene.stamp("overlay", symbols.moved(symbols.INFINITY, at), written & infinite, key)
        hexes = np.flatnonzero(written & ~infinite)
        texts = [overlay.words(value) for value in overlay.by_hex.take(hexes).tolist()]
        lengths = np.array(list(map(len, texts)))
        for length in np.unique(lengths).tolist():
            scene.stamp("overlay", symbols.moved(symbols.tag(length), at), hexes[lengths == length], fine=True)
        scene.add("overlay", Labels(texts, hexes, at + 3.4j, 9.5))


def selection_key(flat_top: bool) -> dict[str, tuple[Symbol, LegendEntry]]:
    """The marks that go with one unit's explanation, and their entries in a legend."""
    named, path = symbols.named(flat_top), [replace(mark, points=(-16, 16)) for mark in symbols.STEP]
    return {
        "step": (symbols.STEP, entry("its path", path)),
        "named": (named, entry("named in its explanation", named)),
        "blocker": (symbols.BLOCKER, entry("enemy in its way", symbols.BLOCKER)),
    }


def _lines_through(scene: Scene, points: list[complex]) -> Iterator[tuple[bool, list[complex]]]:
    """Each unbroken line of steps, or of jumps. A step across the seam is drawn as far as each edge."""
    line, was_step = list[complex](), False
    for start, end in pairwise(points):
        span = scene.shortest(end - start)
        is_step = abs(span) < LONGEST_STEP
        if line and is_step != was_step:
            yield was_step, line
            line = []
        line, was_step = line or [start], is_step
        if span != end - start:
            yield is_step, [*line, start + 0.6 * span]
            line = [end - 0.6 * span]
        line.append(end)
    if line:
        yield was_step, line


def with_focus(scene: Scene) -> Scene:
    view, marks = scene.view, selection_key(scene.flat_top)
    if view.focus is None:
        return scene
    account, start = view.account(view.focus), int(view.shown.argmax())
    points = [scene.point_of(view.place(place)) - scene.point_of((start,)) for place in account.path]
    for is_step, run in _lines_through(scene, points):
        line = tuple(run)
        if line[-1] == points[-1] and (last_step := line[-1] - line[-2]):
            line = (*line[:-1], line[-1] - STOP_SHORT * last_step / abs(last_step))
        strokes = symbols.STEP if is_step else symbols.JUMP
        scene.stamp("path", [replace(mark, points=line) for mark in strokes], [start], marks["step"][1])
    for kind, hexes in (("named", list(account.named.values())), ("blocker", view.holding(account.blockers))):
        scene.stamp("path", marks[kind][0], hexes, marks[kind][1])
    key = entry(view.units.id[view.focus], symbols.SELECTED)
    scene.stamp("path", symbols.SELECTED, view.holding([view.focus]), key)
    return scene
