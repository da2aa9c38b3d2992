"""Build the states from which a search reads grades, sizes, slack and costs."""

import numpy as np

from fastsupply.engine.solving.recipes import Recipes
from fastsupply.kernels import margins
from fastsupply.kernels.run import TRIAL_UNITS
from fastsupply.kernels.search import gauges as kernels
from fastsupply.kernels.search.state import Gauge, State, Tallies


def new_gauge(recipes: Recipes, state: State, units: int) -> Gauge:
    """`state` must have been built from the recipes' plan, and not yet solved."""
    plan, grades = recipes.plan, len(recipes.grades)
    planes = np.zeros((len(plan.program.friendly) + TRIAL_UNITS, grades), np.int32)
    for grade, areas in enumerate(recipes.grades.values()):
        for area, members in areas:
            planes[members, grade] = plan.test_of(area)
    layers = np.array([plan.kept_at[area] for area in plan.program.layers.values()], np.int32)
    state.tally = kernels.tally.address
    state.tallies = Tallies(
        planes=planes,
        watched=plan.changing(np.unique(planes).tolist()),
        grade=np.full(units, -1, np.int32),
        counts=np.zeros(grades + 1, np.int64),
        layers=layers,
        sizes=np.zeros(len(layers), np.int64),
    )
    return Gauge(
        state=state,
        scorer=recipes.new_scorer(),
        score=margins.score.address,
        denominator=min(recipes.denominator, 2**62),  # past 2**53 there are no recipes
        for_slack=recipes.for_slack,
        for_shortfall=recipes.for_shortfall,
        for_cost=recipes.for_cost,
    )
