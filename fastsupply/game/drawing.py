"""What a game tells the renderer, beyond its map and its layers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Look:
    """How to draw one named thing. The renderer chooses whatever is None. docs/pictures.md lists the shapes."""

    colour: str | None = None
    shape: str | None = None
    label: str | None = None  # its words in the legend, in place of its name


@dataclass(frozen=True)
class Sign:
    """A fact to mark on the map. `where` is by unit, by hex [rows, columns], or by step [rows, columns, 6]."""

    name: str
    where: Flags
    look: Look = field(default_factory=Look)

    @property
    def words(self) -> str:
        return self.look.label or self.name


def marker_signs(masks: Mapping[str, Flags], looks: Mapping[str, Look]) -> list[Sign]:
    return [Sign(name, mask, looks.get(name, Look())) for name, mask in masks.items()]


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """Each function takes a scenario first."""

    signs: Callable[[Any, Any], Iterable[Sign]] = lambda scenario, supply: marker_signs(scenario.marker_masks(), {})
    """All that decides supply and is not part of the map. `supply` is None if the scenario is drawn alone."""
    looks: Callable[[Any], Mapping[str, Look]] = lambda scenario: {}
    """For terrain, routes, hexsides, layers and sides, by name."""
    exempt: Callable[[Any], Flags] = lambda scenario: np.zeros(len(scenario.units), bool)
    """The units that need no supply, and so are neither counted nor marked as cut off."""
    conditions: Callable[[Any], Iterable[str]] = lambda scenario: ()
    """Words for the heading, after the weather."""
    chance_of_reach: Callable[[Any], str] = lambda scenario: "chance of supply"
    """The caption for each hex's chance of being in a result's `reach`."""
    beyond: str = "out of reach"
    """The legend's words for the hexes that are shaded."""
