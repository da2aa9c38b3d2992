"""The labels of one rectangle of hexes."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.counting import COUNTINGS, LAYOUTS, Count, Place
from fastsupply.board.label_arrays import written
from fastsupply.board.numbering import Halves, Numbering
from fastsupply.checks import choose, flag
from fastsupply.errors import ScenarioError, shown

MAX_HEXES = 200_000_000
Block = tuple[slice, slice]  # rows and columns


def block_between(places: list[Place]) -> Block:
    columns, rows = zip(*places, strict=True)
    return slice(min(rows), max(rows) + 1), slice(min(columns), max(columns) + 1)


class Scheme(NamedTuple):
    """All of a map's numbering but where it starts. The names are those of `Grid`'s arguments."""

    layout: str
    numbering: str | None = None
    rows_upward: bool = False
    columns_leftward: bool = False
    counting: str = "plain"

    def checked(self) -> Self:
        return type(self)(
            choose("layout", self.layout, LAYOUTS),
            None if self.numbering is None else Numbering(self.numbering).pattern,
            flag("rows_upward", self.rows_upward),
            flag("columns_leftward", self.columns_leftward),
            choose("counting", self.counting, COUNTINGS),
        )

    def count_from(self, origin: tuple[int, int]) -> Count:
        return Count(self.layout, self.counting, self.rows_upward, self.columns_leftward, origin)

    def style(self, digits: int = 2, dot: str = "") -> Halves | Numbering:
        """How labels are written. They may have a sign if the counting is not plain, since a corner may be below 0."""
        signed = self.counting != "plain"
        return Halves(digits, dot, signed) if self.numbering is None else Numbering(self.numbering, signed)

    def style_like(self, label: str) -> Halves | Numbering:
        parts = label.strip().replace("-", "").split(".")
        return self.style(min(map(len, parts)), ".") if len(parts) > 1 else self.style(len(parts[0]) // 2)


class Sheet:
    def __init__(self, rows: int, columns: int, first: Any, scheme: Scheme) -> None:
        if rows * columns > MAX_HEXES:
            raise ScenarioError(f"a map of {rows:,} x {columns:,} hexes is past the limit of {MAX_HEXES:,}")
        if scheme.numbering is None and isinstance(first, str) and first.strip().isdecimal():
            first = first.strip().zfill(len(first.strip()) + len(first.strip()) % 2)
        self.rows, self.columns, self.scheme = rows, columns, scheme
        self.count = scheme.count_from(scheme.style().parse(first))
        self.first_line_shifted, self.style = self.count.first_line_shifted, scheme.style_like(first)
        corners = self.count.extremes(rows, columns)
        self._check_range(corners, first.strip())
        if isinstance(self.style, Halves) and not self.style.dot:
            needed = max(len(str(abs(number))) for corner in corners for number in corner)
            self.style = replace(self.style, digits=max(self.style.digits, needed))
        self.dot = "." if "." in first else ""
        for corner in corners:
            self.style.label(*corner)  # a numbering may have no room for it
        self._first, self._last = self.label(0, 0), self.label(columns - 1, rows - 1)
        if isinstance(self.style, Numbering) and self.style.may_clash:
            for place in [(column, 0) for column in range(columns)] + [(0, row) for row in range(rows)]:
                if self.style.parse(label := self.label(*place)) != self.count.printed(*place):
                    raise ScenarioError(f"numbering {scheme.numbering!r} is ambiguous: {label} has two readings")

    def _check_range(self, corners: list[tuple[int, int]], first: str) -> None:
        columns, rows = zip(*corners, strict=True)
        signed = self.style.signed or (isinstance(self.style, Halves) and bool(self.style.dot))
        if min(rows) < 0 and not signed:
            raise ScenarioError(f"{self.rows} rows counted upward cannot end at {first!r}")
        if min(columns) < 0 and not signed:
            raise ScenarioError(f"{self.columns} columns counted leftward cannot end at {first!r}")
        if max(map(abs, columns + rows)) >= 10**9:
            raise ScenarioError(f"numbering from {first!r} runs past the limit of nine digits")

    @classmethod
    def between(cls, first: Any, last: Any, scheme: Scheme) -> Self:
        """The sheet whose top left and bottom right hexes have these labels."""
        style = scheme.style()
        count, end = scheme.count_from(style.parse(first)), style.parse(last)
        right, bottom = count.place(*end)
        if right < 0 or bottom < 0:
            hint = ""
            if bottom < 0 and not scheme.rows_upward:
                hint += "; if rows are counted from the bottom, add rows_upward = true"
            if right < 0 and not scheme.columns_leftward:
                hint += "; if columns are counted from the right, add columns_leftward = true"
            raise ScenarioError(f"last = {last} is above or left of first = {first}{hint}")
        if count.printed(right, bottom) != end:
            raise ScenarioError(f"last = {last} is not a hex, counting in steps of two from first = {first}")
        return cls(bottom + 1, right + 1, first, scheme)

    @classmethod
    def covering(cls, numbers: NDArray[np.int64], scheme: Scheme, style: Halves | Numbering) -> Self:
        """The smallest sheet that holds these printed columns and rows, [n, 2]."""
        count, rows, columns = scheme.count_from((0, 0)).covering(numbers[:, 0], numbers[:, 1])
        if isinstance(style, Halves) and not (style.dot or style.signed) and numbers.min() < 0:
            style = scheme.style(1, ".")
        if isinstance(style, Halves) and not style.dot:
            style = replace(style, digits=max(style.digits, *(len(str(abs(number))) for number in count.origin)))
        return cls(rows, columns, style.label(*count.origin), scheme._replace(layout=count.layout))

    def label(self, column: int, row: int) -> str:
        return self.style.label(*self.count.printed(column, row))

    def labels(self, columns: NDArray[np.int64], rows: NDArray[np.int64]) -> NDArray[np.object_]:
        printed = dict(zip(("column", "row"), self.count.printed(columns, rows), strict=True))
        head, tail = (written(printed[name], partial(self.style.half, at)) for at, name in enumerate(self.style.order))
        return head + tail

    def holds(self, column: Any, row: Any) -> Any:
        return (column >= 0) & (column < self.columns) & (row >= 0) & (row < self.rows)

    def _as_written(self, label: Any) -> Place:
        printed = self.style.parse(label)
        place = self.count.place(*printed)
        if self.count.counting == "doubled" and self.count.printed(*place) != printed:
            raise ScenarioError(
                f"there is no hex {shown(label)}, since the map counts in steps of two from {self._first}"
            )
        return place

    def readings(self, label: Any) -> list[Place]:
        """Where a label lies, on the sheet or off it: as it stands, and with any zeros that it may have lost."""
        text = label.strip() if isinstance(label, str) else ""
        if not (0 < len(text) < len(self._first) and (text + self._first).isdecimal()):
            return [self._as_written(label)]
        places = []
        for spelling in (text, text.zfill(len(self._first))):
            with suppress(ScenarioError):
                places.append(self._as_written(spelling))
        return places or [self._as_written(label)]

    def find(self, label: Any) -> Place:
        places = {place for place in self.readings(label) if self.holds(*place)}
        if len(places) > 1:
            choices = " or ".join(sorted(self.label(*place) for place in places))
            raise ScenarioError(f"{label.strip()} could be {choices}; write it in full")
        if places:
            return places.pop()
        name = label.strip().zfill(len(self._first)) if self._first.isdecimal() and label.strip().isdecimal() else label
        raise ScenarioError(f"hex {name.strip()} is off the map, which runs from {self._first} to {self._last}")

    def rectangle(self, corners: list[str]) -> list[Block]:
        return [block_between([*map(self.find, corners)])]
