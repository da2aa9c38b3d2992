"""Pictures of a scenario and its supply. docs/pictures.md is the guide."""

import os
from typing import Any

from fastsupply.errors import ScenarioError, located
from fastsupply.formats.files import checked_path, reporting_os_errors, write_atomically
from fastsupply.render import html, png, svg
from fastsupply.render.view import View

_NOTEBOOK_HEXES = 10_000


def draw(
    subject: Any, path: str | os.PathLike[str], *, unit: str | int | None = None, values: Any = None, caption: str = ""
) -> None:
    """Draw a scenario, or the result of a solve, as .svg, .html or .png.

    `unit` adds that unit's path. `values` is a number for each hex, such as `threats()`, which `caption` explains.
    """
    path, view = checked_path(path), View(subject, unit, values, caption)
    with located(path), reporting_os_errors():
        writers = {".svg": svg.write, ".html": html.write, ".png": png.write}
        if path.suffix.lower() not in writers:
            raise ScenarioError("a picture's name must end in .svg, .html or .png")
        picture = writers[path.suffix.lower()](view)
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
