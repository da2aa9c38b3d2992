"""An explanation whose path changes from one mode of travel to another."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsupply.game.explanation import Explanation
from fastsupply.game.supply import Supply


class Exemption(str):
    """A cause that is no lack of supply, since the question does not arise."""


@dataclass(frozen=True, kw_only=True)
class RouteExplanation(Explanation):
    """`legs` are (mode, places) from the source outward; a place is a label, or a hexside as `a/b`.

    Each of `remedies` is a list of actions that together restore supply.
    """

    via: str | None = None
    legs: tuple[tuple[str, tuple[str, ...]], ...] = ()
    notes: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()
    remedies: tuple[tuple[str, ...], ...] = ()
    blockers: tuple[str, ...] = ()
    path: tuple[str, ...] = ()

    def __str__(self) -> str:
        legs = [f"{mode:8}  {' '.join(places)}" for mode, places in self.legs]
        return written_out(self, self.remedies, legs, notes=self.notes)


def written_out(
    explanation: Explanation,
    remedies: Iterable[Iterable[str]],
    legs: Iterable[str],
    *,
    grade: str | None = None,
    notes: Iterable[str] = (),
) -> str:
    """A heading, and indented lines under it."""
    subject, causes = explanation.unit + (f" at {explanation.hex}" if explanation.hex else ""), explanation.causes
    if causes and isinstance(causes[0], Exemption):
        return f"{subject}: {causes[0]}"
    head = f"{subject} is {'in' if explanation.supplied else 'out of'} supply"
    actions = [f"{'or' if n else 'remedy'}: {'; '.join(each)}" for n, each in enumerate(remedies)]
    return "\n  ".join([head + (f", with the grade {grade}" if grade else ""), *notes, *causes, *actions, *legs])


def hopeless(supply: Supply[Any], unit: int) -> str | None:
    """The cause, if it needs no search to find."""
    program, units, hex = supply.program, supply.scenario.units, int(supply.stations[unit])
    if not program.friendly[unit]:
        return Exemption(f"it is {units.side[unit]}, and this is {supply.side} supply")
    if hex < 0:
        return "it is off the map"
    if not program.land.item(hex):
        return f"{program.builder.grid.label(hex)} is water"
    return None if supply.hexes_in(program.sources).any() else f"the {supply.side} side has no source"


def enemies_in_the_way(supply: Supply[Any], unit: int) -> list[int]:
    """If the unit would trace with no enemy on the map, some enemies whose removal is enough, none of them needless."""
    solver, position = supply.solver, supply.position.copy()
    enemies = np.flatnonzero(~supply.program.friendly & (position >= 0))
    position[enemies] = -1
    if not solver.solve_many([position])[0, unit]:
        return []

    def put_back(group: np.ndarray) -> list[int]:
        """Halving finds the few that matter in a few solves each."""
        position[group] = supply.position[group]
        if solver.solve_many([position])[0, unit]:
            return []
        position[group] = -1
        return (
            group.tolist()
            if len(group) == 1
            else [each for half in np.array_split(group, 2) for each in put_back(half)]
        )

    return put_back(enemies)
