"""How long a page takes to write, and how much of a frame a pan or a zoom takes in it."""

import shutil
import statistics
import time

import numpy as np
import pytest

import fastsupply as fs
from bench.shapes import western_theatre
from bench.workloads import SEED
from fastsupply import eastfront

WRITING, MOVING = "Writing a page, 190 x 253 with 2,400 units", "One step in a page, 159 x 186"
STEPS = 40
# The browser's own clock for its main thread, which counts scripts, layout and painting.
CLOCK = "TaskDuration"
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
COUNT_FRAMES = "() => { const frame = camera.frame.bind(camera); camera.frame = () => { window.worked++; frame(); }; }"


def mostly_cut_off(theatre):
    """Its units are scattered over both sides' ground, so that most need a search for a remedy."""
    land = np.flatnonzero(~theatre.map.hexes_with(fs.Terrain.WATER))
    units = fs.Units(list(theatre.sides) * 1200, np.random.default_rng(SEED).choice(land, 2400, replace=False))
    return theatre.replace(units=units)


@pytest.mark.parametrize("row", ["Civil War, along a front", "Civil War, scattered", "East Front"])
def test_writing(note, tmp_path, row):
    """The goal for the Civil War is 10 s. The time includes the solve, and an explanation for each of a side's units."""
    scenario, side = eastfront.generate(190, 253, seed=SEED), "axis"
    if row != "East Front":
        scenario, side = western_theatre(scenario), "union"
        scenario = mostly_cut_off(scenario) if "scattered" in row else scenario
    fs.draw(fs.example("civil-war").solve("union"), tmp_path / "warm.html")
    times = []
    for _ in range(2):
        start = time.perf_counter()
        fs.draw(supply := scenario.solver(side).solve(scenario.units.hex), tmp_path / "map.html")
        times.append(time.perf_counter() - start)
    note(WRITING, row, "time", min(times))
    note(WRITING, row, "units cut off", f"{np.count_nonzero(supply.program.friendly & ~supply.supplied):,}")
    note(WRITING, row, "size", f"{(tmp_path / 'map.html').stat().st_size / 1e6:.1f} MB")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    path = tmp_path_factory.mktemp("page") / "map.html"
    fs.draw(eastfront.generate(159, 186, seed=SEED).solve("axis"), path)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1440, "height": 900})
        page.goto(path.as_uri())
        page.evaluate(COUNT_FRAMES)
        yield page


def settle(page):
    page.evaluate(TWO_FRAMES)
    page.wait_for_selector('#map[aria-busy="false"]')


@pytest.mark.parametrize(("view", "clicks"), [("whole map", 0), ("a third of its width", 3), ("close up", 6)])
@pytest.mark.parametrize("gesture", ["pan", "zoom"])
def test_moving(note, page, gesture, view, clicks):
    """The goal is one frame, 16.7 ms. A step is timed until two more frames have passed, so it includes their painting."""
    meter = page.context.new_cdp_session(page)
    meter.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent():
        return next(each["value"] for each in meter.send("Performance.getMetrics")["metrics"] if each["name"] == CLOCK)

    for button in ["#fit", *["#in"] * clicks]:
        page.click(button)
    settle(page)
    page.mouse.move(900, 400)
    if gesture == "pan":
        page.mouse.down()
    times, frames = [], []
    for step in range(STEPS):
        page.evaluate("window.worked = 0")
        before = spent()
        if gesture == "pan":
            page.mouse.move(900 - 20 * (step + 1), 400 + 5 * step)
        else:
            page.mouse.wheel(0, 100 if step // 4 % 2 else -100)
        page.evaluate(TWO_FRAMES)
        times.append(spent() - before)
        frames.append(page.evaluate("window.worked"))
    page.mouse.up()
    before = spent()
    settle(page)
    row = f"{gesture}, {view}"
    note(MOVING, row, "median", statistics.median(times))
    note(MOVING, row, "slowest", max(times))
    note(MOVING, row, "frames over which that was spread", str(frames[times.index(max(times))]))
    note(MOVING, row, "then, to sharpen", spent() - before)
