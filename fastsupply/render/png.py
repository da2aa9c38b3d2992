"""A picture as PNG: the whole scene for a small map, and an overview of a large one."""

import io
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from fastsupply.errors import ScenarioError
from fastsupply.game.scenario import Scenario
from fastsupply.render.bounds import Region, Size
from fastsupply.render.compose import compose, with_focus
from fastsupply.render.figure import Copies, Figure, ItemGroup
from fastsupply.render.overview import overview
from fastsupply.render.scene import FINEST_SCALE
from fastsupply.render.symbols import PAPER
from fastsupply.render.view import View

MOST_DETAILED_HEXES, MOST_DETAILED_SIDE = 40_000, 400
_OVERVIEW_SIDE, _BRIEF_SIDE = 6000, 2000  # in pixels, before it is scaled to its size
_MOST_PIXELS = 50_000_000
_SMALLEST_TEXT = 3.5  # pixels
_SYSTEM_FONTS = ("arial.ttf", "Arial.ttf", "LiberationSans-Regular.ttf", "DejaVuSans.ttf")  # Windows, macOS, Linux


def _pillow() -> Any:
    try:
        import PIL.Image
        import PIL.ImageDraw
        import PIL.ImageFont
    except ImportError:
        raise ScenarioError('PNG needs Pillow; in the fastsupply folder, run: pip install ".[plot]"') from None
    return PIL


def _font(size: float, is_ascii: bool) -> Any:
    """Pillow's own font looks the same on every machine, but has no accented letters, Greek or Cyrillic."""
    fonts = _pillow().ImageFont
    for name in () if is_ascii else _SYSTEM_FONTS:
        with suppress(OSError):
            return fonts.truetype(name, size)
    return fonts.load_default(size)


def _paint(image: Any, layers: Iterable[ItemGroup], zoom: float) -> None:
    pen, font_of = _pillow().ImageDraw.Draw(image, "RGBA"), cache(_font)
    for layer in layers:
        corner, scale = zoom * layer.corner, zoom * layer.scale
        for item in layer.items:
            if not isinstance(item, Copies):
                if item.size * layer.scale >= _SMALLEST_TEXT or not item.centred:
                    at, anchor = corner + scale * item.at, "ms" if item.centred else "ls"
                    font = font_of(max(item.size * scale, 2), item.words.isascii())
                    pen.text((at.real, at.imag), item.words, item.colour, font, anchor)
            else:
                mark, alpha = item.mark, f"{round(255 * item.mark.opacity):02x}"
                width, joint = max(round(mark.width * scale), 1), "curve" if mark.width > 3 else None
                copies = corner + scale * (item.places[:, None] + np.array(mark.points, complex))
                for points in copies.view(float).tolist():
                    if mark.fill:
                        pen.polygon(points, mark.fill + alpha)
                    if mark.stroke:
                        pen.line(points, mark.stroke + alpha, width, joint)


def _detailed(view: View, size: Size) -> Any:
    scene = with_focus(compose(view))
    figure = Figure(view, scene.legend, scene.extent, size)
    if size is None and (excess := figure.width * figure.height / _MOST_PIXELS) > 1:
        shrunk = (int(figure.width / excess**0.5), int(figure.height / excess**0.5))
        figure = Figure(view, scene.legend, scene.extent, shrunk)
    # Pillow does not smooth edges, so draw larger and shrink.
    zoom = max(min(int((_MOST_PIXELS / (figure.width * figure.height)) ** 0.5), 3), 1)
    image = _pillow().Image.new("RGB", (zoom * figure.width, zoom * figure.height), PAPER)
    _paint(image, [*figure.map_layers(scene, is_near=figure.scale >= FINEST_SCALE), *figure.frame_layers()], zoom)
    return image.reduce(zoom)


def _overview(view: View, size: Size, most_pixels: int) -> Any:
    pillow, (pixels, legend) = _pillow(), overview(view, most_pixels)
    figure = Figure(view, legend, complex(pixels.shape[1], pixels.shape[0]), size)
    image, span = pillow.Image.new("RGB", (figure.width, figure.height), PAPER), figure.span
    fitted = pillow.Image.fromarray(pixels).resize(
        (max(round(span.real), 1), max(round(span.imag), 1)), pillow.Image.Resampling.BOX
    )
    image.paste(fitted, (int(figure.corner.real), int(figure.corner.imag)))
    _paint(image, figure.frame_layers(), 1)
    return image


def check(scenario: Scenario, region: Region, size: Size) -> None:
    _pillow()


def write(view: View, size: Size = None, *, is_brief: bool = False) -> bytes:
    _pillow()
    detailed = view.region.size <= MOST_DETAILED_HEXES and max(view.region.shape) <= MOST_DETAILED_SIDE
    output = io.BytesIO()
    image = (
        _detailed(view, size)
        if detailed and not is_brief
        else _overview(view, size, _BRIEF_SIDE if is_brief else _OVERVIEW_SIDE)
    )
    image.save(output, "PNG", compress_level=3)
    return output.getvalue()
