"""Feeding the troops, and the attrition of those that go short."""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsupply.checks import instance
from fastsupply.civilwar.ledger import Account, Books, Dice, Step
from fastsupply.civilwar.rules import MAINTENANCE
from fastsupply.civilwar.scenario import Scenario
from fastsupply.civilwar.tables import band, needed
from fastsupply.milp.optimise import IntegerModel, checked_time_limit


@dataclass(frozen=True)
class _Stack:
    hex: int
    units: list[int]
    strength: int
    roll: int
    due: int
    loss: int  # if it is not paid
    chain: str | None


def strengths(scenario: Scenario) -> list[int]:
    return [1 if strength is None else strength for strength in scenario.units.get("strength")]


def _stacks(books: Books, dice: Dice) -> list[_Stack]:
    """The side's stacks of troops, in the order of their labels, which is the order in which they roll."""
    scenario, strength, stations = books.scenario, strengths(books.scenario), books.stations
    members = defaultdict(list)
    for unit in np.flatnonzero(scenario.is_troops() & (scenario.units.side == books.side) & (stations >= 0)).tolist():
        if strength[unit]:
            members[int(stations[unit])].append(unit)
    supply, stacks = scenario.solve(books.side), []
    for hex in sorted(members, key=lambda hex: divmod(hex, scenario.map.grid.columns)[::-1]):
        total = sum(strength[unit] for unit in members[hex])
        roll = dice.roll(f"{books.side} maintenance at {scenario.map.grid.label(hex)}")
        due = band(scenario.tables, MAINTENANCE, "consumption", total)["points"][roll - 1]
        loss = min(band(scenario.tables, MAINTENANCE, "attrition", total)["loss"], total)
        chain = next(filter(None, (supply.via[unit] for unit in members[hex])), None)
        stacks.append(_Stack(hex, members[hex], total, roll, due, loss, chain))
    return stacks


def _greedy(books: Books, stacks: list[_Stack], accounts: dict[int, list[Account]]) -> dict[Any, int]:
    """A quick answer to the model, in which hexes are paid in order of the strength that each point saves.

    No hex is left unpaid that could still be paid.
    """
    balances, values = dict(books.balances), dict[Any, int]()
    rail = books.rail_left() if any(stack.chain == "rail" for stack in stacks) else 0
    for stack in sorted(stacks, key=lambda stack: -stack.loss / stack.due):
        owing, shares = stack.due, {}
        for account in accounts[stack.hex]:
            by_rail = account == books.pool and stack.chain == "rail"
            shares[account] = min(owing, balances[account], rail if by_rail else owing)
            owing -= shares[account]
        if not owing:
            values[stack.hex] = 1
            rail -= shares[books.pool] if stack.chain == "rail" else 0
            for account, points in shares.items():
                values[stack.hex, account] = points
                balances[account] -= points
    return values


def _payments(books: Books, stacks: list[_Stack], time_limit: float) -> dict[int, dict[Account, int]]:
    """Choose which accounts pay each hex, so that the least strength is lost. A hex is paid in full or not at all."""
    model = IntegerModel(time_limit=time_limit)
    drawn: dict[Account, dict[Any, int]] = defaultdict(dict)
    by_rail, local_on_chain, accounts = {}, {}, {}
    for stack in stacks:
        accounts[stack.hex] = ([books.pool] if stack.chain else []) + books.stores_near([stack.hex])
        flows = {account: model.variable((stack.hex, account), stack.due) for account in accounts[stack.hex]}
        model.require(dict.fromkeys(flows.values(), 1) | {model.variable(stack.hex): -stack.due}, least=0, most=0)
        for account, flow in flows.items():
            drawn[account][flow] = 1
            if account != books.pool and stack.chain:
                local_on_chain[flow] = -1
            elif account == books.pool and stack.chain == "rail":
                by_rail[flow] = 1
    for account, uses in drawn.items():
        model.require(uses, most=books.balances[account])
    if by_rail:
        model.require(by_rail, most=books.rail_left())
    # Paying is not optional where it is possible, and a hex on a chain turns to stores only when the pool fails.
    goals: list[Any] = [{stack.hex: stack.loss for stack in stacks}, {stack.hex: 1 for stack in stacks}, local_on_chain]
    values = model.maximise(goals, fallback=_greedy(books, stacks, accounts))
    books.note_proof(model.proven)
    return {hex: {account: values[hex, account] for account in accounts[hex]} for hex in accounts if values[hex]}


def _after_attrition(stack: _Stack, strength: list[int]) -> dict[int, int]:
    """The strength left to each unit that loses some. Each point is taken from the unit that is then strongest."""
    strongest, left = [(-strength[unit], unit) for unit in stack.units], {}
    heapq.heapify(strongest)
    for _ in range(stack.loss):
        negative, unit = strongest[0]
        heapq.heapreplace(strongest, (negative + 1, unit))
        left[unit] = -negative - 1
    return left


def maintenance(scenario: Scenario, side: str, dice: Dice, *, time_limit: float | None = None) -> Step:
    """Roll for each of a side's hexes with troops, pay what is due, and take attrition where it cannot be paid."""
    books = Books(scenario, side, MAINTENANCE)
    instance("dice", dice, Dice)
    time_limit = checked_time_limit(time_limit)
    for table in ("consumption", "attrition"):
        needed(scenario.tables, MAINTENANCE, table)
    stacks, units = _stacks(books, dice), scenario.units
    payments = _payments(books, [stack for stack in stacks if stack.due], time_limit)
    before, strength = strengths(scenario), list(units.get("strength"))
    hexes, carriers = units.hex.copy(), list(units.get("carrier"))
    for stack in stacks:
        details: dict[str, Any] = {"hex": stack.hex, "roll": stack.roll}
        need = f"strength {stack.strength} needs {stack.due}"
        if not stack.due:
            books.post(None, note=need, **details)
        elif stack.hex in payments:
            for account, points in payments[stack.hex].items():
                how = f"{stack.chain} chain" if account == books.pool else "local store"
                if points:
                    books.post(account, -points, rail=points * (how == "rail chain"), note=f"{need}; {how}", **details)
        else:
            for unit, left in _after_attrition(stack, before).items():
                strength[unit] = left
                if not left:
                    hexes[unit], carriers[unit] = -1, None
            books.post(None, strength_lost=stack.loss, note=f"{need}; unpaid", **details)
    return books.close(strength=strength, hex=hexes, carrier=carriers)
