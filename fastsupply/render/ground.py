"""The map itself: terrain, hex numbers, routes and hexsides."""

from collections.abc import Callable
from functools import partial
from itertools import compress

import numpy as np

from fastsupply.board.map import ROUTES, Hexside
from fastsupply.board.masks import Hexes, reverse
from fastsupply.render import symbols
from fastsupply.render.areas import draw_area
from fastsupply.render.looks import FeatureLook, feature_looks, fixed_features, ink_on, key_of, widest_first
from fastsupply.render.scene import Labels, Scene, entry
from fastsupply.render.shapes import AREA_SHAPES
from fastsupply.render.symbols import APART, GROUND, PAPER, Mark, Symbol, moved

_LINES = "routes and rivers"


def draw_ground(scene: Scene) -> None:
    looks, fixed = list(feature_looks(scene.view)), fixed_features(scene.view)
    dark = _terrain(scene, looks, fixed)
    _lines(scene, looks, fixed)
    hexes = np.flatnonzero(scene.view.shown)
    labels, lift = scene.grid.label(hexes).tolist(), -14j if scene.flat_top else -10j
    size = min(round(38 / max(map(len, labels), default=1), 1), 7)
    for colour, chosen in (("#55554d", ~dark.take(hexes)), (PAPER, dark.take(hexes))):
        scene.add("hex numbers", Labels(list(compress(labels, chosen)), hexes[chosen], lift, size, colour))


def _terrain(scene: Scene, looks: list[FeatureLook], fixed: dict[tuple[bool, int], str]) -> Hexes:
    """Every fill comes before any mark, so that each terrain of a hex shows. Returns the hexes that end up dark."""
    hexmap, outline, marks = scene.view.scenario.map, symbols.hexagon(scene.flat_top), []
    scene.stamp("terrain", [Mark(outline, fill=GROUND)], scene.view.shown)
    fills = [
        (look.words, look.pale, look.badges(), hexmap.hexes_named(look.feature.name))
        for look in looks
        if look.feature.kind == "terrain" and look.shape not in AREA_SHAPES
    ]
    fills += [
        (fixed[key_of(kind)], colour, symbols.TERRAIN[kind], hexmap.hexes_with(kind))
        for kind, colour in symbols.FILLS.items()
        if key_of(kind) in fixed
    ]
    if scene.view.scenario.game.any_name:  # the rarest gives the colour; other games' fills are in order of effect
        fills.sort(key=lambda fill: -int(np.count_nonzero(fill[-1])))
    dark = np.zeros(scene.grid.shape, bool)
    for words, colour, symbol, hexes in fills:
        dark[hexes] = ink_on(colour) == PAPER
        key = entry(words, [Mark(outline, "#a9a590", 0.6, colour), *symbol])
        scene.stamp("terrain", [Mark(outline, fill=colour)], hexes, key)
        marks.append((symbol, np.flatnonzero(hexes), key))
    for symbol, indices, key in marks:
        scene.stamp("terrain", symbol, indices, key, fine=True)
    scene.stamp("terrain", [Mark(outline, "#a9a590", 0.6)], scene.view.shown, fine=True)
    for look in (look for look in widest_first(scene.view, looks) if look.shape in AREA_SHAPES):
        hexes = hexmap.hexes_named(look.feature.name)
        draw_area(scene, "terrain", look.words, hexes, look.shape, look.pale, look.number)
    return dark


def _lines(scene: Scene, looks: list[FeatureLook], fixed: dict[tuple[bool, int], str]) -> None:
    hexmap = scene.view.scenario.map

    def line(along: Callable[[complex], Symbol], is_route: bool, sides: np.ndarray, words: str, fine: bool) -> None:
        heading = 1 if is_route else 1j
        scene.stamp_sides(_LINES, along, sides, entry(words, moved(along(heading), -heading * APART / 2)), fine=fine)

    def own_line(look: FeatureLook) -> None:
        entering, is_route = hexmap.steps_named(look.feature.name), look.feature.kind == "routes"
        leaving, words = reverse(scene.grid, entering), f"{look.words}, one way"
        line(look.line, is_route, entering & leaving & 7, look.words, look.faint)
        line(lambda heading: look.line(heading) + look.arrow(heading), is_route, entering & ~leaving, words, look.faint)

    for look in (look for look in looks if look.feature.kind == "hexsides"):
        own_line(look)
    for kind in (kind for kind in reversed(Hexside) if key_of(kind) in fixed):
        along, is_route = partial(symbols.hexside, kind), bool(kind & ROUTES)
        line(along, is_route, hexmap.sides_with(kind) & 7, fixed[key_of(kind)], False)
    for look in (look for look in looks if look.feature.kind == "routes"):
        own_line(look)
    for terrain, symbol in symbols.TOWNS.items():
        if key_of(terrain) in fixed:
            scene.stamp(_LINES, symbol, hexmap.hexes_with(terrain), entry(fixed[key_of(terrain)], symbol))
