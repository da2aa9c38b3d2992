"""A small scenario file, to which a test adds its own rules."""

BOARD = """
[map]
layout = "odd-q"
first = "0101"
last = "0112"
missing = "0112"
terrain = { woods = "0103", salt-marsh = "", "Mountain Pass" = "0105", pass = "0106" }
routes = { road = ["0101 0102 0103 0104"] }
hexsides = { river = "0104/0105" }

[sources]
blue = "0101"

[markers]
mined = ""

[hexside_markers]
blown = "0102>0103"

[[units]]
id = "HQ"
side = "blue"
hex = "0104"
kind = "hq"
range = 3

[[units]]
id = "Foot"
side = "blue"
hex = "0107"
kind = "foot"
allowance = 0

[[units]]
id = "Foe"
side = "red"
hex = "0111"
"""
TOP = 'format = 1\nrules = "custom"\nsides = ["blue", "red"]\n'


def scenario_file(folder, supply, *, top="", board=BOARD):
    """`supply` is the text under `[supply]`. Unless it lists legs, there is one of any length."""
    legs = "" if "legs" in supply else 'legs = [{ name = "line" }]\n'
    path = folder / "game.toml"
    path.write_text(f"{TOP}{top}\n[supply]\n{legs}{supply}\n{board}", encoding="utf-8")
    return path


def leg(keys):
    return f'legs = [{{ name = "line", {keys} }}]'
