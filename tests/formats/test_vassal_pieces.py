"""`pieces` and `import` on VASSAL's files."""

import json
import random
import zipfile
from itertools import product
from pathlib import Path

import pytest

import fastsupply as fs
from fastsupply.formats.vassal import archives
from fastsupply.formats.vassal.traits import chain
from tests.formats.vassal import (
    GRIDS,
    board,
    box,
    element,
    game,
    hex_grid,
    joined,
    kind_and_state,
    module,
    move,
    piece,
    png,
    stack,
    zoned,
)

pytestmark = pytest.mark.usefixtures("in_scratch")
INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture
def listed(cli):
    def listed(*options, save="game.vsav", module="game.vmod"):
        run = cli("pieces", save, "--module", module, "--format", "json", *options)
        assert run.code == 0, run.err
        return json.loads(run.out)["pieces"]

    return listed


@pytest.fixture
def hexes(listed):
    return lambda *options: {each["name"]: each["hex"] for each in listed(*options)}


@pytest.fixture
def refusal(cli):
    def refusal():
        run = cli("pieces", "game.vsav", "--module", "game.vmod")
        assert (run.code, run.out) == (2, "")
        return run.err

    return refusal


def test_a_log_is_played_to_its_end(listed):
    found = listed(save=INPUTS / "invented.vlog", module=INPUTS / "invented.vmod")
    assert [(each["id"], each["name"], each["map"], each["hex"], each["traits"]) for each in found] == [
        ("1", "1/7 Rifles", "Field", "0303", {"Side": "Blue"}),
        ("2", "Rifles", "Field", "0303", {"Side": "Blue"}),
        ("3", "Rifles", "Field", "0402", {"Side": "Red"}),
    ]


def test_commands_of_a_log(hexes):
    module()
    before, after = (kind_and_state("changed", at)[1] for at in ("0101", "0707"))
    log = [
        move(1, "0505"),  # leaves its stack
        move(20, "0202"),
        move(4, "0202"),  # joins the stack that lies there
        move(20, "0303"),
        "-/3",
        "D/" + joined("/", 5, after, before),
        piece(6, "added", "0808"),
        move(7, (10, 10), map="Dead"),
    ]
    names = ["leaver", "stayer", "removed", "joiner", "changed"]
    start = [piece(id, name, "0101" if id != 4 else "0606") for id, name in enumerate(names, 1)]
    game(*start, piece(7, "dead", "0404"), stack(20, "0102", 1, 2), log=log)
    assert hexes() == {
        "leaver": "0505",
        "stayer": "0303",
        "joiner": "0303",
        "changed": "0707",
        "added": "0808",
        "dead": None,
    }


def test_a_piece_that_does_not_stack_is_left_behind(hexes):
    module()
    fixed = piece(2, "fort", "0606", traits=[("immob;;N;R", "")])
    game(piece(1, "unit", "0101"), fixed, stack(20, "0101", 1), log=[move(2, "0101"), move(20, "0303")])
    assert hexes() == {"unit": "0303", "fort": "0101"}


@pytest.mark.parametrize(
    ("numbering", "label"),
    [
        ({}, "0203"),
        ({"stagger": True}, "0204"),
        ({"first": "V", "sep": "."}, "03.02"),
        ({"hType": "A", "hOff": 0, "vLeading": 0}, "B3"),
        ({"hType": "A", "hOff": 26}, "BB03"),
        ({"hOff": 10, "vOff": 0, "hLeading": 2}, "01102"),
        ({"locationFormat": "$row$-$column$"}, "03-02"),
    ],
)
def test_numberings(hexes, numbering, label):
    module(board(hex_grid(**numbering)))
    game(piece(1, "unit", (82 + 9, 180 - 11)))
    assert hexes() == {"unit": label}


@pytest.mark.parametrize(
    ("sideways", "stagger", "columns_descend", "rows_descend", "first"), list(product(*[(False, True)] * 4, "HV"))
)
def test_an_imported_map_has_the_modules_labels_and_neighbours(
    hexes, sideways, stagger, columns_descend, rows_descend, first
):
    grid = hex_grid(
        sideways=sideways, stagger=stagger, hDescend=columns_descend, vDescend=rows_descend, first=first, hOff=4, vOff=4
    )
    imported = fs.import_map(module(board(grid))).map.grid
    points = [(30 + 52 * column, 30 + 60 * row + 30 * (column % 2)) for column in range(1, 6) for row in range(1, 6)]
    game(*(piece(id, str(id), each[::-1] if sideways else each) for id, each in enumerate(points)))
    found = [imported.index(label) for label in hexes().values()]
    for (one, here), (other, there) in product(zip(found, points, strict=True), repeat=2):
        assert (other in imported.neighbours(one)) == (0 < abs(complex(*here) - complex(*there)) < 62)


def test_boards_side_by_side_and_turned(hexes):
    east = board(hex_grid(hOff=21), name="East", reversible=True)
    module(board(image="west.png"), east, images={"west.png": png(260, 500)})
    game(
        piece(1, "west", "0203"),
        piece(2, "east", (260 + 82, 180)),
        piece(3, "out", (900, 9)),
        layout="Valley\t0\t0\tEast\t1\t0",
    )
    assert hexes() == {"west": "0203", "east": "2203", "out": "offboard"}
    game(piece(2, "east", (260 + 500 - 82, 500 - 180)), layout="Valley\t0\t0\tEast/rev\t1\t0")
    assert hexes() == {"east": "2203"}


def test_zones_are_named(hexes):
    path = module(board(zoned(box("Turn Track", 0, 400, 500, 500))))
    game(piece(1, "turn", (50, 450)), piece(2, "unit", "0203"))
    assert hexes() == {"turn": "Turn Track", "unit": "0203"}
    assert fs.import_map(path).vassal.off_map == ["offboard", "Turn Track"]


def test_a_point_has_the_name_of_the_nearest_region(hexes):
    towns = (element(f"{GRIDS}Region", name=name, originx=x, originy=50) for name, x in (("Metz", 50), ("Sedan", 200)))
    module(board(element(f"{GRIDS}RegionGrid", *towns)))
    game(piece(1, "west", (120, 300)), piece(2, "east", (130, 0)))
    assert hexes() == {"west": "Metz", "east": "Sedan"}


def test_a_chain_of_traits_is_read_as_it_was_written():
    def token(text):
        is_quoted = text.endswith("\\") or (text.startswith("'") and text.endswith("'"))
        return f"'{text}'" if is_quoted else text

    dice = random.Random(1)
    for _ in range(3000):
        *outer, text = parts = ["".join(dice.choices("a'\\\t", k=dice.randrange(4))) for _ in range(dice.randint(1, 5))]
        text = joined("\t", token(text))
        for part in reversed(outer):
            text = joined("\t", token(part), token(text))
        assert chain(text) == parts


def test_secrets_stay_secret(cli, hexes, caplog):
    module()
    game(
        piece(1, "plain", "0101", traits=[("hide;;;", "null"), ("obs;;;", "null;")]),
        piece(2, "invisible", "0102", traits=[("hide;;;", "swordfish")]),
        piece(3, "masked", "0103", traits=[("obs;;;", "swordfish;")]),
        piece(4, "held", (5, 5), map="Hand"),
        piece(5, "card", (5, 5), map="Dead"),
        "+/9/deck;;/Dead;5;5;true;5",
        "PLAYER\tswordfish\tname\tBlue",
        "PNOTE\tswordfish\tplans",
        log=["CHAT<name> swordfish"],
    )
    assert hexes() == {"plain": "0101"}
    assert list(hexes("--hidden")) == ["plain", "invisible", "masked", "held", "card"]
    for style, options in product(("table", "csv", "json"), ([], ["--hidden"])):
        caplog.clear()
        run = cli("pieces", "game.vsav", "--module", "game.vmod", "--format", style, *options)
        assert "swordfish" not in run.out + run.err + caplog.text
        assert ("without the hidden and masked pieces" in caplog.text) == (not options)


def test_traits(listed):
    module()
    layer = joined(";", "emb2", *[""] * 15, "full.png,half.png", "Full,Reduced", "", "Steps")
    game(piece(1, "unit", "0101", traits=[(layer, "2;"), ("PROP;Fuel;;", "3"), ("label;;", "\x07Guards")], Side="Blue"))
    assert listed()[0]["traits"] == {"label": "\x07Guards", "Fuel": "3", "Steps": "Reduced", "Side": "Blue"}


@pytest.mark.parametrize(
    ("boards", "layout", "message"),
    [
        ([board(hex_grid(numbering="org.game.OddNumbers"))], "Valley\t0\t0", "own class 'org.game.OddNumbers'"),
        ([board(element("org.game.OddGrid"))], "Valley\t0\t0", "own class 'org.game.OddGrid'"),
        ([board(hex_grid(locationFormat="$Terrain$"))], "Valley\t0\t0", "location format '$Terrain$'"),
        ([board(element(f"{GRIDS}HexGrid"))], "Valley\t0\t0", "has no numbering"),
        ([board()], "Hill\t0\t0", "no board 'Hill'"),
        ([board(image="gone.png"), board(name="East")], "Valley\t0\t0\tEast\t1\t0", "picture of 'Valley'"),
        ([board(hex_grid(vDescend=True), image="gone.png")], "Valley\t0\t0", "its numbers descend"),
    ],
)
def test_what_cannot_be_read_is_refused(refusal, boards, layout, message):
    module(*boards)
    game(piece(1, "unit", "0101"), layout=layout)
    assert message in refusal()


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"!VOBS1234", "encoding, !VOBS, is not known"),
        (b"!VCSK5axyz", "damaged"),
        (b"begin_save\x1b+/1/piece", "not a whole"),
        (b"begin_save\x1b+/swordfish\x1bend_save", "command 2 is damaged"),
        (b"begin_save\x1b" + b"LOG\t" * 300 + b"\x1bend_save", "nested past the limit"),
        (b"begin_save end_save" + bytes(1 << 20), "past the limit of 1 MB"),
        (b"begin_save\x1b+/1/piece;;;;a/Field;130\x1bend_save", "command 2 is damaged"),
        (b"begin_save\x1b+/1/piece;;;;a/Field;1;" + b"9" * 400 + b"\x1bend_save", "command 2 is damaged"),
        (b"begin_save\x1b+/1/piece;;;;a/Field;1;1\x1bend_save\x1bLOG\tM/1/Field/238/2", "command 4 is damaged"),
    ],
    ids=range(9),
)
def test_a_bad_save_is_refused(refusal, monkeypatch, saved, message):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    module()
    with zipfile.ZipFile("game.vsav", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("savedGame", saved)
    assert message in (said := refusal())
    assert "game.vsav" in said
    assert "swordfish" not in said


def test_another_games_module_is_refused(refusal):
    module()
    game(piece(1, "unit", "0101", map="Europe"))
    assert "is that the right module?" in refusal()
