"""One offline page. It holds a scene and its facts as data, which the scripts in `page/` draw and answer from."""

import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from fastsupply.board.hexsets import hex_mask
from fastsupply.board.masks import Hexes, as_sides, reverse
from fastsupply.board.multi_sheet import Sheets
from fastsupply.errors import ScenarioError
from fastsupply.game.scenario import Scenario
from fastsupply.render import svg, symbols
from fastsupply.render.bounds import Region, Size
from fastsupply.render.compose import STOP_SHORT, compose, selection_key
from fastsupply.render.counters import DEEPEST, Counters
from fastsupply.render.links import link_looks
from fastsupply.render.roll import Roll
from fastsupply.render.scene import FINEST_SCALE, LONGEST_STEP, Labels, LegendEntry, Scene, Stamp
from fastsupply.render.view import View

MAX_UNITS = 10_000
_SCRIPTS = ("board.js", "tiles.js", "camera.js", "gestures.js", "panel.js", "legend.js", "scrolling.js", "main.js")
_HEADINGS = {"terrain": "Terrain", "routes": "Routes", "hexsides": "Hexsides"}


def check(scenario: Scenario, region: Region, size: Size) -> None:
    if size is not None:
        raise ScenarioError("a page fills the browser's window, so only an SVG or a PNG takes a size")
    hexes = scenario.stations()
    if (units := np.count_nonzero((hexes < 0) | region.mask().take(hexes))) > MAX_UNITS:
        raise ScenarioError(
            f"{units:,} units is past the limit of {MAX_UNITS:,} for HTML; draw a region, an SVG or a PNG"
        )
    svg.check(scenario, region, size)


def _runs(hexes: np.ndarray) -> list[int]:
    """Rising flat indices as the lengths of gaps and of runs, in turn."""
    breaks = np.flatnonzero(np.diff(hexes, prepend=-2, append=-2) != 1) if len(hexes) else hexes
    ends = np.stack([hexes[breaks[:-1]], hexes[breaks[1:] - 1] + 1], axis=1)
    return np.diff(ends.ravel(), prepend=0).tolist()


def _pair(point: complex) -> list[float]:
    return [round(point.real, 2), round(point.imag, 2)]


def _marks(symbol: Any) -> list[dict[str, Any]]:
    return [vars(mark) | {"points": [each for point in mark.points for each in _pair(point)]} for mark in symbol]


def _item(item: Stamp | Labels, keys: dict[LegendEntry | None, int]) -> dict[str, Any]:
    common = {"runs": _runs(item.hexes), "key": keys.get(item.entry)}
    common |= {"reach": round(item.reach)} if item.reach else {}
    if isinstance(item, Stamp):
        return common | {"marks": _marks(item.symbol), "fine": item.fine, "coarse": item.coarse}
    return common | {"words": item.words, "at": _pair(item.at), "size": item.size, "colour": item.colour}


def _facts(view: View) -> Iterator[tuple[str, str, Hexes]]:
    """What a click on a hex can tell: a heading, some words, and the hexes of which they are true."""
    hexmap = view.scenario.map
    clear = view.present.copy()
    for feature in hexmap.features:
        words = view.words_for(feature.name)
        if feature.kind == "terrain":
            clear &= ~(hexes := hexmap.hexes_named(feature.name))
        else:
            steps = hexmap.steps_named(feature.name)
            hexes = (steps | reverse(view.grid, steps)) & view.hexsides != 0
        yield _HEADINGS[feature.kind], words, hexes
    yield "Terrain", "clear", clear
    for words, _, _, links in link_looks(view):
        yield "Links", words, hex_mask(view.grid, links.ravel())
    for words, reach in list(view.layers.items())[:1]:
        yield from (("Supply", words, reach), ("Supply", view.drawing.beyond, ~reach))
        for name in view.supply.layer_names:
            yield "Legs", view.words_for(name), view.supply.layer(name)
    yield from (("Marks", "source", view.sources), ("Marks", "enemy ZOC", view.zone))
    for sign in view.signs:
        if sign.where.ndim == 2:
            yield "Marks", sign.words, sign.where
        elif sign.where.ndim == 3:
            steps = as_sides(sign.where)
            yield "Hexsides", sign.words, steps | reverse(view.grid, steps) != 0
    marked = [(each.words, each.hexes) for each in view.scenario.game.emblems(view.scenario)]
    for words, indices in (*marked, *((ring.words, ring.hexes) for ring in view.rings)):
        hexes, indices = np.zeros(view.grid.size, bool), np.asarray(indices)
        hexes[indices.ravel() if indices.dtype == bool else indices.astype(int)] = True
        yield "Marks", words, hexes.reshape(view.grid.shape)


def _overlay(view: View) -> dict[str, Any] | None:
    """Each shown hex's value, in order, as its place in `words`."""
    if view.overlay is None:
        return None
    distinct, places = np.unique(view.overlay.by_hex[view.shown], return_inverse=True)
    words = ["none" if np.isnan(value) else view.overlay.words(value) for value in distinct.tolist()]
    return {"caption": view.overlay.caption, "words": words, "places": places.tolist()}


def _second_labels(view: View) -> list[tuple[str, int]]:
    sheets = view.grid.labelling
    return list(sheets.second_labels(np.flatnonzero(view.shown)).items()) if isinstance(sheets, Sheets) else []


def _stacks(view: View, keys: dict[LegendEntry | None, int]) -> dict[str, Any]:
    """`stacks` has each hex's units from the top down, and `faces` how a stack looks with a lower one on top."""
    counters = Counters(view)
    numbers = {name: number for number, name in enumerate(counters.parts)}
    faces = {}
    for hex, stack in view.stacks.items():
        for unit in stack[1:]:
            top = [unit, *(other for other in stack[:DEEPEST] if other != unit)]
            faces[unit] = {
                "parts": sorted(numbers[name] for name in counters.parts_of(top, hex in view.cut_off_hexes)),
                "name": [
                    {"words": [line], "at": _pair(at), "size": size, "colour": colour, "key": keys.get(key)}
                    for line, at, size, colour, key in counters.name_of(unit, len(stack) - 1)
                ],
            }
    parts = [
        {"group": group, "marks": _marks(symbol), "key": keys.get(key), "fine": fine, "coarse": coarse}
        for group, symbol, key, fine, coarse in counters.parts.values()
    ]
    return {"stacks": list(view.stacks.items()), "faces": faces, "counterParts": parts}


def _data(scene: Scene) -> dict[str, Any]:
    view, selection = scene.view, selection_key(scene.flat_top)
    legend = [*scene.legend, *(key for _, key in selection.values() if view.supply is not None)]
    keys: dict[LegendEntry | None, int] = {key: number for number, key in enumerate(legend)}
    marks = {kind: {"marks": _marks(symbol), "key": keys.get(key)} for kind, (symbol, key) in selection.items()}
    marks |= {"jump": {"marks": _marks(symbols.JUMP)}, "selected": {"marks": _marks(symbols.SELECTED)}}
    facts = ((heading, words, np.flatnonzero(hexes & view.shown)) for heading, words, hexes in _facts(view))
    return {
        "grid": {
            "rows": view.grid.rows,
            "columns": view.grid.columns,
            "flatTop": scene.flat_top,
            "shifted": view.grid.first_line_shifted,
            "girth": round(scene.girth, 2),
            "radius": symbols.RADIUS,
            "origin": _pair(scene.origin),
            "extent": _pair(scene.extent),
        },
        "secondLabels": _second_labels(view),
        "placeNames": [(name, hex) for name in view.grid.places if view.shown.item(hex := view.grid.index(name))],
        "finestScale": FINEST_SCALE,
        "longestStep": LONGEST_STEP,
        "stopShort": STOP_SHORT,
        "groups": [{"name": name, "items": [_item(it, keys) for it in some]} for name, some in scene.groups.items()],
        "legend": [{"words": key.words, "marks": _marks(key.sample)} for key in legend],
        "selection": marks,
        "facts": [
            {"heading": head, "words": words, "runs": _runs(hexes)} for head, words, hexes in facts if len(hexes)
        ],
        "overlay": _overlay(view),
        **_stacks(view, keys),
        **Roll(view).data(),
    }


def write(view: View, size: Size = None) -> bytes:
    def source(name: str) -> str:
        return (files("fastsupply.render") / "page" / name).read_text(encoding="utf-8")

    # With no "<" in it, no name can end the script element.
    data = json.dumps(_data(compose(view)), separators=(",", ":")).replace("<", "\\u003c")
    texts = {"title": escape(view.title or "Supply map"), "subtitle": escape(view.subtitle)}
    code = {"style": source("page.css"), "script": "\n".join(map(source, _SCRIPTS))}
    return Template(source("page.html")).substitute(texts | code, data=data).encode()
