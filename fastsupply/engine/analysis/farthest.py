"""The farthest that one unit can go, and be in supply when it gets there."""

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.analysis.answers import Advance, Question
from fastsupply.engine.analysis.moves import Moves
from fastsupply.values import read_only

Routes = tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]


def farthest(
    search: Moves, unit: int, routes: Routes, where: NDArray[np.bool_], towards: int | None, question: Question
) -> Advance:
    """`search` is a copy. Each hex is judged with the unit there, since its own move may open or close its line."""
    (hexes, costs, previous), before = routes, search.supplied
    order = (
        np.argsort(-costs, kind="stable")
        if towards is None
        else np.lexsort((costs, question.grid.distance(hexes, towards)))
    )
    for at in order[where.take(hexes[order])].tolist():
        search.push(unit, hexes.item(at))
        if search.is_supplied(unit):
            route = [hexes.item(at)]
            while (earlier := previous.item(hexes.searchsorted(route[-1]))) >= 0:
                route.append(earlier)
            changes = (read_only(np.flatnonzero(each)) for each in (search.supplied > before, search.supplied < before))
            return Advance(
                unit, route[0], costs.item(at), read_only(np.array(route[::-1])), *changes, question=question
            )
        search.pop()
    nothing = read_only(np.empty(0, np.int64))
    return Advance(unit, -1, np.nan, nothing, nothing, nothing, question=question)
