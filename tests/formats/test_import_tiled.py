"""Tiled's shapes, offsets and side files. The reference finds a pixel's hex from the outlines that Tiled draws."""

import cmath
import json
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import fastsupply as fs
from tests.board.test_named_features import entered
from tests.formats.maps import chain, drawn, imported, labels, links, object_layer, tile_layer, tiled

pytestmark = pytest.mark.usefixtures("in_scratch")
SIZE = 8
SHAPES = [("x", "odd", 64, 56, 32), ("x", "even", 61, 40, 11), ("y", "odd", 32, 37, 19), ("y", "even", 40, 30, 0)]
AXIS = [{"name": "side", "value": "axis"}]


def outlines(axis, index, width, height, side):
    """Each hex's corners in pixels, [hexes, 6]."""
    across, along = (width, height) if axis == "x" else (height, width)
    slope, along, hexes = (across - side) // 2, along // 2 * 2, []
    for row, column in np.ndindex(SIZE, SIZE):
        line, at = (column, row) if axis == "x" else (row, column)
        a, b = line * (slope + side), along * (at + (line % 2 == (index == "odd")) / 2)
        offsets = [(0, 1), (slope, 0), (slope + side, 0), (2 * slope + side, 1), (slope + side, 2), (slope, 2)]
        hexes.append([complex(*(a + u, b + v * along / 2)[:: 1 if axis == "x" else -1]) for u, v in offsets])
    return np.array(hexes)


def holds(polygons, points):
    """[points, polygons], by the winding of the angle round each point."""
    spokes = polygons[None] - np.array(points)[:, None, None]
    return np.round(np.angle(np.roll(spokes, -1, axis=-1) / spokes).sum(axis=-1) / (2 * np.pi)) % 2 == 1


def shaped(shape, *layers):
    keys = dict(zip(("staggeraxis", "staggerindex", "tilewidth", "tileheight", "hexsidelength"), shape, strict=True))
    return imported("a.json", tiled(SIZE, SIZE, *layers, **keys))[0]


def random_points(rng, hexes, count):
    """Between the centres of hexes that are not on the edge."""
    low, high = hexes[SIZE + 1].mean(), hexes[-SIZE - 2].mean()
    return [complex(rng.uniform(low.real, high.real), rng.uniform(low.imag, high.imag)) for _ in range(count)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_points_lines_and_polygons_lie_in_the_hexes_that_they_are_drawn_over(shape):
    rng, hexes = random.Random(1), outlines(*shape)
    points = random_points(rng, hexes, 200)
    units = [{"name": str(at), "x": point.real, "y": point.imag} for at, point in enumerate(points)]
    found = shaped(shape, object_layer("units", *units, properties=AXIS)).units.hex
    assert np.array_equal(found, holds(hexes, points).argmax(axis=1))
    for _ in range(8):
        line, area = random_points(rng, hexes, 4), random_points(rng, hexes, 6)
        hexmap = shaped(shape, object_layer("rail", drawn(line)), object_layer("woods", drawn(area, "polygon"))).map
        samples = np.concatenate([np.linspace(*segment, 500) for segment in pairwise(line)])
        passed, steps = holds(hexes, samples).argmax(axis=1).tolist(), entered(hexmap, "rail")
        # A line through the middle of a hex clips no mere corner, unless the hexes are diamonds.
        middles = holds((hexes + hexes.mean(axis=1, keepdims=True)) / 2, samples).any(axis=0)
        assert not shape[-1] or {*np.flatnonzero(middles)} <= {hex for step in steps for hex in step}
        assert all(abs(hexes[hex, :, None] - samples).min() < 1 for hex, _ in steps if hex not in passed)
        inside = holds(np.array([area]), hexes.mean(axis=1))[:, 0]
        assert not inside.any() or np.array_equal(hexmap.hexes_named("woods").ravel(), inside)


@pytest.mark.parametrize("shape", SHAPES[:3], ids=str)
def test_a_line_between_two_centres_has_no_needless_step(shape):
    rng, centres = random.Random(2), outlines(*shape).mean(axis=1)
    for ends in (rng.sample(range(SIZE * SIZE), 2) for _ in range(30)):
        hexmap = shaped(shape, object_layer("rail", drawn(centres[ends]))).map
        assert len(links(hexmap, "rail")) == hexmap.grid.distance(*ends)


@pytest.mark.parametrize("shape", SHAPES[:3], ids=str)
def test_a_line_along_any_edge_is_whole(shape):
    centres = outlines(*shape).mean(axis=1).reshape(SIZE, SIZE)
    for edge in (centres[0], centres[-1], centres[:, 0], centres[:, -1]):
        for ends in (edge[[0, -2]], edge[[-2, 0]], edge[[1, -1]], edge[[-1, 1]] + 1 - 1j):
            assert len(links(shaped(shape, object_layer("rail", drawn(ends))).map, "rail")) == SIZE - 2


def test_rectangles_and_ellipses_fill_hexes_and_a_small_shape_has_one():
    box = {"x": 70, "y": 40, "width": 116, "height": 88}
    turned = box | {"x": 186, "rotation": 90, "width": 88, "height": 116}
    layers = [
        object_layer("woods", box),
        object_layer("marsh", box | {"ellipse": True, "y": 45, "height": 78}),
        object_layer("rough", turned),
        object_layer("town", {"x": 40, "y": 30, "width": 4, "height": 4}),
        object_layer("missing", drawn([224 + 28j, 224 + 140j, 272 + 56j], "polygon")),
    ]
    hexmap = imported("a.json", tiled(6, 4, *layers))[0].map
    assert labels(hexmap, "woods") == labels(hexmap, "rough") == "0100 0101 0201 0300 0301"
    assert [labels(hexmap, name) for name in ("marsh", "town", "missing")] == ["0201", "0000", "0400 0401 0402 0500"]


def test_a_tile_layer_that_is_moved_against_the_ground():
    ground, moved = tile_layer([1] * 12), tile_layer([2, 2, 0, 2, *[0] * 8], offsetx=48, offsety=28, name="trees")
    raised = tile_layer([3, *[0] * 11], offsety=-8)
    scenario, summary = imported(
        "a.json", tiled(4, 3, moved, ground, raised), legend={1: "clear", 2: "woods", 3: "town"}
    )
    assert (labels(scenario.map, "woods"), labels(scenario.map, "town")) == ("0100 0201", "0000")
    assert summary.warnings == ("dropped tiles that an offset moves off the map: layer 'trees' (1 tile)",)


@pytest.mark.parametrize("rotation", [0, 90, 200])
def test_a_tile_object_is_offset_in_proportion_to_its_size(rotation):
    tileset = {"firstgid": 1, "tilewidth": 20, "tileheight": 10, "tileoffset": {"x": 30, "y": -20}}
    turn, units = cmath.rect(1, np.radians(rotation)), []
    for size, middle in (({}, 40 - 25j), ({"width": 60, "height": 40}, 120 - 100j)):
        at = 128 + 84j - turn * middle
        units.append({"name": str(middle), "gid": 1, "x": at.real, "y": at.imag, "rotation": rotation} | size)
    scenario, _ = imported("a.json", tiled(6, 4, object_layer("units", *units, properties=AXIS), tilesets=[tileset]))
    assert scenario.units.hex.tolist() == [8, 8]


def test_painted_tiles_join_by_id_by_layer_and_by_flag():
    flagged = {"0": {"rail": True, "cost": 2}, "1": {"rail": False}}  # as JSON was before Tiled 1.2
    tilesets = [{"firstgid": 7, "tiles": {"0": {"type": "woods"}}, "tileproperties": flagged}]
    layers = [tile_layer([7, 7, 8, 7]), tile_layer([0, 2, 3, 0]), tile_layer([0, 0, 4, 5], name="Lanes")]
    legend = {2: "main_road", 3: "main_road town", 8: "clear", "lanes": "minor_road"}
    scenario, summary = imported("a.json", tiled(1, 4, *layers, tilesets=tilesets), legend=legend)
    found = [links(scenario.map, name) for name in ("rail", "main_road", "minor_road")]
    assert found == [chain("0000 0001"), chain("0001 0002"), chain("0002 0003")]
    assert (labels(scenario.map, "woods"), labels(scenario.map, "town")) == ("0000 0001 0003", "0002")
    assert summary.warnings == ("dropped hexes of 'rail' that have no like neighbour to join: 0003",)
    assert "dropped properties of tiles: 'cost'" in summary.dropped


@pytest.mark.parametrize("name", ["parts/corps.tx", "parts/corps.tj"])
def test_an_object_has_all_that_its_template_has(name):
    Path("parts").mkdir()
    Path("parts/set.tsx").write_text('<tileset objectalignment="center"><tile id="2" type="unit"/></tileset>')
    Path("parts/corps.tx").write_text(
        '<template><tileset firstgid="5" source="set.tsx"/><object name="I" gid="7" width="99" height="99">'
        '<properties><property name="side" value="axis"/></properties></object></template>'
    )
    base = {"name": "I", "gid": 7, "width": 99, "height": 99, "properties": AXIS}
    Path("parts/corps.tj").write_text(json.dumps({"tileset": {"firstgid": 5, "source": "set.tsx"}, "object": base}))
    things = [
        {"template": name, "x": 32, "y": 28},
        {"template": name, "x": 128, "y": 28, "name": "II", "properties": [{"name": "zoc", "value": False}]},
        {"template": "absent.tx", "id": 9},
    ]
    scenario, summary = imported("a.json", tiled(4, 3, object_layer("counters", *things)), unlisted="clear")
    assert scenario.units == fs.Units(["axis"] * 2, [0, 2], id=["I", "II"], zoc=[True, False])
    assert "dropped objects whose template cannot be read: object 9 of layer 'counters'" in summary.warnings


def test_all_that_is_left_out_is_named():
    far = {"x": -500, "y": 0}
    layers = [
        tile_layer([1, 1, 9, 0]),
        {"type": "imagelayer", "name": "scan"},
        {"type": "group", "name": "old", "visible": False, "layers": [tile_layer([2] * 4)]},
        {"type": "group", "name": "notes", "layers": [object_layer("a", far | {"type": "unit"})]},
        object_layer("town", far | {"id": 4}, {"text": {"text": "Riga"}}, {"id": 5, "visible": False}),
        object_layer("rail", drawn([30 + 30j, 34 + 30j])),
        object_layer("units", far | {"name": "late"}, properties=AXIS),
    ]
    legend = {1: "woods", "notes": "ignore", "forrest": "woods"}
    scenario, summary = imported("a.json", tiled(2, 2, *layers), legend=legend, unknown="clear", unlisted="clear")
    assert scenario.units.hex.tolist() == [-1]
    assert str(summary).splitlines() == [
        "made a map of 2 rows and 2 columns, odd-q, from 0000 to 0101",
        "made 1 hex with no tile or entry clear",
        "made terrain: woods (2 hexes)",
        "made routes: rail (0 steps)",
        "made units: axis (1 unit)",
        "dropped image layers: 'scan'",
        "dropped objects that the legend ignores: 'unit'",
        "dropped text objects: layer 'town'",
        "warning: dropped hidden layers: 'old'",
        "warning: dropped hidden objects: object 5 of layer 'town'",
        "warning: dropped objects that lie off the map: object 4 of layer 'town'",
        "warning: units that lie off the map are in no hex: 'late'",
        "warning: dropped names that are not in the legend: '9' (1 hex)",
        "warning: legend entries that did nothing: 'forrest'",
        "warning: dropped lines that never leave one hex: 'rail'",
    ]


@pytest.mark.parametrize("x", [float("nan"), float("inf"), 1e300])
def test_a_position_out_of_range_is_refused(x):
    with pytest.raises(fs.ScenarioError, match="object 1 of layer 'woods': its position or size is out of range"):
        imported("a.json", tiled(2, 2, object_layer("woods", {"id": 1, "x": x})))


@pytest.mark.parametrize(("scribbles", "kept"), [([], 0), ([{"x": 9, "y": 9}], 1)])
def test_ignoring_the_objects_that_go_by_a_layers_name_keeps_those_with_a_class(scribbles, kept):
    unit = {"type": "unit", "name": "I", "x": 32, "y": 28, "properties": AXIS}
    things = [unit, drawn([32 + 28j, 32 + 84j]) | {"type": "rail"}, {"type": "arrow", "x": 32, "y": 28}, *scribbles]
    scenario = imported("a.json", tiled(1, 2, object_layer("Objects", *things)), legend={"Objects": "ignore"})[0]
    assert (len(scenario.units), scenario.map.route_names) == (kept, ("rail",) * kept)


def test_properties_and_names_that_are_not_read_are_named():
    properties = [{"name": key, "value": value} for key, value in (("rail", "N S"), ("town", True), ("lit", True))]
    tilesets = [{"firstgid": 1, "tiles": [{"id": 0, "type": "woods", "properties": properties}]}]
    text = tiled(1, 1, tile_layer([1]), object_layer("city", {"name": "Riga", "x": 32, "y": 28}), tilesets=tilesets)
    summary = imported("a.json", text, legend={"lit": "ignore"})[1]
    assert summary.warnings == ("dropped properties of tiles that could be terrain or routes: 'rail', 'town'",)
    assert "dropped names of objects: 'Riga'" in summary.dropped


def test_a_layer_with_no_data_is_named():
    with pytest.raises(fs.ScenarioError, match="layer 'ground': its data is neither"):
        imported("a.json", tiled(1, 1, {"type": "tilelayer", "name": "ground", "data": None}))


def test_a_source_that_a_program_named_with_a_number():
    text = tiled(1, 1, object_layer("sources", {"name": 7, "x": 32, "y": 28}))
    assert "made sources: 7 (1 hex)" in imported("a.json", text, rules="custom")[1].made
