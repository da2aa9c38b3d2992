"""Pictures of a scenario and its supply. docs/pictures.md is the guide.

A `View` holds the facts to show, `compose` turns them into a `Scene` of symbols on hexes, and each form writes that out.
"""

import os
from pathlib import Path
from typing import Any

from fastsupply.errors import ScenarioError, located
from fastsupply.formats.files import checked_path, reporting_os_errors, write_atomically
from fastsupply.game.scenario import Scenario

_NOTEBOOK_HEXES, _NOTEBOOK_UNITS = 2_000, 500  # with more, a notebook gets an overview
_NOTEBOOK_SIDE = 1000  # pixels


def check_picture(scenario: Scenario, path: Path, region: Any = None, size: Any = None) -> tuple[Any, Any, Any]:
    """Check a picture's form, region and size, and return them. Call this before working out a slow overlay."""
    # Every game imports this package for its symbols, and a plain solve should not wait for the rest.
    from fastsupply.render import html, png, svg
    from fastsupply.render.bounds import Region, checked_size

    region, size = Region.of(scenario.map, region), checked_size(size)
    with located(path):
        if (form := {".svg": svg, ".html": html, ".png": png}.get(path.suffix.lower())) is None:
            raise ScenarioError("a picture's name must end in .svg, .html or .png")
        form.check(scenario, region, size)
    return form, region, size


def draw(
    subject: Any,
    path: str | os.PathLike[str],
    *,
    unit: str | int | None = None,
    values: Any = None,
    caption: str = "",
    answer: Any = None,
    region: Any = None,
    size: int | tuple[int, int] | str | None = None,
    note: str = "",
) -> None:
    """Draw a scenario, or the result of a solve, as .svg, .html or .png.

    `unit` adds that unit's path or, if it is cut off, marks what stands in its way.
    `values` is a number for each hex or for each unit, and `caption` says in the legend what the numbers are.
    It may also be a what-if's outcome, which gives the chance of each hex and, in a page, of each unit, or a comparison.
    `answer` marks the hexes and the units that a planning question, such as `best_cut` or `exposed`, has found.
    `region` is a set of hexes, such as "0101..2015"; the picture shows the smallest rectangle that holds them.
    `size` is the longer side of an SVG or a PNG in pixels, or its (width, height).
    `note` is added to the heading.

    >>> supply = fs.example("spearhead").solve("axis")
    >>> fs.draw(supply, "supply.svg", unit="3 Pz")
    """
    from fastsupply.render.view import View, scenario_of

    path = checked_path(path)
    form, region, size = check_picture(scenario_of(subject), path, region, size)
    view = View(subject, unit, values, caption, answer, region, note)
    with located(path), reporting_os_errors():
        picture = form.write(view, size)
        with write_atomically(path) as file:
            file.write(picture)


def for_notebook(subject: Any) -> dict[str, Any]:
    from fastsupply.render import png, svg
    from fastsupply.render.view import View

    view = View(subject)
    if view.grid.size <= _NOTEBOOK_HEXES and len(view.units) <= _NOTEBOOK_UNITS:
        return {"image/svg+xml": svg.write(view, _NOTEBOOK_SIDE).decode()}
    try:
        return {"image/png": png.write(view, _NOTEBOOK_SIDE, is_brief=True)}
    except ScenarioError:
        return {}
