"""A scene as SVG."""

from html import escape

import numpy as np

from fastsupply.errors import ScenarioError
from fastsupply.game.scenario import Scenario
from fastsupply.render.scene import Scene, Stamp, Text
from fastsupply.render.symbols import PAPER
from fastsupply.render.view import View

MAX_HEXES = 250_000


def point(at: complex) -> str:
    return f"{round(at.real, 1):g} {round(at.imag, 1):g}"


def _stamp(stamp: Stamp) -> str:
    """One path for every copy: each is a move, then the same relative steps."""
    mark = stamp.mark
    steps = "l" + " ".join(map(point, np.diff(np.round(mark.points, 1)).tolist())) + "z" * (mark.fill is not None)
    path = "".join(f"M{point(at)}{steps}" for at in (stamp.places + mark.points[0]).tolist())
    stroke = f' stroke="{mark.stroke}" stroke-width="{mark.width}"' if mark.stroke else ""
    opacity = f' opacity="{mark.opacity}"' if mark.opacity < 1 else ""
    return f'<path fill="{mark.fill or "none"}"{stroke}{opacity} d="{path}"/>'


def _text(text: Text) -> str:
    place, anchor = f'x="{text.at.real:.1f}" y="{text.at.imag:.1f}"', "" if text.centred else ' text-anchor="start"'
    return f'<text {place} font-size="{text.size:.3g}" fill="{text.colour}"{anchor}>{escape(text.words)}</text>'


def check(scenario: Scenario) -> None:
    if (hexes := scenario.map.grid.size) > MAX_HEXES:
        raise ScenarioError(f"{hexes:,} hexes is past the limit of {MAX_HEXES:,} for SVG and HTML; draw a PNG")


def markup(scene: Scene) -> str:
    size = f'width="{scene.width}" height="{scene.height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {scene.width} {scene.height}" text-anchor="middle"'
        ' font-family="Helvetica, Arial, sans-serif" stroke-linecap="round" stroke-linejoin="round">',
        f'<title>{escape(scene.view.title)}</title><rect {size} fill="{PAPER}"/>',
    ]
    for name, items in scene.groups.items():
        lines += [
            f'<g data-layer="{name}">',
            *(_stamp(item) if isinstance(item, Stamp) else _text(item) for item in items),
            "</g>",
        ]
    return "\n".join([*lines, "</svg>\n"])


def write(view: View) -> bytes:
    return markup(Scene(view)).encode()
