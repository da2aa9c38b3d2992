"""A result's slack, by a search back from each unit that is supplied."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.runs import Workspace, new_stacks
from fastsupply.engine.solving.reading import Reading
from fastsupply.engine.solving.recipes import Recipes
from fastsupply.engine.solving.threads import Spares
from fastsupply.engine.solving.variants import Variant
from fastsupply.kernels import margins as kernels
from fastsupply.kernels.markers import MarkerPlanes, write_all
from fastsupply.kernels.solve import solve


def recipes_of(variant: Variant) -> Recipes:
    return variant.kept("recipes", lambda: Recipes(variant.planner))


def _new_memory(
    recipes: Recipes, markers: Any, live: tuple[str, ...]
) -> tuple[Workspace, MarkerPlanes, kernels.Scorer]:
    return Workspace(recipes.plan), markers.marks_for(recipes.plan, live), recipes.new_scorer(for_every_unit=True)


def slack_by_unit(reading: Reading[Any], supplied: NDArray[np.bool_]) -> NDArray[np.float64] | None:
    """Returns None if the rules do not suit this method."""
    conditions, units = reading.conditions, len(supplied)
    variant, recipes = conditions.variant, recipes_of(conditions.variant)
    if not recipes.suit_every_unit:
        return None
    new_memory = partial(_new_memory, recipes, variant.markers, conditions.live)
    wanted, scores = np.where(supplied, recipes.for_slack, np.int32(-1)), np.zeros(units, np.int64)
    with variant.probes.kept(("slack", conditions.live), lambda: Spares(new_memory)).lent() as (space, marks, scorer):
        if conditions.live:
            write_all(marks, space.run, conditions.bits)
        solve(space.job, reading.position, space.slots, scores[:0], np.zeros(units, bool))
        kernels.score_units(
            kernels.score.address, scorer, space.run, new_stacks(units), reading.stations, wanted, scores
        )
    slack = np.where(scores == kernels.ALWAYS, np.inf, scores.clip(0) / recipes.denominator)
    return np.where(wanted < 0, np.nan, slack)
