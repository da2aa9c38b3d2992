"""A cost table as the steps of each price. Its work grows with keys times prices, and not with their combinations."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from typing import TypeVar

from fastsupply.engine.program import Arcs, Steps
from fastsupply.engine.program.builder import MOST_PRICES
from fastsupply.errors import ScenarioError

MAX_PRICES = MOST_PRICES - 1
Price = Fraction | float  # barred is infinite
Priced = list[tuple[Fraction, Steps]]
Moves = TypeVar("Moves", Steps, Arcs)
Tariff = list[tuple[Moves, Price]]


def _merged(priced: Iterable[tuple[Price, Moves]]) -> list[tuple[Fraction, Moves]]:
    merged: dict[Fraction, Moves] = {}
    for price, steps in priced:
        if isinstance(price, Fraction) and steps.mask.any():
            if earlier := merged.get(price):
                # Where a marker may change, `|` alone forgets which steps are out of the question.
                steps = (earlier | steps).keeping_to(earlier.mask | steps.mask)
            merged[price] = steps
    if len(merged) > MAX_PRICES:
        raise ScenarioError(f"its steps have more than {MAX_PRICES} different costs, which is the limit")
    return list(merged.items())


def _split(steps: Moves, key: Moves) -> tuple[Moves, Moves]:
    """Split the steps into those for which the key holds, and the rest."""
    held = steps & key
    return held, steps & ~key if held.mask.any() else steps


def _first_to_hold(tariff: Tariff[Moves], rest: Moves, *, dearest: bool) -> tuple[list[tuple[Fraction, Moves]], Moves]:
    found: list[tuple[Price, Moves]] = []
    for key, price in sorted(tariff, key=lambda entry: entry[1], reverse=dearest):
        held, rest = _split(rest, key)
        found.append((price, held))
    return _merged(found), rest


def priced_steps(
    default: Price, enter: Tariff[Moves], cross: Tariff[Moves], along: Tariff[Moves], every_step: Moves
) -> list[tuple[Fraction, Moves]]:
    """The steps that have each price. No step has two prices, and a barred step has none."""

    routes, across_country = _first_to_hold(along, every_step, dearest=False)
    entered, plain = _first_to_hold(enter, across_country, dearest=True)
    priced: list[tuple[Fraction, Moves]] = _merged(chain(entered, [(default, plain)]))
    # Fixed keys come first, so that they are worked out on masks.
    for key, extra in sorted(cross, key=lambda entry: (not entry[0].is_fixed, -entry[1])):
        parts = [(price, _split(steps, key)) for price, steps in priced]
        priced = _merged(each for price, (held, rest) in parts for each in ((price + extra, held), (price, rest)))
    return _merged(routes + priced)
