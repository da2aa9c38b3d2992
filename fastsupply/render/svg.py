"""A picture as SVG."""

from html import escape

import numpy as np

from fastsupply.errors import ScenarioError
from fastsupply.game.scenario import Scenario
from fastsupply.render.bounds import Region, Size
from fastsupply.render.compose import compose, with_focus
from fastsupply.render.figure import Copies, Figure, Lettering
from fastsupply.render.symbols import PAPER
from fastsupply.render.view import View

MAX_HEXES = 250_000


def _point(at: complex) -> str:
    return f"{round(at.real, 1):.9g} {round(at.imag, 1):.9g}"


def _copies(copies: Copies) -> str:
    """One path for them all: each is a move, then the same relative steps."""
    mark = copies.mark
    steps = "l" + " ".join(map(_point, np.diff(np.round(mark.points, 1)).tolist())) + ("z" if mark.fill else "")
    path = "".join(f"M{_point(at)}{steps}" for at in (copies.places + mark.points[0]).tolist())
    stroke = f' stroke="{mark.stroke}" stroke-width="{mark.width:.3g}"' if mark.stroke else ""
    opacity = f' opacity="{mark.opacity}"' if mark.opacity < 1 else ""
    return f'<path fill="{mark.fill or "none"}"{stroke}{opacity} d="{path}"/>'


def _text(text: Lettering) -> str:
    place, anchor = f'x="{text.at.real:.1f}" y="{text.at.imag:.1f}"', "" if text.centred else ' text-anchor="start"'
    return f'<text {place} font-size="{text.size:.3g}" fill="{text.colour}"{anchor}>{escape(text.words)}</text>'


def check(scenario: Scenario, region: Region, size: Size) -> None:
    if region.size > MAX_HEXES:
        raise ScenarioError(
            f"{region.size:,} hexes is past the limit of {MAX_HEXES:,} for SVG and HTML; draw a region, or a PNG"
        )


def write(view: View, size: Size = None) -> bytes:
    scene = with_focus(compose(view))
    figure = Figure(view, scene.legend, scene.extent, size)
    sides = f'width="{figure.width}" height="{figure.height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {sides} viewBox="0 0 {figure.width} {figure.height}" text-anchor="middle"'
        ' font-family="Helvetica, Arial, sans-serif" stroke-linecap="round" stroke-linejoin="round">',
        f'<title>{escape(view.title)}</title><rect {sides} fill="{PAPER}"/>',
    ]
    for layer in (*figure.map_layers(scene, is_near=True), *figure.frame_layers()):
        lines += [
            f'<g data-layer="{layer.name}" transform="translate({_point(layer.corner)}) scale({layer.scale:.6g})">',
            *(_copies(item) if isinstance(item, Copies) else _text(item) for item in layer.items),
            "</g>",
        ]
    return "\n".join([*lines, "</svg>\n"]).encode()
