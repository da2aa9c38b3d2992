"""Small foreign maps, and plain views of what they become."""

import json
from itertools import pairwise
from pathlib import Path

import fastsupply as fs
from tests.board.test_named_features import entered


def imported(name, text, **options):
    """The scenario and summary of a file written in the current folder."""
    Path(name).write_text(text, encoding="utf-8")
    return fs.import_map(name, return_summary=True, **options)


def labels(hexmap, name):
    mask = hexmap.missing if name == "missing" else hexmap.hexes_named(name)
    return " ".join(sorted(hexmap.grid.label(mask.ravel().nonzero()[0])))


def links(hexmap, name):
    return {frozenset(map(hexmap.grid.label, step)) for step in entered(hexmap, name)}


def chain(*texts):
    return {frozenset(pair) for text in texts for pair in pairwise(text.split())}


def tile_layer(ids, **keys):
    return {"type": "tilelayer", "data": list(ids)} | keys


def object_layer(name, *objects, **keys):
    return {"type": "objectgroup", "name": name, "objects": list(objects)} | keys


def drawn(points, shape="polyline"):
    return {"x": 0, "y": 0, shape: [{"x": point.real, "y": point.imag} for point in points]}


def tiled(columns, rows, *layers, **keys):
    """As JSON. Unless `keys` say otherwise, the hexes are flat-top, and the centre of 0000 is at (32, 28)."""
    header = {"orientation": "hexagonal", "tiledversion": "1.11.2", "width": columns, "height": rows}
    header |= {"tilewidth": 64, "tileheight": 56, "hexsidelength": 32, "staggeraxis": "x", "staggerindex": "odd"}
    return json.dumps(header | {"layers": list(layers)} | keys)
