"""Pictures of a scenario and its supply. docs/pictures.md is the guide."""

import os
from pathlib import Path
from typing import Any

from fastsupply.errors import ScenarioError, located
from fastsupply.formats.files import checked_path, reporting_os_errors, write_atomically
from fastsupply.game.scenario import Scenario
from fastsupply.render import html, png, svg
from fastsupply.render.view import View

_NOTEBOOK_HEXES = 10_000
_FORMS = {".svg": svg, ".html": html, ".png": png}


def check_picture(scenario: Scenario, path: Path) -> None:
    """Refuse a picture that cannot be drawn. An overlay may take long, so its maker asks first."""
    with located(path):
        if path.suffix.lower() not in _FORMS:
            raise ScenarioError("a picture's name must end in .svg, .html or .png")
        _FORMS[path.suffix.lower()].check(scenario)


def draw(
    subject: Any,
    path: str | os.PathLike[str],
    *,
    unit: str | int | None = None,
    values: Any = None,
    caption: str = "",
    answer: Any = None,
) -> None:
    """Draw a scenario, or the result of a solve, as .svg, .html or .png.

    `unit` adds that unit's path. `values` is a number for each hex or for each unit, which `caption` explains.
    `answer` marks the hexes and the units of a best cut or repair.
    """
    path, view = checked_path(path), View(subject, unit, values, caption, answer)
    check_picture(view.scenario, path)
    with located(path), reporting_os_errors():
        picture = _FORMS[path.suffix.lower()].write(view)
        with write_atomically(path) as file:
            file.write(picture)


def for_notebook(subject: Any) -> dict[str, Any]:
    view = View(subject)
    if view.grid.size <= _NOTEBOOK_HEXES:
        return {"image/svg+xml": svg.write(view).decode()}
    try:
        return {"image/png": png.write(view)}
    except ScenarioError:
        return {}
