"""The transport that a unit needs, and how far each line runs when its side has too little."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from fastsupply.colonial.records import Force
from fastsupply.colonial.tables import FLYING, GARRISON, USUAL_FORMATION


def _further_stage(force: Force) -> Fraction:
    if force.formation == GARRISON and not force.row["weekly"]:
        return force.formations[USUAL_FORMATION[force.arm]]["weekly"] * force.size
    return force.needs("weekly")


def line_transport(force: Force, stages: int) -> Fraction:
    """The transport that a line needs. The unit's weekly transport carries a week's supply over one stage."""
    return force.needs("weekly") + _further_stage(force) * (stages - 1) if stages else Fraction(0)


def load_transport(force: Force) -> Fraction:
    """A load needs the unit's weekly transport once for each week's supply in it, and keeps that as it is eaten."""
    weeks = force.carried / supply if (supply := force.needs("supply")) else Fraction(0)
    least = Fraction(force.formation == FLYING)
    return max(force.needs("weekly") * max(weeks, least), force.load_transport)


def _needs_line(force: Force) -> bool:
    return force.has_line and not 0 < force.needs("supply") <= force.carried


def transport_of(force: Force) -> Fraction:
    """All the transport that a unit needs: for its baggage, its load and, unless that lasts the week, its line."""
    line = line_transport(force, force.stages) if _needs_line(force) else 0
    return force.needs("integral") + load_transport(force) + line


def most_transport(force: Force) -> Fraction:
    """What the unit may come to need, as its load is eaten."""
    return transport_of(replace(force, carried=Fraction(0), load_transport=load_transport(force)))


def working_stages(forces: Sequence[Force], passed: Mapping[str, Sequence[int]], transport: Fraction) -> dict[str, int]:
    """The number of stages that each unit's line has transport for this week.

    For each unit, `passed` gives the stage of every hex in which it may need its line.
    """
    spare = max(transport - sum(force.needs("integral") + load_transport(force) for force in forces), Fraction(0))
    working = {}
    for force in sorted((force for force in forces if force.has_line), key=lambda force: not _needs_line(force)):
        further = _further_stage(force)
        beyond_first = spare - force.needs("weekly")
        stages = 0 if beyond_first < 0 else min(1 + beyond_first // further, force.stages) if further else force.stages
        working[force.id] = stages
        # No transport is spent on a stage that would not reach the unit.
        used = max((stage for stage in passed[force.id] if stage <= stages), default=0)
        spare -= line_transport(force, used)
    return working
