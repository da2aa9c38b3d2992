"""Rivers that meet leave no gap. The reference floods the map, with the river's own hexes or lines as walls."""

import random
from itertools import pairwise, permutations
from pathlib import Path

import pytest

import fastsupply as fs
from tests.board.test_named_features import entered
from tests.formats.maps import chain, drawn, imported, links, object_layer, tile_layer, tiled
from tests.geometry import neighbour_table

pytestmark = pytest.mark.usefixtures("in_scratch")
SIZE = 9
AS_DRAWN = {"readings": {"river-ends": "open"}, "unlisted": "clear"}
OPTIONS = ["", "option horizontal\n", "option swap-even-odd\n", "option horizontal\noption swap-even-odd\n"]


def regions(neighbours, is_open):
    """For each hex, the lowest that it can reach by the steps that are open."""
    found = {}
    for start in range(len(neighbours)):
        stack = [start]
        while stack:
            if (hex := stack.pop()) not in found:
                found[hex] = start
                stack += [other for other in neighbours[hex] if other is not None and is_open(hex, other)]
    return found


def parted_by(hexmap):
    walls = set().union(*(entered(hexmap, name) for name in hexmap.hexside_names))
    return regions(neighbour_table(hexmap.grid), lambda *step: step not in walls)


def assert_parts_the_same(found, expected, hexes):
    assert len({(found[hex], expected[hex]) for hex in hexes}) == len({found[hex] for hex in hexes})


def mapper(option, paths):
    """The paths are of hexes in a frame one hex wider all round than the map."""
    hexes = "".join(f"{column}.{row} clear\n" for column in range(1, SIZE + 1) for row in range(1, SIZE + 1))
    lines = (f"{'-'.join('{1}.{0}'.format(*divmod(hex, SIZE + 2)) for hex in path)} {name}\n" for path, name in paths)
    return imported("a.txt", option + hexes + "".join(lines), **AS_DRAWN)[0].map


def frame_of(option):
    return neighbour_table(imported("frame.txt", f"{option}0.0\n{SIZE + 1}.{SIZE + 1}\n", **AS_DRAWN)[0].map.grid)


def between_courses(frame, paths):
    """The regions between paths through centres. Each hex is six wedges, and a path parts them like a spoke."""
    spokes = {(a, frame[a].index(b)) for path in paths for step in pairwise(path) for a, b in (step, step[::-1])}
    inside = {
        row * (SIZE + 2) + column: (row - 1) * SIZE + column - 1
        for row in range(1, SIZE + 1)
        for column in range(1, SIZE + 1)
    }
    # Wedge w of a hex lies between its spokes w and w + 1.
    wedges = [[] for _ in range(6 * SIZE * SIZE)]
    for hex, at in inside.items():
        for wedge in range(6):
            touching = [
                (hex, (wedge + turn) % 6)
                for turn, spoke in ((-1, wedge), (1, (wedge + 1) % 6))
                if (hex, spoke) not in spokes
            ]
            touching += [(frame[hex][wedge], (wedge + 2) % 6), (frame[hex][(wedge + 1) % 6], (wedge + 4) % 6)]
            wedges[6 * at + wedge] = [6 * inside[other] + part for other, part in touching if other in inside]
    found, wet = regions(wedges, lambda *_: True), {hex for path in paths for hex in path}
    return {at: found[6 * at] for hex, at in inside.items() if hex not in wet}


def assert_no_gap(option, frame, paths, names):
    hexmap = mapper(option, zip(paths, names, strict=False))
    expected = between_courses(frame, paths)
    assert_parts_the_same(parted_by(hexmap), expected, expected)
    return len(set(expected.values()))


def ray(frame, hex, direction):
    path = [hex]
    while (hex := frame[hex][direction]) is not None:
        path.append(hex)
    return path


@pytest.mark.parametrize("option", OPTIONS[:2], ids=["flat", "pointy"])
def test_every_way_for_a_river_to_join_another(option):
    """The main river comes and goes by any two sides, and the other starts or ends there, by any third."""
    frame, middle = frame_of(option), (SIZE + 2) ** 2 // 2
    for number, sides in enumerate(permutations(range(6), 3)):
        back, onward, branch = (ray(frame, middle, side) for side in sides)
        for tributary in (branch, branch[::-1]):
            names = ["major_river", "tidal_river" if number % 2 else "major_river"]
            assert assert_no_gap(option, frame, [back[::-1] + onward[1:], tributary], names) == 3


@pytest.mark.parametrize("option", OPTIONS, ids=range(4))
def test_rivers_that_wander_cross_touch_share_a_bed_and_double_back(option):
    frame, rng, parts = frame_of(option), random.Random(option), 0
    for _ in range(40):
        paths = []
        for _ in range(rng.randint(1, 5)):
            path = [rng.choice(rng.choice(paths)) if paths and rng.random() < 0.7 else rng.randrange(len(frame))]
            heading = rng.randrange(6)
            for _ in range(rng.randint(2, 25)):
                heading = (heading + rng.choice([0, 0, 0, 0, 1, -1, 1, -1, 2, 3])) % 6
                path += [frame[path[-1]][heading]] * (frame[path[-1]][heading] is not None)
            paths += [path[:: rng.choice([1, -1])]] * (len(path) > 1)
        parts += assert_no_gap(option, frame, paths, rng.choices(["major_river", "tidal_river"], k=5)) - 1
    assert parts > 20


@pytest.mark.parametrize("layout", ["odd-q", "even-q", "odd-r", "even-r"])
def test_a_painted_river_parts_all_that_its_hexes_do(layout):
    rng = random.Random(layout)
    for _ in range(40):
        cells = rng.choices(["clear", "major_river", "missing", "water"], [11, 7, 1, 1], k=SIZE * SIZE)
        text = "\n".join(",".join(cells[at : at + SIZE]) for at in range(0, len(cells), SIZE))
        hexmap = imported("a.csv", text, layout=layout)[0].map
        neighbours, walls = neighbour_table(hexmap.grid), entered(hexmap, "major_river")
        wet = {hex for hex, cell in enumerate(cells) if cell == "major_river"}
        wet = {hex for hex in wet if wet & {*neighbours[hex]}}
        land = {hex for hex, cell in enumerate(cells) if cell in ("clear", "major_river")}
        expected = regions(neighbours, lambda *step: {*step} <= land - wet)  # noqa: B023
        found = regions(neighbours, lambda *step: {*step} <= land and step not in walls)  # noqa: B023
        assert_parts_the_same(found, expected, land - wet)
        assert all(wet & {*side} for side in walls)


def test_a_painted_river_is_one_line_of_hexsides():
    hexmap = imported("a.csv", "clear,major_river,clear\n" * 3, layout="odd-q")[0].map
    assert links(hexmap, "major_river") == chain("0000 0100 0001 0101 0002 0102")


@pytest.mark.parametrize("painted", [False, True])
def test_a_river_drawn_freely_joins_another_that_it_nearly_touches(painted):
    """A river runs down the map, and another comes from the left edge and stops within a few pixels of it."""
    rng = random.Random(1)
    for _ in range(60):
        x, y, short = rng.uniform(180, 280), rng.uniform(150, 350), rng.uniform(-6, 6)
        main, ground = [drawn([complex(x, -60), complex(x, 600)][:: rng.choice([1, -1])])], [1] * SIZE * SIZE
        if painted:
            main, ground, x = [], [2 if hex % SIZE == 4 else 1 for hex in range(SIZE * SIZE)], rng.uniform(215, 233)
        branch = drawn([complex(-60, y + rng.uniform(-40, 40)), complex(x - short, y)][:: rng.choice([1, -1])])
        text = tiled(SIZE, SIZE, tile_layer(ground), object_layer("major_river", *main, branch))
        found = parted_by(imported("a.json", text, legend={1: "clear", 2: "major_river"})[0].map)
        assert len({found[0], found[SIZE - 1], found[SIZE * (SIZE - 1)]}) == 3


def test_a_gap_of_one_hexside_stays_open():
    lines = drawn([112 - 28j, 112 + 56j]), drawn([96 + 84j, 112 + 112j, 112 + 300j])
    hexmap = imported("a.json", tiled(5, 4, object_layer("major_river", *lines)))[0].map
    assert frozenset(("0100", "0201")) not in links(hexmap, "major_river") and len(set(parted_by(hexmap).values())) == 1


def test_a_course_joins_a_river_that_is_listed_by_hexsides():
    sides = "0103/0104 0104/0203 0203/0204 0204/0304"
    Path("sides.csv").write_text(f"hexside,feature\n{sides},major_river\n")
    hexes = "".join(f"0{column}0{row} clear\n" for column in range(1, 6) for row in range(1, 7))
    for path in ("0300-0307", "0307-0300"):
        hexmap = imported("a.txt", f"{hexes}{path} major_river\n", hexsides="sides.csv")[0].map
        found = parted_by(hexmap)
        assert len({found[hexmap.grid.index(label)] for label in ("0101", "0106", "0503")}) == 3


def test_a_river_along_the_edge_takes_the_bank_that_is_on_the_map():
    for path in ("0101-0103", "0103-0101"):
        assert len(links(imported("a.txt", f"0101\n0203\n{path} major_river\n", **AS_DRAWN)[0].map, "major_river")) == 4


@pytest.mark.parametrize("option", OPTIONS, ids=range(4))
def test_a_river_from_edge_to_edge_parts_the_map_or_is_refused(option):
    hexes, rng = "".join(f"{column}.{row}\n" for column in range(1, 8) for row in range(1, 8)), random.Random(option)
    outcomes = set()
    for _ in range(30):
        points = [(rng.randint(3, 5), along) for along in (rng.choice([0, 1]), 4, rng.choice([7, 8]))]
        turn, way = rng.choice([1, -1]), rng.choice([1, -1])
        path = "-".join("{}.{}".format(*point[::turn]) for point in points[::way])
        text = f"{option}{hexes}{path} major_river\n"
        as_drawn = imported("a.txt", text, **AS_DRAWN)[0].map
        is_open = parted_by(as_drawn)[0] == parted_by(as_drawn)[48]
        if is_open:
            with pytest.raises(fs.ScenarioError, match=r"just short of the map's edge.*river-ends=edge"):
                imported("a.txt", text)
        else:
            assert imported("a.txt", text)[0].map == as_drawn
        closed = imported("a.txt", text, readings={"river-ends": "edge"})[0].map
        assert parted_by(closed)[0] != parted_by(closed)[48], path
        assert links(as_drawn, "major_river") <= links(closed, "major_river")
        outcomes.add(is_open)
    assert outcomes == {True, False}


@pytest.mark.parametrize("option", OPTIONS, ids=range(4))
def test_a_stretch_that_is_drawn_again_either_way_adds_nothing(option):
    frame = frame_of(option)
    rng = random.Random(option)
    for _ in range(20):
        path = [(SIZE + 2) ** 2 // 2]
        heading = rng.randrange(6)
        for _ in range(5):
            path.append(frame[path[-1]][(heading + rng.choice([0, 1])) % 6])
        start = rng.randrange(4)
        again = path[start : start + rng.randint(2, 4)][:: rng.choice([1, -1])]
        both = [(path, "major_river"), (again, "major_river")][:: rng.choice([1, -1])]
        assert mapper(option, both) == mapper(option, [(path, "major_river")])
