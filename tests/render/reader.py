"""What the tests of the page do to it in a browser."""

import shutil

import pytest

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
PINK = (255, 90, 209)
CYAN = (25, 224, 255)
ALARM = (255, 45, 31)
VEILED = (194, 191, 179)
ORANGE = (255, 176, 0)
CROSS_RED = (179, 38, 30)


class Reader:
    """Somebody with the page open."""

    def __init__(self, page, grid):
        self.page, self.grid = page, grid

    @property
    def view(self):
        return self.page.evaluate("[...camera.centre, camera.scale]")

    @property
    def answer(self):
        return self.page.inner_text("#answer")

    @property
    def rows(self):
        return self.page.eval_on_selector_all("#list .row", "rows => rows.map(row => row.textContent)")

    def spot(self, label):
        """In the window."""
        x, y = self.page.evaluate("hex => camera.toScreen(centreOf(hex))", self.grid.index(label))
        box = self.page.locator("#map").bounding_box()
        return box["x"] + x, box["y"] + y

    def click(self, label):
        self.page.mouse.click(*self.spot(label))

    def find(self, text):
        self.page.fill("#search", text)
        self.page.keyboard.press("Enter")

    def settle(self):
        self.page.wait_for_function("camera.canvas.ariaBusy === 'false'")

    def pixels(self, label, colour, reach=19, at=(0, 0)):
        """How many of the finished canvas have this colour, in a square round a point of that hex."""
        self.settle()
        script = """([hex, colour, reach, offset]) => {
            const half = reach * camera.scale * devicePixelRatio;
            const point = centreOf(hex).map((at, axis) => at + offset[axis]);
            const [x, y] = camera.toScreen(point).map(at => at * devicePixelRatio);
            const { data } = camera.pen.getImageData(x - half, y - half, 2 * half, 2 * half);
            return data.filter((_, at) => at % 4 === 0 && colour.every((part, n) => Math.abs(data[at + n] - part) < 6)).length;
        }"""
        return self.page.evaluate(script, [self.grid.index(label), colour, reach, at])
