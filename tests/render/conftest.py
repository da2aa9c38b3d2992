import shutil

import pytest

import fastsupply as fs
from tests.render.reader import Reader


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def desktop(browser):
    return browser.new_page(viewport={"width": 1200, "height": 760})


@pytest.fixture
def show(desktop, tmp_path):
    """Opens a picture. The page may raise no error, and ask for nothing beyond itself."""
    trouble = []

    def show(subject, page=desktop, **options):
        fs.draw(subject, path := tmp_path / "a.html", **options)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: request.url.endswith("a.html") or trouble.append(request.url))
        page.goto(path.as_uri())
        return Reader(page, (subject if isinstance(subject, fs.Scenario) else subject.scenario).map.grid)

    yield show
    assert trouble == []


@pytest.fixture(scope="module")
def supply():
    return fs.example("spearhead").moved({"11 Inf": None}).solve("axis")
