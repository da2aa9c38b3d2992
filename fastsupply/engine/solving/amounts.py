"""Numbers by unit that a caller may give in several ways, such as weights and movement points."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.units import Units
from fastsupply.checks import as_array, choose, fraction
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.kernels.marches import MOST_POINTS

MAX_WEIGHT = 10**11  # so that no count overflows
_PROPERTY = "unit."


def names_property(given: Any) -> bool:
    return isinstance(given, str) and given.strip().lower().startswith(_PROPERTY)


def _cell(units: Units, unit: int, given: str) -> Any:
    if not units.properties:
        raise ScenarioError(f"{shown(given)}: no unit has any property")
    name = choose("unit property", given.strip()[len(_PROPERTY) :], units.properties)
    if (value := units.get(name)[unit]) is None:
        raise ScenarioError(f"unit {shown(units.id[unit])} lacks {shown(name)}")
    return value


def points_of(units: Units, unit: int, given: Any) -> Any:
    """A unit's movement points, from a number or from text such as "unit.movement"."""
    if not names_property(given):
        return given
    with located("points"):
        return fraction(f"the {given} of {shown(units.id[unit])}", _cell(units, unit, given), MOST_POINTS)


def exact_points(points: Any) -> Fraction:
    """A float such as 1/3 stands for the fraction that it is nearest to, as it does in compiled code."""
    if type(points) is int and 0 <= points <= MOST_POINTS:
        return Fraction(points)
    exact = fraction("points", points, MOST_POINTS)
    if isinstance(points, float | np.floating):
        return exact * (1 + Fraction(16 * float(np.finfo(type(points)).eps)))
    return exact


def weights_of(units: Units, counted: NDArray[np.integer], given: Any) -> NDArray[np.float64]:
    """By unit, and 0 for all but those `counted`. `given` is a number for each unit, a property, or a table by id."""
    with located("weights"):
        listed: Any = given
        if given is None or isinstance(given, Mapping):
            by_unit = {units.index(id): weight for id, weight in (given or {}).items()}
            if by_unit and by_unit.keys().isdisjoint(counted.tolist()):
                raise ScenarioError(f"{shown(units.id[min(by_unit)])} is not of the side whose supply is traced")
            listed = [by_unit.get(unit, 1) for unit in range(len(units))]
        elif names_property(given):
            by_unit = {unit: _cell(units, unit, given) for unit in counted.tolist()}
            listed = [by_unit.get(unit, 0) for unit in range(len(units))]
        elif isinstance(given, str):
            raise ScenarioError(f"{shown(given)} names no property; write it as in unit.strength")
        if (weights := as_array("weights", listed)).shape != (len(units),):
            raise ScenarioError(f"there must be one for each of the {len(units):,} units, not {list(weights.shape)}")
        for unit, weight in enumerate(list(listed) if weights.dtype.kind not in "iuf" else weights.tolist()):
            if isinstance(weight, bool | str | None) or not abs(weight) <= MAX_WEIGHT:
                raise ScenarioError(
                    f"that of {shown(units.id[unit])} must be a number of at most 1e11, not {shown(weight)}"
                )
    return np.where(np.isin(np.arange(len(units)), counted), weights.astype(float), 0.0)
