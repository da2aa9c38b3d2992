"""How the runs of `odds` go on from one week to the next, as they would if `turn` were played again."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fastsupply.colonial import marches
from fastsupply.colonial.columns import Columns
from fastsupply.colonial.preparation import Prepared, resume
from fastsupply.colonial.records import Force, Order
from fastsupply.colonial.transport import most_transport

Group = tuple[Columns, NDArray[np.int64]]  # a week's columns, and the runs that play them
_Situation = tuple[tuple[int, Fraction, Fraction], ...]  # by column: its hex, its load, and that load's transport
_MOST_KEPT_COLUMNS = 100_000


def _may_lack_transport(prepared: Prepared, side: str) -> bool:
    """Whether the side could be short in any week, however its loads are eaten and handed over."""
    forces = prepared.forces_of(side)
    friends = {order.give_to for order in prepared.orders}
    every_load = sum((force.carried for force in forces), Fraction(0))
    laden = (replace(force, carried=every_load) if force.id in friends else force for force in forces)
    stores = prepared.scenario.stores.get(side)
    return stores is not None and sum(most_transport(force) for force in laden) > stores.transport


class LaterWeeks:
    """Routes, lines and transport are planned again only once for all the runs that are in the same situation."""

    def __init__(self, first: Columns) -> None:
        self._first, prepared = first, first.prepared
        sides = [force.side for force in first.forces]
        short = {side for side in set(sides) if _may_lack_transport(prepared, side)}
        self._loads_matter = [side in short for side in sides]
        moving = {side for side, route in zip(sides, first.routes, strict=True) if len(route) > 1}
        watching = (moving | first.tracked) & set(sides)
        self._may_change = bool(short) or any(watching - {side} for side in moving)
        self._planned = lru_cache(max(_MOST_KEPT_COLUMNS // max(len(sides), 1), 1))(self._plan)

    def regroup(self, groups: list[Group], states: NDArray[np.int64]) -> Iterator[Group]:
        """The groups for the next week. `states` are [run, column, STATE], and are moved onto the new routes."""
        if not self._may_change:
            yield from groups
            return
        runs_in: dict[tuple[_Situation, tuple[Order, ...]], list[NDArray[np.int64]]] = {}
        for columns, runs in groups:
            for same in self._alike(runs, states[runs]):
                runs_in.setdefault(self._situation(columns, states[same[0]].tolist()), []).append(same)
        states[..., [marches.AT, marches.WAS_HOME]] = 0
        states[..., marches.MOST_LOAD] = states[..., marches.LOAD]
        for situation, parts in runs_in.items():
            yield self._planned(*situation), np.concatenate(parts)

    def _alike(self, runs: NDArray[np.int64], states: NDArray[np.int64]) -> list[NDArray[np.int64]]:
        loads = states[:, self._loads_matter][..., [marches.LOAD, marches.MOST_LOAD, marches.WAS_HOME]]
        facts = np.hstack([states[..., marches.AT], states[..., marches.TO_GIVE] > 0, loads.reshape(len(runs), -1)])
        order = np.lexsort(facts.T)
        return np.split(runs[order], np.flatnonzero(np.diff(facts[order], axis=0).any(axis=1)) + 1)

    def _situation(self, columns: Columns, states: list[list[int]]) -> tuple[_Situation, tuple[Order, ...]]:
        situation = []
        for number, state in enumerate(states):
            force = columns.force_after(number, state) if self._loads_matter[number] else columns.forces[number]
            situation.append((columns.routes[number][state[marches.AT]], force.carried, force.load_transport))
        return tuple(situation), tuple(columns.orders_left(states))

    def _plan(self, situation: _Situation, orders: tuple[Order, ...]) -> Columns:
        forces: dict[str, Force] = dict(self._first.prepared.forces)
        for force, (hex, carried, transport) in zip(self._first.forces, situation, strict=True):
            forces[force.id] = replace(force, hex=hex, carried=carried, load_transport=transport)
        return Columns(resume(self._first.prepared, forces, orders), first=self._first)
