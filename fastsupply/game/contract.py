"""All that a game tells the rest of fastsupply. Its package holds one `Game`, as `game.GAME`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.game.drawing import Drawing

if TYPE_CHECKING:
    from fastsupply.formats.table import Table
    from fastsupply.game.scenario import Scenario
    from fastsupply.render.symbols import Symbol

GameScenario = TypeVar("GameScenario", bound="Scenario")
GameSupply = TypeVar("GameSupply")
Document = dict[str, Any]  # a file's keys and values
Columns = dict[str, list[Any]]
# How a spreadsheet's cell is read. A "value" is a number if it looks like one, and otherwise text.
CellKind = Literal["label", "name", "flag", "value"]


@dataclass(frozen=True)
class Emblem:
    """A symbol of the game's own, for pictures. `hexes` is a mask or flat indices, and `words` go in the legend."""

    words: str
    symbol: "Symbol"
    hexes: NDArray[Any] | Sequence[int]
    over_units: bool = False


@dataclass(frozen=True, kw_only=True)
class Commands:
    """A game's part of the command line. `own` are typer commands.

    `turn(file, scenario, output, style, *, ...)` plays a turn. Its keyword-only parameters, annotated for typer, are
    the options that `fastsupply turn` takes for this game. Each defaults to None or False.
    """

    own: Sequence[Callable[..., None]] = ()
    turn: Callable[..., None] | None = None


def commands_in(module: str) -> Callable[[], Commands]:
    """Import a module's `COMMANDS` only when they are wanted, since that imports typer."""
    return lambda: import_module(module).COMMANDS


@dataclass(frozen=True, kw_only=True)
class Game(Generic[GameScenario, GameSupply]):
    """One game's entry in the registry. Its examples lie in its package's `examples/`.

    Sides and weathers are not here. They belong to a scenario, since a file may name its own.
    """

    rules: str
    """The value of `rules` in its files, and its key in the registry."""
    title: str
    """As in "East Front rules"."""
    scenario: type[GameScenario]
    read: Callable[["Table"], GameScenario]
    """From a file's top table."""
    write: Callable[[GameScenario, bool], Document]
    """All but `format` and `rules`. The flag is true for .npz, which may hold arrays."""
    unit_properties: Mapping[str, CellKind]
    """The columns that a spreadsheet of units may have, beside those of every game."""
    layers: Callable[[GameSupply], Mapping[str, NDArray[np.bool_]]]
    """By their words in a legend: the layer that is all of supply, then any number of nets, widest first."""
    any_unit_property: bool = False
    """A file may give its units properties of its own, so every column of a spreadsheet is read."""
    any_name: bool = False
    """A map may have terrain, routes and hexsides of any name, some one-way, and `import` keeps a file's own names."""
    unit_columns: Callable[[GameScenario, GameSupply, list[int]], Columns] = lambda scenario, supply, units: {}
    """What `solve` shows of these units, beside the columns of every game. They stand at the supply's `position`."""
    after_slack: Collection[str] = ()
    """Those of `unit_columns` that come last, so that programs which read CSV by position are not upset."""
    always_shown: Collection[str] = ()
    """Those of `unit_columns` that a table keeps even when they are empty."""
    emblems: Callable[[GameScenario], Iterable[Emblem]] = lambda scenario: ()
    drawing: Drawing = field(default_factory=Drawing)
    """What else a picture shows. By default that is every marker, each in a look of the renderer's choosing."""
    commands: Callable[[], Commands] = Commands
    """Called by the command line alone, so that nothing else imports typer."""
    from_import: Callable[[Document], Document] = lambda document: document
    """Completes what `import` found (`title`, `map`, `sources` and `units`), so that `read` accepts it.

    With `any_name` it also finds `sides`, if the file names any.
    """
    generate: Callable[..., GameScenario] | None = None
    """`generate(rows, columns, seed=...)` makes a random scenario."""
