"""The HTML page, in a real browser."""

import math
import re

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import whatif
from tests.render.reader import ALARM, CYAN, PINK, VEILED, needs_chromium
from tests.render.test_pictures import NASTY, nasty_supply

pytestmark = needs_chromium


def test_the_list_has_every_unit_with_those_cut_off_first(show, supply):
    reader = show(supply)
    assert reader.rows[0] == "3 Pz 4216 cut off" and "11 Inf  off the map" in reader.rows
    assert len(reader.rows) == len(supply.position) and reader.rows[-1].endswith("soviet")
    reader.page.fill("#search", "PZ-1")
    assert {"17 Pz 3115 in supply", "18 Pz 2514 in supply"} <= set(reader.rows) and len(reader.rows) < 6
    reader.find("4 pz")
    assert "4 Pz at 3915 is in supply" in reader.answer
    box = reader.page.locator("#map").bounding_box()
    assert reader.spot("3915") == pytest.approx((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))
    reader.find("11 inf")
    assert "it is off the map" in reader.answer
    reader.find("nobody")
    assert reader.page.inner_text("#count") == "No unit or hex here matches that."


@pytest.mark.parametrize("numbering", [None, "{row:A}{column}"])
def test_go_to_a_hex(show, numbering):
    grid = fs.Grid(9, 12, "even-r", first="A1" if numbering else "001001", numbering=numbering)
    reader = show(fs.eastfront.Scenario(fs.Map.from_features(grid), fs.Units([], [])))
    for text in ["c7", " C07"] if numbering else ["007003", "7003", "7.3", "0703"]:
        reader.page.keyboard.press("Escape")
        reader.find(text)
        assert reader.answer.startswith(f"Hex {grid.label(30)}\n")


def test_the_search_reads_names_and_labels_as_a_file_does(show):
    sheet = {"first": "0101", "last": "0404"}
    grid = fs.Grid.from_sheets({"A": sheet, "B": sheet | {"right": 3}, "C": sheet | {"down": 9}}, "odd-q")
    units = fs.Units(["axis"], [grid.index("A0101")], id=["Großdeutschland"])
    reader = show(fs.eastfront.Scenario(fs.Map.from_features(grid), units))
    for text in ("B0102", "b0104", "B0202", "A0401"):
        reader.find(text)
        assert reader.answer.startswith(f"Hex {grid.label(grid.index(text))}\n")
    reader.page.fill("#search", "grossd")
    assert reader.rows == ["Großdeutschland A0101 axis"]


@pytest.mark.parametrize("layout", ["odd-q", "even-q", "odd-r", "even-r"])
def test_a_click_gives_a_hexs_label_terrain_legs_and_value(show, layout):
    scenario = fs.eastfront.generate(14, 20, seed=3, layout=layout)
    supply, grid = scenario.solve("axis"), scenario.map.grid
    reader = show(supply, values=np.arange(grid.size).reshape(grid.shape), caption="number", region=np.array([20, 278]))
    for hex in (20, 62, 278):
        reader.click(grid.label(hex))
        facts = dict(zip(*(reader.page.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))
        terrain = [kind.name.lower().replace("_", " ") for kind in fs.Terrain(scenario.map.terrain.item(hex))]
        legs = [leg for leg in supply.layer_names if supply.layer(leg).item(hex)]
        assert reader.answer.startswith(f"Hex {grid.label(hex)}\n") and facts["number"] == str(hex)
        assert (facts["Terrain"], facts["Legs"]) == (", ".join(terrain) or "clear", ", ".join(legs) or "none")


def test_hexes_of_dark_terrain_answer_like_any_other(show):
    scenario = fs.example("relays").replace(looks={"town": "#101010"})
    grid, towns = scenario.map.grid, np.flatnonzero(scenario.map.hexes_named("town"))
    reader = show(scenario.solve(scenario.sides[0]), values=np.arange(grid.size).reshape(grid.shape), caption="number")
    for hex in (towns[0], towns[0] + 1, towns[-1]):
        reader.find(grid.label(hex))
        assert f"Hex {grid.label(hex)}\n" in reader.answer and f"number\n{hex}" in reader.answer


def test_a_path_is_drawn_and_folded_until_escape(show, supply):
    reader, path = show(supply), supply.explain("4 Pz").path
    reader.find("4 Pz")
    assert reader.pixels(path[-2], PINK) and path[5] not in reader.answer
    reader.page.click("#answer summary")
    assert " ".join(supply.explain("4 Pz").legs["rail"]) in reader.answer
    reader.page.keyboard.press("Escape")
    assert reader.answer == "" and not reader.pixels(path[-2], PINK)


def test_the_hexes_and_enemies_that_an_explanation_names_are_marked(show, supply):
    reader = show(supply, unit="3 Pz")
    named = dict.fromkeys(re.findall(r"\d{4}", str(supply.explain("3 Pz")).partition("\n")[2]))
    assert reader.page.locator(".named button").all_text_contents() == list(named)
    reader.page.locator(".named button", has_text="3811").dispatch_event("click")
    assert reader.pixels("3811", CYAN) and reader.pixels("3711", ALARM) and not reader.pixels("3813", CYAN)
    reader.page.keyboard.press("Escape")
    reader.page.click("#fit")
    assert not reader.pixels("3811", CYAN)


def test_a_stacks_panel_starts_at_the_top(show):
    scenario = fs.example("spearhead").added(["axis"] * 450, ["3915"] * 450)
    reader = show(scenario.solve("axis"))
    for _ in range(2):
        reader.click("3915")
        assert reader.page.evaluate("stack.scrollTop") == 0 and reader.page.locator("#answer .row").count() == 451
        reader.page.locator("#answer .row").last.click()
        assert reader.page.evaluate("stack.scrollTop") > 0 and reader.page.locator(".account").count() == 1
    reader.page.get_by_text("Show more").click()
    assert len(reader.rows) == len(scenario.units)


def test_zoom_follows_the_wheel_within_limits_and_leaves_the_words_alone(show, supply):
    reader = show(supply)
    page, sizes = (
        reader.page,
        "['h1', '#legend'].map(each => document.querySelector(each).getBoundingClientRect().toJSON())",
    )
    whole, words, spot = reader.view, page.evaluate(sizes), [round(each) for each in reader.spot("1010")]

    def turn(pixels):
        before = reader.view[2]
        page.dispatch_event("#map", "wheel", {"deltaY": pixels, "clientX": spot[0], "clientY": spot[1]})
        return math.log(reader.view[2] / before)

    assert turn(-100) == pytest.approx(20 * turn(-5)) and 0 < turn(-(10**6)) < 1
    assert reader.spot("1010") == pytest.approx(spot, abs=2)
    assert [turn(-300) for _ in range(5)][-1] == 0 and page.evaluate(sizes) == words
    assert [turn(300) for _ in range(8)][-1] == 0 and reader.view[2] == whole[2] / 2
    page.click("#fit")
    assert reader.view == whole


def test_a_drag_pans_without_selecting_or_painting_the_map_again(show, supply):
    reader = show(supply)
    mouse, (x, y) = reader.page.mouse, reader.spot("2020")
    assert reader.pixels("4525", VEILED)
    reader.page.evaluate("window.before = new Set(camera.sheet.tiles.values())")
    mouse.move(x, y)
    mouse.down()
    mouse.move(x - 60, y - 30, steps=3)
    mouse.up()
    assert reader.spot("2020") == pytest.approx((x - 60, y - 30), abs=1) and reader.answer == ""
    assert reader.pixels("4525", VEILED) and reader.page.evaluate(
        "[...camera.sheet.tiles.values()].every(it => before.has(it))"
    )


def test_the_keyboard_alone_is_enough(show, supply):
    reader = show(supply)
    press, (x, y, scale) = reader.page.keyboard.press, reader.view
    for key in ("ArrowRight", "ArrowUp", "+"):
        press(key)
    assert reader.view[0] > x and reader.view[1] < y and reader.view[2] > scale
    press("Tab")
    press("Enter")
    assert reader.answer.startswith("Hex ")
    for key in ("Escape", *["Tab"] * 6, "Enter"):
        press(key)
    assert "3 Pz at 4216 is out of supply" in reader.answer
    for key in ("ArrowDown", "Enter"):
        press(key)
    assert f"{reader.rows[1].rsplit(' ', 3)[0]} at " in reader.answer
    for key in ("/", *"4 Pz", "ArrowDown", "Enter"):
        press(key)
    assert "4 Pz at 3915 is in supply" in reader.answer


def test_a_phone(browser, show, supply):
    page = browser.new_page(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
    reader = show(supply, page)
    box, scale = page.locator("#map").bounding_box(), reader.view[2]
    assert box["width"] == 390 == page.evaluate("document.documentElement.scrollWidth") and box["height"] > 380
    touch = page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)):
        fingers = [{"x": 195 + way * apart, "y": 250} for way in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert reader.view[2] == pytest.approx(3 * scale) and reader.answer == ""
    page.touchscreen.tap(*reader.spot("2514"))
    assert "18 Pz at 2514 is in supply" in reader.answer and page.is_visible(".account")
    page.get_by_role("button", name="Legend").tap()
    assert page.get_by_role("button", name="out of reach").is_visible() and page.locator("#map").bounding_box() == box
    page.close()


def test_a_hex_with_no_chance_is_shaded_and_layers_can_be_hidden(show):
    scenario = fs.example("spearhead").replace(what_if=whatif.WhatIf(weather={"mud": 1}))
    chances = whatif.run(scenario, "axis", worlds=64).hex_probability
    reader = show(scenario.solve("axis"), values=chances, caption="chance")
    reader.find("3406")
    assert "in supply" in reader.answer and reader.answer.endswith("chance\n0%") and reader.pixels("3406", VEILED) > 500
    reader.page.get_by_role("button", name="chance: 0%").click()
    assert reader.pixels("3406", VEILED) < 50
    white = reader.pixels("3406", (255, 255, 255))
    reader.page.get_by_label("overlay").uncheck()
    assert reader.pixels("3406", (255, 255, 255)) < white


def test_custom_rules_show_their_markers_relays_and_looks(show):
    reader = show(
        fs.example("relays").replace(looks={"wrecked": {"colour": "#010203", "shape": "square"}}).solve("north")
    )
    assert {"forest", "road", "wrecked", "railway", "draw", "extend", "throw"} <= set(
        reader.page.locator("#legend button").all_inner_texts()
    )
    reader.find("0608")
    assert "Marks\nwrecked" in reader.answer and reader.pixels("0608", (1, 2, 3))
    reader.find("1st Extender")
    assert "relay for extend; kind = extender" in reader.answer


def test_names_stay_text(show):
    reader = show(nasty_supply(), values=np.arange(len(nasty_supply().position)), caption=NASTY)
    reader.click("1841")
    assert f"{NASTY} at 1841 is out of supply" in reader.answer and any(NASTY in row for row in reader.rows)
    assert reader.page.title().strip() == NASTY and not reader.page.locator("img").count()
