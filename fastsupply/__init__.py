"""Which units are in supply on a hex wargame map: exact, and fast."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from fastsupply.board.grid import Grid
from fastsupply.board.map import Hexside, Map, Terrain
from fastsupply.board.units import Units
from fastsupply.engine.solver import Solver
from fastsupply.errors import ScenarioError
from fastsupply.examples import example
from fastsupply.formats import load, save
from fastsupply.game.registry import PACKAGES as _PACKAGES
from fastsupply.game.scenario import Scenario
from fastsupply.game.supply import Supply
from fastsupply.values import Drawable as _Drawable
from fastsupply.version import __version__ as __version__

if _TYPE_CHECKING:
    from fastsupply import whatif
    from fastsupply.engine.analysis.answers import Advance, Cut, Damage, Placement, Repair
    from fastsupply.engine.searcher import Search
    from fastsupply.formats.imports import import_map
    from fastsupply.render import draw
    from fastsupply.render.chart import plot

__all__ = [
    "Advance",
    "Cut",
    "Damage",
    "Grid",
    "Hexside",
    "Map",
    "Placement",
    "Repair",
    "Scenario",
    "ScenarioError",
    "Search",
    "Solver",
    "Supply",
    "Terrain",
    "Units",
    "draw",
    "example",
    "import_map",
    "load",
    "plot",
    "save",
    "whatif",
]
_GAMES = [package.rpartition(".")[2] for package in _PACKAGES.values()]
__all__ += _GAMES

# What a plain solve does not need is imported when it is first named.
_LATER_PACKAGES = (*_GAMES, "whatif", "render")
_LATER_NAMES = {
    **dict.fromkeys(("Advance", "Cut", "Damage", "Placement", "Repair"), "engine.analysis.answers"),
    "Search": "engine.searcher",
    "draw": "render",
    "plot": "render.chart",
    "import_map": "formats.imports",
}


def __getattr__(name: str) -> _Any:
    if name in _LATER_PACKAGES:
        return _import_module(f"{__name__}.{name}")
    if name in _LATER_NAMES:
        return globals().setdefault(name, getattr(_import_module(f"{__name__}.{_LATER_NAMES[name]}"), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def _for_notebook(subject: _Drawable) -> dict[str, _Any]:
    from fastsupply.render import for_notebook

    return for_notebook(subject)


_Drawable.notebook_hook = _for_notebook
