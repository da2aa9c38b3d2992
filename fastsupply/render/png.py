"""A PNG: the whole scene for a small map, and a few pixels a hex for a large one."""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsupply.board.grid import ALL_SIDES
from fastsupply.board.map import Hexside
from fastsupply.errors import ScenarioError
from fastsupply.game.scenario import Scenario
from fastsupply.render import looks, symbols
from fastsupply.render.scene import Scene, Stamp
from fastsupply.render.symbols import INK, PAPER
from fastsupply.render.view import View, printable

MOST_DETAILED_HEXES, MOST_DETAILED_SIDE = 40_000, 400
_MOST_PIXELS = 50_000_000
_LONGEST_SIDE = 6000  # of an overview, in pixels


def _detailed(scene: Scene, pillow: Any) -> Any:
    # Pillow does not smooth edges, so draw larger and shrink.
    scale = min(3, (_MOST_PIXELS / (scene.width * scene.height)) ** 0.5)
    image = pillow.Image.new("RGB", (round(scene.width * scale), round(scene.height * scale)), PAPER)
    pen, fonts = pillow.ImageDraw.Draw(image, "RGBA"), dict[int, Any]()
    for item in (item for items in scene.groups.values() for item in items):
        if isinstance(item, Stamp):
            mark, alpha = item.mark, f"{round(255 * item.mark.opacity):02x}"
            for points in (scale * (item.places[:, None] + np.array(mark.points, complex))).view(float).tolist():
                if mark.fill:
                    pen.polygon(points, mark.fill + alpha)
                if mark.stroke:
                    pen.line(
                        points,
                        mark.stroke + alpha,
                        max(round(mark.width * scale), 1),
                        "curve" if mark.width > 3 else None,
                    )
        elif (size := round(item.size * scale)) >= 6:
            font = fonts[size] = fonts.get(size) or pillow.ImageFont.load_default(size)
            pen.text(
                (scale * item.at.real, scale * item.at.imag),
                item.words,
                item.colour,
                font,
                "ms" if item.centred else "ls",
            )
    return image.reduce(2) if scale >= 2 else image


def _overview_layers(view: View) -> Iterator[tuple[str, str, np.ndarray]]:
    """Words, colour and hexes, in order of drawing. The colours differ in lightness too."""
    hexmap, reach, own = view.scenario.map, list(view.layers.items()), list(looks.own_looks(view.scenario.map))
    friendly, on_map = view.units.side == view.side, view.position >= 0
    joined = view.grid.facing(view.present) if hexmap.has_missing else ALL_SIDES

    def holding(hexes: Any) -> np.ndarray:
        mask = np.zeros(view.grid.shape, bool)
        mask.flat[hexes] = True
        return mask

    for look in view.own_terrain(own):
        yield look.feature.name, look.pale, hexmap.hexes_named(look.feature.name)
    for kind, colour in symbols.FILLS.items():
        yield view.words_for(kind), colour, hexmap.hexes_with(kind)
    rivers = hexmap.sides_with(Hexside.MAJOR_RIVER | Hexside.NAVIGABLE_RIVER | Hexside.TIDAL_RIVER)
    yield "river", "#6aa9df", rivers & joined & 7 != 0
    yield "rail or road", "#b9ab94", hexmap.sides_with(Hexside.RAIL | Hexside.MAIN_ROAD) & joined != 0
    for look in (look for look in own if look.feature.kind != "terrain"):
        yield look.feature.name, look.dark, hexmap.steps_named(look.feature.name) & joined != 0
    for _, mask in reach[:1]:
        yield "out of reach", "", ~mask & view.land
    for number, (words, mask) in enumerate(reach[1:]):
        yield words, looks.net_colour(number), mask
    if (values := view.values) is not None:
        yield view.caption or "value", "#a24be0", (values != 0) & ((values != 1) | (values.dtype.kind != "f"))
    yield "source", "#ffe14d", view.sources
    yield "enemy", "#40100c", holding(view.position[~friendly & on_map])
    yield view.side, PAPER, holding(view.position[friendly & on_map])
    yield "cut off", "#ff7a00", holding(view.position[view.cut_off & on_map])
    yield "its path", "#ff2bc2", holding([hex for place in view.path for hex in place])


def _overview(view: View, pillow: Any) -> Any:
    stride = -(-2 * max(view.grid.shape) // _LONGEST_SIDE)
    block = max(min(_LONGEST_SIDE // max(view.grid.shape), 8) & ~1, 2)
    legend, rgb = [], pillow.ImageColor.getrgb
    pixels = np.full((*view.sources[::stride, ::stride].shape, 3), rgb(symbols.GROUND), np.uint8)
    for words, colour, mask in _overview_layers(view):
        if (mask & view.present).any():
            legend.append((words, colour))
            where = mask[::stride, ::stride]
            pixels[where] = rgb(colour) if colour else pixels[where] * 0.62
    pixels[~view.present[::stride, ::stride]] = rgb(PAPER)
    pixels = pixels.repeat(block, 0).repeat(block, 1)
    if stride == 1:
        lines = pixels.swapaxes(0, 1) if view.grid.flat_top else pixels
        shifted = (np.arange(len(lines)) // block + view.grid.first_line_shifted) % 2 == 1
        lines[shifted] = np.roll(lines[shifted], block // 2, axis=1)
    width = max(pixels.shape[1], 1400)
    size = width // 80
    image = pillow.Image.new(
        "RGB", (width, pixels.shape[0] + size * max(9, math.ceil(3.6 + 1.7 * -(-len(legend) // 8)))), PAPER
    )
    image.paste(pillow.Image.fromarray(pixels), (0, 3 * size))
    pen, font = pillow.ImageDraw.Draw(image), pillow.ImageFont.load_default(size)
    pen.text((size, size), printable(f"{view.title}  ({view.subtitle})"), INK, font)
    for number, (words, colour) in enumerate(legend):
        x, y = size * (1 + 10 * (number % 8)), pixels.shape[0] + size * (3.6 + 1.7 * (number // 8))
        pen.rectangle((x, y, x + size, y + size), colour or "#979488", INK)
        pen.text((x + 1.4 * size, y), printable(words)[:16], INK, font)
    return image


def _pillow() -> Any:
    try:
        import PIL.Image
        import PIL.ImageColor
        import PIL.ImageDraw
        import PIL.ImageFont
    except ImportError:
        raise ScenarioError('PNG needs Pillow; in the fastsupply folder, run: pip install ".[plot]"') from None
    return PIL


def check(scenario: Scenario) -> None:
    _pillow()


def write(view: View) -> bytes:
    pillow = _pillow()
    detailed = view.grid.size <= MOST_DETAILED_HEXES and max(view.grid.shape) <= MOST_DETAILED_SIDE
    output = io.BytesIO()
    (_detailed(Scene(view), pillow) if detailed else _overview(view, pillow)).save(output, "PNG", compress_level=3)
    return output.getvalue()
