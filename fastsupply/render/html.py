"""One offline page: the SVG, with pan, zoom, layer switches, and each unit's explanation."""

import json
from html import escape
from pathlib import Path
from string import Template

from fastsupply.errors import ScenarioError
from fastsupply.game.scenario import Scenario
from fastsupply.render import svg
from fastsupply.render.scene import Scene
from fastsupply.render.symbols import RADIUS
from fastsupply.render.view import View

MAX_UNITS = 10_000


def check(scenario: Scenario) -> None:
    if (units := len(scenario.units)) > MAX_UNITS:
        raise ScenarioError(f"{units:,} units is past the limit of {MAX_UNITS:,} for HTML; draw an SVG or a PNG")
    svg.check(scenario)


def write(view: View) -> bytes:
    scene = Scene(view)

    def describe(unit: int) -> dict[str, str]:
        name, side = view.units.id[unit], view.units.side[unit]
        if view.supply is None or side != view.side:
            return {"text": f"{name} ({side})", "path": ""}
        explanation = view.supply.explain(unit)
        return {
            "text": str(explanation),
            "path": " ".join(map(svg.point, scene.path_points(view.path_of(explanation)))),
        }

    stacks = [
        {
            "x": scene.centres[hex].real,
            "y": scene.centres[hex].imag,
            "hex": view.grid.label(hex),
            "units": [*map(describe, units)],
        }
        for hex, units in scene.stacks.items()
    ]
    # With no "<" in it, no name can end the script element.
    data = json.dumps({"radius": RADIUS, "stacks": stacks}).replace("<", "\\u003c")
    page = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    return page.substitute(title=escape(view.title), svg=svg.markup(scene), data=data).encode()
