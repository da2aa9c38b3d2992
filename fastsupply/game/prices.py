"""A cost table as the steps of each price. Its work grows with keys times prices, and not with their combinations."""

from collections.abc import Iterable
from fractions import Fraction

from fastsupply.engine.program import Steps
from fastsupply.engine.program.builder import MOST_PRICES
from fastsupply.errors import ScenarioError

MAX_PRICES = MOST_PRICES - 1
Price = Fraction | float  # barred is infinite
Tariff = list[tuple[Steps, Price]]
Priced = list[tuple[Fraction, Steps]]


def _merged(priced: Iterable[tuple[Price, Steps]]) -> Priced:
    merged: dict[Fraction, Steps] = {}
    for price, steps in priced:
        if isinstance(price, Fraction) and steps.mask.any():
            if earlier := merged.get(price):
                # Where a marker may change, `|` alone forgets which steps are out of the question.
                steps = (earlier | steps) & steps.builder.steps(earlier.mask | steps.mask)
            merged[price] = steps
    if len(merged) > MAX_PRICES:
        raise ScenarioError(f"its steps have more than {MAX_PRICES} different costs, which is the limit")
    return list(merged.items())


def _split(steps: Steps, key: Steps) -> tuple[Steps, Steps]:
    """Split the steps into those for which the key holds, and the rest."""
    held = steps & key
    return held, steps & ~key if held.mask.any() else steps


def priced_steps(default: Price, enter: Tariff, cross: Tariff, along: Tariff, every_step: Steps) -> Priced:
    """The steps that have each price. No step has two prices, and a barred step has none."""

    def first_to_hold(tariff: Tariff, rest: Steps, *, dearest: bool) -> tuple[Priced, Steps]:
        found: list[tuple[Price, Steps]] = []
        for key, price in sorted(tariff, key=lambda entry: entry[1], reverse=dearest):
            held, rest = _split(rest, key)
            found.append((price, held))
        return _merged(found), rest

    routes, across_country = first_to_hold(along, every_step, dearest=False)
    entered, plain = first_to_hold(enter, across_country, dearest=True)
    priced = _merged([*entered, (default, plain)])
    # Fixed keys come first, so that they are worked out on masks.
    for key, extra in sorted(cross, key=lambda entry: (not entry[0].is_fixed, -entry[1])):
        parts = [(price, _split(steps, key)) for price, steps in priced]
        priced = _merged(each for price, (held, rest) in parts for each in ((price + extra, held), (price, rest)))
    return _merged(routes + priced)
