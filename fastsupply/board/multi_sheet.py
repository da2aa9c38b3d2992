"""The labels of a map of several sheets, each with its own prefix, numbers and place."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.counting import LAYOUTS, Place
from fastsupply.board.numbering import LITERAL_TEXT
from fastsupply.board.sheet import Block, Scheme, Sheet, block_between
from fastsupply.checks import choose, instance, keyed, whole_number
from fastsupply.errors import ScenarioError, composed, located, shown

MAX_SHEETS = 256
NO_SHEET = "~"  # starts the label of a hex that is in the rectangle but on no sheet
_BETWEEN_SHEETS = re.compile(rf"{NO_SHEET}([0-9]{{1,9}})\.([0-9]{{1,9}})")


_offset = partial(whole_number, "it", lowest=-(10**9), highest=10**9)
SHEET_KEYS: dict[str, Any] = {
    **dict.fromkeys(("first", "last"), lambda label: instance("a label", label, str).strip()),
    "right": _offset,
    "down": _offset,
    "layout": lambda layout: choose("layout", layout, LAYOUTS),
}


def _key(text: str) -> str:
    return composed(text).lower()


def after_prefix(label: str, prefix: str) -> str | None:
    text, length = composed(label.strip()), len(composed(prefix))
    return text[length:] if _key(text[:length]) == _key(prefix) else None


@dataclass(frozen=True)
class _Placed:
    """A sheet whose top left hex lies at `at` on the whole map.

    The sheet keeps its own shape. If that is staggered against the map's, every other line is one hex further along.
    """

    prefix: str
    sheet: Sheet
    at: Place
    map_shifted: int  # as `first_line_shifted`, for the whole map

    def _slide(self, line: Any) -> Any:
        """How far along the map's line the sheet's line starts."""
        (start, along), shifted = self.sheet.count.by_line(*self.at), self.map_shifted
        drift = (line + start + shifted) // 2 - (start + shifted) // 2
        return along + drift - (line + self.sheet.first_line_shifted) // 2

    def outward(self, column: Any, row: Any) -> tuple[Any, Any]:
        """From a place on the sheet to one on the map."""
        by_line = self.sheet.count.by_line
        line, along = by_line(column, row)
        return by_line(line + by_line(*self.at)[0], along + self._slide(line))

    def inward(self, column: Any, row: Any) -> tuple[Any, Any]:
        by_line = self.sheet.count.by_line
        line, along = by_line(column, row)
        line = line - by_line(*self.at)[0]
        return by_line(line, along - self._slide(line))

    def blocks(self, corners: list[Place]) -> list[Block]:
        """A rectangle of the sheet, on the map: one block for every other line."""
        by_line, blocks = self.sheet.count.by_line, list[Block]()
        lines, along = by_line(*block_between(corners)[::-1])
        for line in range(lines.start, lines.stop)[:2]:
            start, offset = by_line(*self.outward(*by_line(line, along.start)))
            across = slice(start, start + lines.stop - line, 2)
            blocks.append(by_line(across, slice(offset, offset + along.stop - along.start))[::-1])
        return blocks

    @property
    def whole(self) -> list[Block]:
        return self.blocks([(0, 0), (self.sheet.columns - 1, self.sheet.rows - 1)])


def _read_sheet(prefix: Any, entry: Any, scheme: Scheme) -> tuple[Sheet, Mapping[str, Any]]:
    if not (isinstance(prefix, str) and len(prefix) <= 40 and re.fullmatch(LITERAL_TEXT, prefix)) or "." in prefix[:1]:
        raise ScenarioError("a prefix may have up to 40 letters, digits and .:_'-, and may not start with a dot")
    given = keyed(entry, SHEET_KEYS, ("first", "last"))
    if (layout := given.get("layout", scheme.layout))[-1] != scheme.layout[-1]:
        raise ScenarioError(f"its hexes are {layout}, which do not fit beside {scheme.layout}")
    sheet = Sheet.between(given["first"], given["last"], scheme._replace(layout=layout))
    if ".." in prefix + sheet.label(0, 0):
        raise ScenarioError("its labels would hold two dots in a row, which mark a rectangle")
    return sheet, given


def _refuse_clashes(placed: list[_Placed]) -> None:
    """Where one prefix starts another, the rest of the longer must not look like the start of a label."""
    for short, long in permutations(placed, 2):
        if (rest := after_prefix(long.prefix, short.prefix)) is not None:
            start = short.sheet.label(0, 0)[0]
            numeric = [each.isdecimal() or each == "-" for each in (rest[:1], start)]
            if not rest or all(numeric) or (rest[0].isalpha() and start.isalpha()) or rest[0] == start:
                raise ScenarioError(
                    f"the labels of sheets {shown(short.prefix)} and {shown(long.prefix)} could not be told apart"
                )


class Sheets:
    """Where sheets overlap, a hex answers to each of its labels, and is printed with the earliest sheet's."""

    def __init__(self, table: Any, scheme: Scheme) -> None:
        whole_number("the number of sheets", len(instance("sheets", table, Mapping)), 1, MAX_SHEETS)
        placed, beside = list[_Placed](), (0, 0)
        for prefix, entry in table.items():
            with located(f"sheet {shown(prefix)}"):
                sheet, given = _read_sheet(prefix, entry, scheme)
                at = (given.get("right", 0), given.get("down", 0)) if given.keys() & {"right", "down"} else beside
                if not placed and at != (0, 0):
                    raise ScenarioError("the other sheets are placed from the first, so it has no `right` or `down`")
            placed.append(_Placed(prefix, sheet, at, (placed[0].sheet if placed else sheet).first_line_shifted))
            beside = at[0] + sheet.columns, at[1]
        _refuse_clashes(placed)
        self.table = MappingProxyType({each.prefix: self._entry(each, scheme) for each in placed})
        rows, columns = zip(*(block for each in placed for block in each.whole), strict=True)
        left, top = (min(span.start for span in spans) for spans in (columns, rows))
        self.columns, self.rows = max(span.stop for span in columns) - left, max(span.stop for span in rows) - top
        self.first_line_shifted = (placed[0].map_shifted + placed[0].sheet.count.by_line(left, top)[0]) % 2
        self._placed = [
            replace(each, at=(each.at[0] - left, each.at[1] - top), map_shifted=self.first_line_shifted)
            for each in placed
        ]
        self._longest_first = sorted(self._placed, key=lambda each: -len(each.prefix))
        self.dot = placed[0].sheet.dot

    @staticmethod
    def _entry(placed: _Placed, scheme: Scheme) -> Mapping[str, Any]:
        sheet = placed.sheet
        entry: dict[str, Any] = {"first": sheet.label(0, 0), "last": sheet.label(sheet.columns - 1, sheet.rows - 1)}
        entry |= dict(zip(("right", "down"), placed.at, strict=True))
        return MappingProxyType(entry if sheet.scheme == scheme else entry | {"layout": sheet.scheme.layout})

    def uncovered(self) -> NDArray[np.bool_]:
        """The hexes of the rectangle that are on no sheet."""
        mask = np.ones((self.rows, self.columns), bool)
        for block in (block for each in self._placed for block in each.whole):
            mask[block] = False
        return mask

    def label(self, column: int, row: int) -> str:
        for each in self._placed:
            if each.sheet.holds(*(place := each.inward(column, row))):
                return each.prefix + each.sheet.label(*place)
        return f"{NO_SHEET}{column}.{row}"

    def labels(self, columns: NDArray[np.int64], rows: NDArray[np.int64]) -> NDArray[np.object_]:
        labels, left = np.empty(len(columns), object), np.arange(len(columns))
        for each in self._placed:
            across, down = each.inward(columns[left], rows[left])
            here = each.sheet.holds(across, down)
            labels[left[here]] = each.prefix + each.sheet.labels(across[here], down[here])
            left = left[~here]
        labels[left] = [*map(f"{NO_SHEET}{{}}.{{}}".format, columns[left].tolist(), rows[left].tolist())]
        return labels

    def second_labels(self, hexes: NDArray[np.int64]) -> dict[str, int]:
        """The labels that some hexes answer to but are not printed with, and the flat index of each."""
        rows, columns = np.divmod(hexes, self.columns)
        found, printed = dict[str, int](), np.zeros(len(hexes), bool)
        for each in self._placed:
            across, down = each.inward(columns, rows)
            here = each.sheet.holds(across, down)
            again, printed = here & printed, here | printed
            labels = each.prefix + each.sheet.labels(across[again], down[again])
            found.update(zip(labels.tolist(), hexes[again].tolist(), strict=True))
        return found

    def holds(self, column: int, row: int) -> bool:
        return 0 <= column < self.columns and 0 <= row < self.rows

    def _sheet_of(self, label: Any) -> tuple[_Placed, str]:
        """A label's sheet, and the rest of it."""
        for each in self._longest_first if isinstance(label, str) else ():
            if (rest := after_prefix(label, each.prefix)) is not None:
                with suppress(ScenarioError):
                    each.sheet.readings(rest)
                    return each, rest
        samples = [each.prefix + each.sheet.label(0, 0) for each in self._placed[:8]]
        raise ScenarioError(f"{shown(label)} is not a hex label on these sheets, which start at {', '.join(samples)}")

    def _between_sheets(self, label: Any) -> Place | None:
        match = _BETWEEN_SHEETS.fullmatch(label.strip()) if isinstance(label, str) else None
        if match and self.holds(int(match[1]), int(match[2])):
            return int(match[1]), int(match[2])
        return None

    def readings(self, label: Any) -> list[Place]:
        """Where a label lies, carrying its sheet's numbers on past the sheet's edge."""
        if place := self._between_sheets(label):
            return [place]
        placed, rest = self._sheet_of(label)
        return [placed.outward(*place) for place in placed.sheet.readings(rest)]

    def find(self, label: Any) -> Place:
        if place := self._between_sheets(label):
            return place
        placed, rest = self._sheet_of(label)
        with located(f"sheet {shown(placed.prefix)}"):
            return placed.outward(*placed.sheet.find(rest))

    def rectangle(self, corners: list[str]) -> list[Block]:
        """Corners on one sheet give a rectangle of that sheet, and any others a rectangle of the whole map."""
        places = [*map(self.find, corners)]
        if not any(map(self._between_sheets, corners)):
            first, last = (self._sheet_of(corner)[0] for corner in (corners[0], corners[-1]))
            if first is last:
                return first.blocks([first.inward(*place) for place in places])
        return [block_between(places)]
