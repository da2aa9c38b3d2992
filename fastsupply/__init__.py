"""Which units are in supply on a hex wargame map: exact, and fast."""

from importlib import import_module as _import_module
from typing import Any as _Any

from fastsupply import whatif
from fastsupply.board.grid import Grid
from fastsupply.board.map import Hexside, Map, Terrain
from fastsupply.board.units import Units
from fastsupply.engine.search import Search
from fastsupply.engine.solver import Solver
from fastsupply.engine.supply import Supply
from fastsupply.errors import ScenarioError
from fastsupply.examples import example
from fastsupply.formats import load, save
from fastsupply.formats.imports import import_map
from fastsupply.game.registry import PACKAGES as _PACKAGES
from fastsupply.game.scenario import Scenario
from fastsupply.render import draw
from fastsupply.render import for_notebook as _for_notebook
from fastsupply.values import Drawable as _Drawable
from fastsupply.version import __version__ as __version__

__all__ = [
    "Grid",
    "Hexside",
    "Map",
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
    "save",
    "whatif",
]
_GAMES = {package.rpartition(".")[2]: package for package in _PACKAGES.values()}
__all__ += list(_GAMES)
_Drawable.notebook_hook = _for_notebook


def __getattr__(name: str) -> _Any:
    """A game's package is imported when it is first named."""
    if name not in _GAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _import_module(_GAMES[name])


def __dir__() -> list[str]:
    return sorted({*globals(), *_GAMES})
