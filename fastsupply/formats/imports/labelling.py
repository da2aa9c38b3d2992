"""The user's say in how an imported map is numbered."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fastsupply.board.counting import AXIAL_LAYOUTS, Place, other_parity
from fastsupply.board.grid import Grid
from fastsupply.board.numbering import Halves, Numbering
from fastsupply.board.sheet import Scheme, Sheet
from fastsupply.errors import ScenarioError, fold, shown
from fastsupply.game.contract import Game

MAX_HEXES = 25_000_000
_OTHER_NUMBERINGS = {
    r"[A-Za-z]+([-:_ ]?)[0-9]+": r"{column:A}\1{row}",
    r"[0-9]+([-:_ ]?)[A-Za-z]+": r"{column}\1{row:A}",
    r"[0-9]+([-:_])[0-9]+": r"{column}\1{row}",
}


def parse_label(label: str, style: Halves | Numbering) -> Place:
    """A label's column and row. If it is in another numbering, the refusal offers a pattern for that."""
    try:
        return style.parse(label)
    except ScenarioError:
        for form, pattern in _OTHER_NUMBERINGS.items():
            if match := re.fullmatch(form, label):
                raise ScenarioError(
                    f"{shown(label)} is not a hex label like {style.label(1, 1)}. If the map is numbered in that way, "
                    f'pass --numbering with its pattern, such as "{match.expand(pattern)}" if the column comes first'
                ) from None
        raise


@dataclass(frozen=True)
class Labelling:
    """`counting` is None where the user has not said. The game limits the size, and says what its units have."""

    layout: str | None
    first: str | None
    numbering: str | None
    rows_upward: bool
    columns_leftward: bool
    counting: str | None
    sheets: Mapping[str, Mapping[str, Any]] | None
    game: Game[Any, Any]

    def scheme(self, layout: str) -> Scheme:
        counting = self.counting or "plain"
        return Scheme(layout, self.numbering, self.rows_upward, self.columns_leftward, counting).checked()

    def as_axial(self) -> "Labelling":
        """For a file of axial coordinates, which become the map's numbers."""
        if self.counting not in (None, "oblique-down") or self.rows_upward or self.columns_leftward:
            raise ScenarioError(
                "q and r are axial, which says how the hexes are counted. If they are counted in another way, pass "
                "--column column=q --column row=r"
            )
        if self.layout is None:
            raise ScenarioError("a map in axial coordinates needs --layout flat-top or --layout pointy-top")
        return replace(self, layout=AXIAL_LAYOUTS.get(fold(self.layout), self.layout), counting="oblique-down")

    def style_for(self, numbers: list[int], dotted: bool = False) -> Halves | Numbering:
        """How to write labels that have these columns and rows. Negative numbers need a dot between them."""
        scheme = self.scheme(self.layout or "odd-q")
        return scheme.style(1, ".") if dotted or min(numbers) < 0 else scheme.style(max(2, len(str(max(numbers)))))

    @staticmethod
    def _check_size(rows: int, columns: int) -> None:
        if rows * columns > MAX_HEXES:
            raise ScenarioError(f"a map of {rows:,} x {columns:,} hexes is past the import limit of {MAX_HEXES:,}")

    def checked(self, grid: Grid) -> Grid:
        self._check_size(*grid.shape)
        self.game.scenario.check_size(grid)
        return grid

    def _first(self, rows: int, columns: int, scheme: Scheme, lowest: Place) -> str:
        """The user's `first`, or else the label that makes `lowest` the map's lowest column and row."""
        if self.first:
            return self.first
        line, along = scheme.count_from(lowest).by_line(*(lowest if self.numbering is None else (1, 1)))
        count = scheme.count_from((0, 0))
        lines, is_reversed = count.by_line(columns, rows)[0], count.by_line(self.columns_leftward, self.rows_upward)[0]
        line += (lines - 1) * is_reversed
        count = scheme.count_from(count.by_line(line, 0))
        along -= min(count.by_line(*corner)[1] for corner in count.extremes(rows, columns))
        origin = count.by_line(line, along)
        return scheme.style(max(len(str(max(origin))), 2)).label(*origin)

    def grid_in_layout(self, rows: int, columns: int, layout: str, lowest: Place) -> Grid:
        """`lowest` is the lowest printed column and row, if the user does not say."""
        self._check_size(rows, columns)
        scheme = self.scheme(layout)
        if self.sheets is not None:
            return self.checked(Grid(rows, columns, **scheme._asdict(), sheets=self.sheets))
        return self.checked(Grid.of(Sheet(rows, columns, self._first(rows, columns, scheme, lowest), scheme)))

    def grid(self, rows: int, columns: int, flat_top: bool, first_line_shifted: bool, lowest: Place) -> Grid:
        """For a file that shows which lines are shifted. The layout's name then follows from their numbers."""
        self._check_size(rows, columns)
        scheme = self.scheme("odd-q" if flat_top else "odd-r")
        if self.sheets is not None:
            sample = Grid.from_sheets(self.sheets, **scheme._asdict())
        else:
            sample = Grid.of(Sheet(1, 1, self._first(rows, columns, scheme, lowest), scheme))
        layout = scheme.layout if sample.first_line_shifted == first_line_shifted else other_parity(scheme.layout)
        grid = self.grid_in_layout(rows, columns, layout, lowest)
        if grid.first_line_shifted != first_line_shifted:
            raise ScenarioError("the sheets' own layouts do not match the map as it is drawn")
        return grid
