"""Numbers to lay over the map: which of them to write, in what words, and in which band of colour."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.masks import Hexes
from fastsupply.checks import as_array
from fastsupply.errors import ScenarioError

TINTS = ("#e9c8ff", "#cd92f7", "#ad5ce6", "#8229c4", "#520d8a")  # from little to much, or from likely to unlikely
_CHANCES = ("100%", "75% to 99%", "50% to 74%", "25% to 49%", "under 25%")


def number_in_words(value: float) -> str:
    if math.isinf(value):
        return "infinite" if value > 0 else "minus infinite"
    return f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"


def chance_in_words(chance: float) -> str:
    """Only what is certain reads 0% or 100%."""
    words = f"{chance:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(words, words) if 0 < chance < 1 else words


class Overlay:
    """`by_hex` is NaN where there is no value, and `written` are the hexes that show theirs."""

    def __init__(
        self, values: Any, caption: str, position: NDArray[np.int64], present: Hexes, reach: Hexes | None
    ) -> None:
        values, self.caption = as_array("values", values), caption or "value"
        if values.dtype.kind not in "iuf" or values.shape not in (present.shape, position.shape):
            raise ScenarioError(
                f"values must be numbers of shape {present.shape}, or one for each of the {len(position):,} units,"
                f" not {values.dtype} {values.shape}"
            )
        self.by_unit = values.astype(float) if values.ndim == 1 else None
        self.is_chance = values.ndim == 2 and values.dtype.kind == "f" and bool(0 <= values.min() <= values.max() <= 1)
        if self.by_unit is not None:
            self.by_hex = np.full(present.shape, np.nan)
            np.fmin.at(self.by_hex.reshape(-1), position[position >= 0], self.by_unit[position >= 0])
            self.written = ~np.isnan(self.by_hex)
            return
        self.by_hex = np.where(present, values, np.nan)
        if self.is_chance:  # a certainty goes without saying, unless the position as it stands says otherwise
            self.written = present & ((values > 0) & (values < 1) if reach is None else values != reach)
        elif np.isfinite(values).all():
            self.written = present & (values != 0)
        else:  # the hexes with no value are given as such, so a zero means something
            self.written = np.isfinite(self.by_hex)

    def words(self, value: float) -> str:
        return chance_in_words(value) if self.is_chance else number_in_words(value)

    def bands(self) -> Iterator[tuple[str, str, Hexes]]:
        """The words, tint and hexes of each range of values. A chance of 0 has none, since such hexes are shaded."""
        values = self.by_hex
        if self.is_chance:
            band = np.digitize(np.round(values, 2), (0.75, 0.5, 0.25)) + (values < 1)
            for number, (words, tint) in enumerate(zip(_CHANCES, TINTS, strict=True)):
                yield f"{self.caption}: {words}", tint, self.written & (values > 0) & (band == number)
            return
        finite = self.written & np.isfinite(values)
        groups = np.array_split(distinct := np.unique(values[finite]), max(min(len(TINTS), len(distinct)), 1))
        for number, group in enumerate(groups if len(distinct) else ()):
            words = " to ".join(dict.fromkeys(map(self.words, group[[0, -1]].tolist())))
            tint = TINTS[round(number * (len(TINTS) - 1) / (len(groups) - 1)) if len(groups) > 1 else 2]
            yield f"{self.caption}: {words}", tint, finite & (values >= group[0]) & (values <= group[-1])
