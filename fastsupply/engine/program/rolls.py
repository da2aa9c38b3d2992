"""Tests whose answer differs between units in one hex, because each draws only on its own headquarters.

A *command* is a leg that is traced apart for each of its *keys*. A *roll* is the units that pass such a test.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.program.areas import Area, Holding, Node
from fastsupply.engine.program.legs import Way

Flags = NDArray[np.bool_]  # by unit, and then for a search's two trial units


@dataclass(eq=False)
class Command:
    """Its arrays are by unit, as `Flags` are. `starts` is filled in afterwards, since its tests may name this command."""

    way: Way
    leads: NDArray[np.int64]  # the key whose starts a relay is among, or -1
    follows: NDArray[np.int64]  # the key that a unit draws on, or -1
    limits: NDArray[np.int64]  # a relay's, in units of the way
    starts: list[tuple["Condition", Flags]] = field(default_factory=list)  # what some relays need to be starts


class Served(NamedTuple):
    """True for a unit if the starts of its key reach it, or reach a hex from which `near` leads to it.

    `bound` is the most that may be spent, in units of the command's way. `near` has one price, and `distance` steps.
    """

    command: Command
    bound: int | None = None
    near: Way | None = None
    distance: int = 0


@dataclass(frozen=True, eq=False)
class Choice:
    """`yes` for a unit that passes `test`, and otherwise `no`. An area is passed by standing in it."""

    test: Area | Served
    yes: "Condition"
    no: "Condition"
    serial: int = field(default_factory=count().__next__)


Condition = Choice | bool


def choices_in(conditions: Sequence[Condition]) -> tuple[list[Choice], list[Command]]:
    """All the choices and commands that some conditions depend on."""
    choices, commands, stack = dict[Choice, None](), dict[Command, None](), list(conditions)
    while stack:
        if isinstance(choice := stack.pop(), Choice) and choice not in choices:
            choices[choice] = None
            stack += choice.no, choice.yes
            if isinstance(choice.test, Served) and choice.test.command not in commands:
                commands[choice.test.command] = None
                stack += (condition for condition, _ in choice.test.command.starts)
    return list(choices), list(commands)


class Roll(Node):
    """The units on the map that meet their condition. Where relays feed each other, it is the least such answer.

    `members` holds every unit that has a condition or may lead. Unless it `is_monotone`, more supply in one place may
    take a unit off it. Each of its `outlines` holds all that a command reaches, and is no input: a plan may ignore it.
    """

    def __init__(self, tests: Sequence[tuple[Condition, Flags]], members: Holding, *, is_monotone: bool) -> None:
        self.tests, self.members, self.outlines = tests, members, dict[Command, Area]()
        self.choices, self.commands = choices_in([condition for condition, _ in tests])
        self.inverts = (False,) if is_monotone else (False, True)
        super().__init__(*dict.fromkeys([members, *self._read()]))

    def _read(self) -> Iterator[Node]:
        for command in self.commands:
            yield from (*command.way.inputs, command.way.passing)
        for test in (choice.test for choice in self.choices):
            yield from [test] if isinstance(test, Area) else (*test.near.inputs, test.near.passing) if test.near else ()
