import pickle
import tomllib

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import civilwar, colonial, eastfront
from fastsupply.board.steps import step_pairs
from fastsupply.formats import npz_file, toml_file
from fastsupply.formats.board_reader import BoardReader
from fastsupply.formats.board_writer import BoardWriter
from fastsupply.formats.table import Table

GRID = fs.Grid(5, 6, "odd-q", first="0101")
NO_UNITS = fs.Units([], [])
GAMES = [eastfront, civilwar, colonial]


def entered(hexmap, name):
    """The steps of `steps_named`, as pairs of flat indices."""
    mask = hexmap.steps_named(name).reshape(-1)
    around = hexmap.grid.neighbours(np.arange(mask.size))
    return {(int(around[hex, side]), hex) for hex in range(mask.size) for side in range(6) if mask[hex] >> side & 1}


def steps(text):
    return {tuple(map(GRID.index, word.split(">"))) for word in text.split()}


def through_file(document, path, read):
    if path.suffix == ".toml":
        return read(BoardReader(top := Table(tomllib.loads(toml_file.encode(document).decode())), any_name=True), top)
    with path.open("wb") as file:
        npz_file.write(document, file)
    with npz_file.read(path) as document:
        return read(BoardReader(top := Table(document), any_name=True), top)


def test_a_map_holds_names_of_its_own():
    hexmap = fs.Map.from_features(
        GRID,
        terrain={"Salt Marsh": "0102..0103", "Rough": "0504", "swamp": ""},
        routes={"road": ["0101 0102 > 0103 0104"], "rail": "0201>0202>0203", "track": []},
        hexsides={"escarpment": "0405>0404 0301/0302", "water": [("0501", "0502")]},
        missing="0601..0602",
    )
    assert hexmap.terrain_names == ("Salt Marsh", "Rough", "swamp")
    assert (hexmap.route_names, hexmap.hexside_names) == (("road", "rail", "track"), ("escarpment", "water"))
    assert np.argwhere(hexmap.hexes_named("salt_marsh")).tolist() == [[1, 0], [2, 0]]
    assert np.argwhere(hexmap.terrain == fs.Terrain.ROUGH).tolist() == [[3, 4]]
    assert np.argwhere(hexmap.missing).tolist() == [[0, 5], [1, 5]]
    assert entered(hexmap, "ROAD") == steps("0101>0102 0102>0101 0102>0103 0103>0104 0104>0103")
    assert entered(hexmap, "rail") == steps("0201>0202 0202>0203")
    assert entered(hexmap, "escarpment") == steps("0405>0404 0301>0302 0302>0301")
    assert entered(hexmap, "water") == steps("0501>0502 0502>0501")
    assert not hexmap.hexsides.any() and not hexmap.steps_named("track").any()
    with pytest.raises(fs.ScenarioError, match="'road' is a route, not a terrain"):
        hexmap.hexes_named("road")
    with pytest.raises(fs.ScenarioError, match="did you mean 'road'"):
        hexmap.steps_named("raod")


def test_the_enums_have_names_too():
    hexmap = eastfront.generate(30, 30).map
    assert "woods" in hexmap.terrain_names and "dot_town" not in hexmap.terrain_names
    assert np.array_equal(hexmap.hexes_named("Woods"), hexmap.terrain & fs.Terrain.WOODS != 0)
    assert np.array_equal(hexmap.steps_named("main road"), hexmap.sides_with(fs.Hexside.MAIN_ROAD))
    assert not hexmap.missing.any() and hexmap.missing.shape == (30, 30)


@pytest.mark.parametrize("suffix", [".toml", ".npz"])
@pytest.mark.parametrize("layout", ["odd-q", "even-q", "odd-r", "even-r"])
def test_random_maps_load_back_equal(tmp_path, suffix, layout):
    rng, grid = np.random.default_rng(3), fs.Grid(7, 9, layout)
    odd = ["$array", "a.b", "a/b", "a\\b", "Tørn", "<i>", "format", *(f"t{n}" for n in range(260))]
    terrain = {name: rng.random(grid.shape) < rng.random() ** 4 for name in ["Woods", "lake", *odd]}
    lines = {name: rng.random((*grid.shape, 6)) < rng.random() ** 3 for name in ("rail", "road", "water", "cliff")}
    hexmap = fs.Map.from_features(
        grid,
        terrain=terrain,
        routes={"rail": lines["rail"], "road": lines["road"], "Main Road": np.array([[0, 1]]), "minor_road": []},
        hexsides={"water": lines["water"], "cliff": lines["cliff"]},
        missing=rng.random(grid.shape) < 0.2,
    )
    marker = step_pairs(grid, lines["road"])
    writer = BoardWriter(hexmap, suffix == ".npz")
    loaded, marked = through_file(
        {"map": writer.map(), "marker": writer.steps(marker)},
        tmp_path / f"map{suffix}",
        lambda board, top: (board.map, top.take("marker", board.steps)),
    )
    assert np.array_equal(marked, marker)
    around = grid.neighbours(np.arange(grid.size))
    for copy in (hexmap, loaded, pickle.loads(pickle.dumps(hexmap)), hexmap.replace()):
        assert copy == hexmap and copy.terrain_names == tuple(terrain)
        assert copy.route_names == ("rail", "road", "Main Road", "minor_road")
        assert all(np.array_equal(copy.hexes_named(name), mask) for name, mask in terrain.items())
        for name, mask in lines.items():
            marks = np.argwhere(mask.reshape(-1, 6) & (around >= 0)).tolist()
            assert entered(copy, name) == {(around[hex, side], hex) for hex, side in marks}
    assert hexmap != hexmap.replace(missing="")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"terrain": {"a b": "", "A_B": ""}}, "'A_B' is defined twice, in terrain"),
        ({"terrain": {"lake": ""}, "hexsides": {"lake": ""}}, "defined twice, in terrain and in hexsides"),
        ({"terrain": {3: ""}}, "terrain: a name must be text"),
        ({"terrain": {"hill": "0909"}}, "terrain.hill: hex 0909 is off the map"),
        ({"terrain": "0101"}, "terrain must be a Mapping"),
        ({"terrain": dict.fromkeys(map(str, range(1025)), "")}, "past the limit of 1,024"),
        ({"routes": {"road": ["0101>0103"]}}, "routes.road: chain 1: 0101 and 0103 are not neighbours"),
        ({"routes": {"road": [(0, 1)]}}, "could be a label or an index"),
        ({"routes": {"road": "0101>"}}, "is not a hex label"),
        ({"hexsides": {"wadi": "0101>0102>0103"}}, "is not a hexside"),
        ({"hexsides": {"wadi": np.array([[0, 99]])}}, "outside 0 to 29"),
        ({"missing": "0707"}, "missing: hex 0707 is off the map"),
    ],
)
def test_bad_features_are_refused(given, message):
    with pytest.raises(fs.ScenarioError, match=message):
        fs.Map.from_features(GRID, **given)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("kind", "name", "value", "message"),
    [
        ("terrain", "wods", "", "map.terrain: unknown (key|terrain) 'wods'; did you mean 'woods'"),
        ("hexsides", "rail", "0101/0102", "map.hexsides: unknown (key|hexside) 'rail'"),
        ("routes", "rail", "0101>0102", "map.routes: 'rail' has a one-way step"),
        ("hexsides", "lake", "0101>0102", "map.hexsides: 'lake' has a one-way step"),
    ],
)
def test_the_fixed_games_refuse_other_names(tmp_path, game, kind, name, value, message):
    with pytest.raises(fs.ScenarioError, match=message):
        game.Scenario(fs.Map.from_features(GRID, **{kind: {name: value}}), NO_UNITS)
    fs.save(game.Scenario(fs.Map.from_features(GRID), NO_UNITS), path := tmp_path / "a.toml")
    path.write_text(f'{path.read_text()}\n[map.{kind}]\n{name} = "{value}"\n')
    with pytest.raises(fs.ScenarioError, match=message):
        fs.load(path)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", ["a.toml", "a.npz"])
def test_the_fixed_games_keep_missing_hexes(tmp_path, game, name):
    hexmap = fs.Map.from_features(GRID, terrain={"Woods": "0101", "city": ""}, missing="0601..0603")
    fs.save(scenario := game.Scenario(hexmap, NO_UNITS), tmp_path / name)
    assert (loaded := fs.load(tmp_path / name)) == scenario
    assert loaded.map.missing.sum() == 3


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"at": np.array([30]), "bytes": np.array([1])}, r"map.named #1: at\[0\] is 30"),
        ({"at": np.array([4, 4]), "bytes": np.array([1, 2])}, "rising order"),
        ({"at": np.array([4]), "bytes": np.array([64])}, r"bytes\[0\] is 64"),
        ({"bytes": np.array([1])}, r"expected integers or bools \[30\]"),
        ({}, "unknown route 'road'"),
    ],
)
def test_a_damaged_feature_is_refused(tmp_path, entry, message):
    table = BoardWriter(fs.Map.from_features(GRID), True).map() | {
        "named": [{"kind": "routes", "name": "road"} | entry]
    }
    with pytest.raises(fs.ScenarioError, match=message):
        through_file({"map": table}, tmp_path / "a.npz", lambda board, top: None)


def test_sparse_names_take_little_memory():
    grid = fs.Grid(500, 500, "odd-q")
    plain = len(pickle.dumps(fs.Map.from_features(grid)))
    named = fs.Map.from_features(grid, routes={f"road {n}": np.array([[n, n + 500]]) for n in range(256)})
    assert len(pickle.dumps(named)) - plain < 256 * 200
