"""Which units are in supply on a hex wargame map: exact, and fast."""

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
from fastsupply.render import draw

__version__ = "0.1.0"
__all__ = [
    "Grid",
    "Hexside",
    "Map",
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
]
