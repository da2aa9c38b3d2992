"""The page under real use: history, double clicks, other screens, and crowded maps."""

import json
import re

import numpy as np
import pytest

import fastsupply as fs
from fastsupply import custom, whatif
from tests.render.reader import ALARM, CROSS_RED, ORANGE, PINK, Reader, needs_chromium
from tests.render.test_marks import column, surrounded

pytestmark = needs_chromium
DESKTOP = {"viewport": {"width": 1200, "height": 760}}
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
PHONE_ON_ITS_SIDE = PHONE | {"viewport": {"width": 740, "height": 360}}


@pytest.fixture
def screen(browser):
    pages = []

    def screen(options):
        pages.append(browser.new_page(**options))
        return pages[-1]

    yield screen
    for page in pages:
        page.close()


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_after_back_every_control_agrees_with_the_page(show, supply, screen, tmp_path):
    reader = show(supply, screen(DESKTOP))
    page = reader.page
    page.get_by_role("checkbox", name="units").uncheck()
    page.get_by_role("button", name="enemy ZOC").click()
    page.fill("#search", "pz")
    (tmp_path / "not-a.html").write_text("elsewhere")
    page.goto((tmp_path / "not-a.html").as_uri())
    page.go_back()
    reader.settle()
    assert (len(reader.rows) == len(supply.position)) == (page.input_value("#search") == "")
    box = page.get_by_role("checkbox", name="units")
    for _ in range(3):
        assert bool(reader.pixels("4216", ORANGE)) == box.is_checked()
        box.click()


def test_controls_that_a_browser_restores_in_silence_take_effect(show, supply):
    reader = show(supply)
    reader.page.get_by_role("checkbox", name="units").evaluate("box => box.checked = false")
    reader.page.evaluate("search.value = '4 pz'; dispatchEvent(new PageTransitionEvent('pageshow'))")
    assert reader.rows[0].startswith("4 Pz") and not reader.pixels("4216", ORANGE)


def test_no_row_moves_when_one_is_clicked(show):
    reader = show(fs.example("spearhead").added(["axis"] * 3, ["3915"] * 3).solve("axis"))
    tops = "rows => rows.map(row => row.getBoundingClientRect().top)"
    before = reader.page.locator("#list .row").evaluate_all(tops)
    reader.page.locator("#list .row").nth(3).click()
    assert reader.page.locator("#list .row").evaluate_all(tops) == before
    reader.find("4 Pz")
    before = reader.page.locator("#answer .row").evaluate_all(tops)
    reader.page.locator("#answer .row").nth(2).click()
    assert reader.page.locator("#answer .row").evaluate_all(tops) == before


@pytest.mark.parametrize("options", [DESKTOP, PHONE], ids=["mouse", "finger"])
def test_a_double_click_selects_the_unit_that_it_began_on(show, screen, options):
    scenario = column(*[2] * 8)
    for number in range(4):
        reader = show(scenario.solve("blue"), screen(options))
        reader.settle()
        spot = middle(reader.page.locator("#list .row").nth(number))
        if options is PHONE:
            reader.page.touchscreen.tap(*spot)
            reader.page.touchscreen.tap(*spot)
        else:
            reader.page.mouse.dblclick(*spot)
        assert reader.page.inner_text(".account").startswith(f"{scenario.units.id[number]} at ")


def test_a_double_click_on_show_more_selects_nothing(show):
    reader = show(column(*[2] * 410))
    more = reader.page.get_by_text("Show more")
    more.scroll_into_view_if_needed()
    reader.page.mouse.dblclick(*middle(more))
    assert len(reader.rows) == 410 and reader.answer == ""


def test_a_tap_on_the_words_beside_a_box_is_not_taken_for_a_double_tap(show, supply, screen):
    page = show(supply, screen(PHONE)).page
    page.get_by_role("button", name="Legend").tap()
    page.locator("#layers label", has_text="hex numbers").tap()
    assert not page.get_by_label("hex numbers").is_checked()


def test_the_map_and_the_legend_follow_the_pixel_ratio(show, supply, screen):
    reader = show(supply, screen(DESKTOP))
    page = reader.page
    session = page.context.new_cdp_session(page)
    for ratio in (2, 1, 1.5):
        metrics = DESKTOP["viewport"] | {"deviceScaleFactor": ratio, "mobile": False}
        session.send("Emulation.setDeviceMetricsOverride", metrics)
        page.keyboard.press("0")  # an emulated change sends the page no event
        page.wait_for_function(
            """ratio => [...document.querySelectorAll("canvas")].every(
                canvas => Math.abs(canvas.width - ratio * canvas.getBoundingClientRect().width) <= 1)""",
            arg=ratio,
            timeout=10_000,
        )
        assert reader.pixels("4216", ORANGE)


def test_a_path_a_blocker_and_an_exposed_unit_show_among_counters(show):
    reader = show(column(1, 2, 3, 4).solve("blue"))
    reader.find("U3")
    assert reader.pixels("0103", PINK, reach=13) > 50
    supply = surrounded().solve("axis")
    reader = show(supply, unit="Lost")
    blocker = reader.grid.label(supply.stations[supply.scenario.units.index(supply.explain(0).blockers[0])])
    assert reader.pixels(blocker, ALARM, reach=1.5, at=(17, 5)) and reader.pixels(blocker, ALARM, reach=1.5, at=(5, 17))
    reader = show(column(2, 2, 2).solve("blue"), answer=np.ones(3, bool))
    assert reader.pixels("0103", PINK, reach=1.5, at=(14, 14))


def test_the_unit_that_is_found_lies_on_top_of_its_stack(show):
    scenario = column(5, 5, 5, range=[1, 9, 9])
    reader = show(scenario.solve("blue"))
    reader.page.evaluate(
        """() => {
            const write = CanvasRenderingContext2D.prototype.fillText;
            window.written = new Set();
            CanvasRenderingContext2D.prototype.fillText = function (words, ...rest) {
                if (words.startsWith("U") && !camera.backdrop.unfinished) written.add(words);
                write.call(this, words, ...rest);
            };
        }"""
    )

    def on_top(act):
        reader.settle()
        reader.page.evaluate("written.clear()")
        act()
        return bool(reader.pixels("0106", CROSS_RED)), reader.page.evaluate("[...written]")

    assert on_top(lambda: reader.find("U2")) == (False, ["U2"])
    assert reader.page.locator("#answer .row .name").all_inner_texts() == ["U2", "U0", "U1"]
    assert on_top(lambda: reader.page.locator("#answer .row").last.click()) == (False, ["U1"])
    assert on_top(lambda: reader.click("0106")) == (False, ["U1"])
    assert on_top(lambda: reader.find("0101")) == (True, ["U0"])


def test_grades_badges_and_properties_can_be_searched_for(show):
    grades = [custom.Grade("supplied", "cost(line) <= 2"), custom.Grade("unsupplied", True)]
    scenario = column(1, 2, 7, grades=grades, kind=["foot", "motor", "motor"])
    reader = show(scenario.replace(looks={"unsupplied": {"label": "Starving"}}).solve("blue"))
    expected = {"Supplied": "U0 U1", "grade supplied": "U0 U1", "unsupplied": "U2", "starv": "U2", "motor": "U1 U2"}
    for query, names in expected.items():
        reader.page.fill("#search", query)
        assert reader.page.locator("#list .name").all_inner_texts() == names.split()


def test_a_what_if_page_states_its_sampling_and_agrees_with_the_command(cli, desktop, tmp_path):
    arguments = ["example:spearhead", "--side", "axis"]
    assert cli("render", *arguments, "--what-if", "-o", tmp_path / "a.html").code == 0
    report = json.loads(cli("what-if", *arguments, "--format", "json", "--show", "units", "--show", "hexes").out)
    desktop.goto((tmp_path / "a.html").as_uri())
    reader = Reader(desktop, fs.example("spearhead").map.grid)
    assert f"{report['worlds']:,} worlds, seed {report['seed']}" in desktop.inner_text("header")
    for rows, key, words in ((report["units"], "id", "unit's chance of supply: "), (report["hexes"], "hex", "\n")):
        doubtful = [row for row in rows if 0.02 < row["probability"] < 0.98]
        assert doubtful
        for row in doubtful[:4]:
            reader.find(row[key])
            assert f"{words}{row['probability']:.0%}" in reader.answer


def test_a_unit_that_needs_no_supply_is_never_called_cut_off(show):
    scenario = fs.example("civil-war")
    reader = show(scenario.solve("union"), values=whatif.run(scenario, "union", worlds=64))
    reader.page.fill("#search", "cut off")
    assert len(reader.rows) == 1 and "7 of 8 units trace" in reader.page.inner_text("header")
    reader.find("Gulf Squadron")
    assert "needs no supply" in reader.answer and not reader.pixels("1420", CROSS_RED)
    assert not re.search("cut off|out of supply|chance", reader.page.inner_text(".account"))


@pytest.mark.parametrize("options", [PHONE, PHONE_ON_ITS_SIDE], ids=["upright", "on its side"])
def test_a_phone_shows_that_a_panel_goes_on_until_its_end(show, screen, options):
    scenario = fs.example("spearhead").added(["axis"] * 9, ["4216"] * 9)
    reader = show(scenario.solve("axis"), screen(options), unit="3 Pz")
    page = reader.page
    cue = "getComputedStyle(document.querySelector(panel), '::after').content.includes('more')"
    for tab, panel in (("Selection", "#stack"), ("Selection", "#chosen"), ("Units", "#units"), ("Legend", "footer")):
        page.get_by_role("button", name=tab, exact=True).tap()
        page.wait_for_function(f"panel => {cue}", arg=panel, timeout=10_000)
        page.eval_on_selector(panel, "panel => panel.scrollTo(0, panel.scrollHeight)")
        page.wait_for_function(f"panel => !{cue}", arg=panel, timeout=10_000)


def test_places_links_and_a_path_across_the_seam(show):
    reader = show(fs.example("round-world").solve("league"), unit="Border Watch")
    assert reader.pixels("2403", PINK) and reader.pixels("0103", PINK) and not reader.pixels("1203", PINK)
    reader.page.fill("#search", "cape ember")
    reader.page.press("#search", "Enter")
    assert re.search(r"Hex 1008 \(Cape Ember\).*Links\s+convoy", reader.page.inner_text("#place"), re.S)
