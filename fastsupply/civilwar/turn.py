"""The supply steps of one strategic turn."""

from collections.abc import Iterable

from fastsupply.checks import flag, instance
from fastsupply.civilwar.broadcast import best_orders, broadcast, standing_orders
from fastsupply.civilwar.income import income
from fastsupply.civilwar.ledger import UNPROVEN, Dice, Entry, Step
from fastsupply.civilwar.maintenance import maintenance
from fastsupply.civilwar.rules import BROADCAST, INCOME, MAINTENANCE, SIDES, STEPS
from fastsupply.civilwar.scenario import Scenario, checked_steps
from fastsupply.errors import ScenarioError
from fastsupply.milp.optimise import checked_time_limit


def agenda(scenario: Scenario, side: str | None, steps: Iterable[str] | str | None) -> list[tuple[str, str]]:
    """The (side, step) pairs that `play_turn` would play, in order."""
    sides = SIDES if side is None else (scenario.side_named(side),)
    wanted = STEPS if steps is None else checked_steps(steps)
    if not wanted:
        raise ScenarioError(f"steps is empty; name one or more of {', '.join(STEPS)}")

    def is_due(side: str, step: str) -> bool:
        # Only a broadcast may be played again, since its limits run over the whole turn.
        again = step == BROADCAST and (steps is not None or bool(standing_orders(scenario, side)))
        return again or step not in scenario.played[side]

    pairs = [(side, step) for side in sides for step in wanted if is_due(side, step)]
    spent = [step for step in wanted if not any(is_due(side, step) for side in sides)]
    if (spent and steps is not None) or (side is not None and not pairs):
        who = "both sides have" if side is None else f"the {sides[0]} side has"
        raise ScenarioError(f"{who} already played {', '.join(spent)} in turn {scenario.turn}")
    return pairs


def _proposed(scenario: Scenario, side: str, time_limit: float) -> Step:
    orders, proven = best_orders(scenario, side, time_limit)
    sent = broadcast(scenario, side, orders)
    remark = () if proven else (Entry(side=side, step=BROADCAST, note=UNPROVEN),)
    return Step(sent.scenario, remark + sent.ledger, proven)


def play_turn(
    scenario: Scenario,
    dice: Dice,
    *,
    propose: bool = False,
    side: str | None = None,
    steps: Iterable[str] | str | None = None,
    time_limit: float | None = None,
) -> Step:
    """Play whatever is left of income, maintenance and broadcast, for the Union and then the Confederacy.

    Give `side` or `steps` to play only part of that. The next turn begins once both sides have played every step. With
    `propose`, the best broadcasts take the place of the scenario's orders. `time_limit` is the number of seconds for
    each search for the best payments or broadcasts.
    """
    instance("scenario", scenario, Scenario)
    instance("dice", dice, Dice)
    propose, time_limit = flag("propose", propose), checked_time_limit(time_limit)
    played = {name: set(done) for name, done in scenario.played.items()}
    ledger, proven = list[Entry](), True
    for name, step in agenda(scenario, side, steps):
        if step == INCOME:
            result = income(scenario, name)
        elif step == MAINTENANCE:
            result = maintenance(scenario, name, dice, time_limit=time_limit)
        else:
            result = _proposed(scenario, name, time_limit) if propose else broadcast(scenario, name)
        scenario, proven = result.scenario, proven and result.proven
        ledger += result.ledger
        played[name].add(step)
    if all(len(done) == len(STEPS) for done in played.values()):
        return Step(scenario.replace(turn=scenario.turn + 1, rail_used=None), tuple(ledger), proven)
    return Step(scenario.replace(played=played), tuple(ledger), proven)
