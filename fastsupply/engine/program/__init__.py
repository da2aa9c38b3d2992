"""What a game hands to the engine: its rules for one side, as a graph over sets of hexes."""

from fastsupply.engine.program.arcs import Arcs
from fastsupply.engine.program.areas import Area
from fastsupply.engine.program.builder import Builder, Live
from fastsupply.engine.program.legs import About, Hubs, Leg, Links, Way
from fastsupply.engine.program.program import Program
from fastsupply.engine.program.steps import Steps

__all__ = ["About", "Arcs", "Area", "Builder", "Hubs", "Leg", "Links", "Live", "Program", "Steps", "Way"]
