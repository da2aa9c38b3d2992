"""A PNG: the whole scene for a small map, and a few pixels a hex for a large one."""

import io
from typing import Any

import numpy as np

from fastsupply.board.map import Hexside, Terrain
from fastsupply.errors import ScenarioError
from fastsupply.render import symbols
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


def _overview_layers(view: View) -> list[tuple[str, str, np.ndarray]]:
    """Words, colour and hexes, in order of drawing. The colours differ in lightness too."""
    hexmap, reach = view.scenario.map, list(view.layers.items())
    friendly, on_map = view.units.side == view.side, view.position >= 0

    def holding(units: np.ndarray) -> np.ndarray:
        mask = np.zeros(view.grid.shape, bool)
        mask.flat[view.position[units & on_map]] = True
        return mask

    layers = [
        (str(kind.name).lower().replace("_", " "), colour, hexmap.hexes_with(kind))
        for kind, colour in symbols.FILLS.items()
    ]
    layers.append(
        (
            "river",
            "#6aa9df",
            hexmap.sides_with(Hexside.MAJOR_RIVER | Hexside.NAVIGABLE_RIVER | Hexside.TIDAL_RIVER) & 7 != 0,
        )
    )
    layers.append(("rail or road", "#b9ab94", hexmap.sides_with(Hexside.RAIL | Hexside.MAIN_ROAD) != 0))
    layers += [("out of reach", "", ~mask & ~hexmap.hexes_with(Terrain.WATER)) for _, mask in reach[:1]]
    layers += [
        (words, colour, mask) for (words, mask), colour in zip(reach[1:], ("#4f93de", symbols.BLUE), strict=False)
    ]
    if view.values is not None:
        layers.append(
            (
                view.caption or "value",
                "#a24be0",
                (view.values != 0) & ((view.values != 1) | (view.values.dtype.kind != "f")),
            )
        )
    layers += [
        ("source", "#ffe14d", view.sources),
        ("enemy", "#40100c", holding(~friendly)),
        (view.side, PAPER, holding(friendly)),
    ]
    path = np.zeros(view.grid.shape, bool)
    path.flat[[hex for place in view.path for hex in place]] = True
    return [
        layer
        for layer in (*layers, ("cut off", "#ff7a00", holding(view.cut_off)), ("its path", "#ff2bc2", path))
        if layer[2].any()
    ]


def _overview(view: View, pillow: Any) -> Any:
    stride = -(-2 * max(view.grid.shape) // _LONGEST_SIDE)
    block = max(min(_LONGEST_SIDE // max(view.grid.shape), 8) & ~1, 2)
    layers, rgb = _overview_layers(view), pillow.ImageColor.getrgb
    pixels = np.full((*view.sources[::stride, ::stride].shape, 3), rgb(symbols.GROUND), np.uint8)
    for _, colour, mask in layers:
        where = mask[::stride, ::stride]
        pixels[where] = rgb(colour) if colour else pixels[where] * 0.62
    pixels = pixels.repeat(block, 0).repeat(block, 1)
    if stride == 1:
        lines = pixels.swapaxes(0, 1) if view.grid.flat_top else pixels
        shifted = (np.arange(len(lines)) // block + view.grid.first_line_shifted) % 2 == 1
        lines[shifted] = np.roll(lines[shifted], block // 2, axis=1)
    width = max(pixels.shape[1], 1400)
    size = width // 80
    image = pillow.Image.new("RGB", (width, pixels.shape[0] + 9 * size), PAPER)
    image.paste(pillow.Image.fromarray(pixels), (0, 3 * size))
    pen, font = pillow.ImageDraw.Draw(image), pillow.ImageFont.load_default(size)
    pen.text((size, size), printable(f"{view.title}  ({view.subtitle})"), INK, font)
    for number, (words, colour, _) in enumerate(layers):
        x, y = size * (1 + 10 * (number % 8)), pixels.shape[0] + size * (3.6 + 1.7 * (number // 8))
        pen.rectangle((x, y, x + size, y + size), colour or "#979488", INK)
        pen.text((x + 1.4 * size, y), printable(words)[:16], INK, font)
    return image


def write(view: View) -> bytes:
    try:
        import PIL.Image
        import PIL.ImageColor
        import PIL.ImageDraw
        import PIL.ImageFont
    except ImportError:
        raise ScenarioError('PNG needs Pillow; in the fastsupply folder, run: pip install ".[plot]"') from None
    detailed = view.grid.size <= MOST_DETAILED_HEXES and max(view.grid.shape) <= MOST_DETAILED_SIDE
    output = io.BytesIO()
    (_detailed(Scene(view), PIL) if detailed else _overview(view, PIL)).save(output, "PNG", compress_level=3)
    return output.getvalue()
