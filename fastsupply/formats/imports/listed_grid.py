"""The smallest grid that holds the hexes that a CSV file lists."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.board.multi_sheet import MAX_SHEETS, after_prefix
from fastsupply.board.numbering import Halves, Numbering
from fastsupply.board.sheet import Scheme, Sheet
from fastsupply.checks import instance
from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.formats.imports.labelling import Labelling, parse_label

NEEDS_LAYOUT = "a CSV map needs a layout: pass --layout with odd-q, even-q, odd-r or even-r"
Cell = tuple[str, str]  # a label, and its place in the file
_BEFORE_DIGITS = re.compile(r"[^\W\d][^\d\s]{0,39}(?=[0-9]{4}|[0-9]+[.:_-][0-9])")
_BEFORE_LETTERS = re.compile(r"[0-9]{1,3}[-:_]?(?=[A-Za-z])")
_FEWEST_DOUBLED = 6  # fewer plain hexes often fill one colour of a chessboard by chance


def _is_label(text: str, style: Halves | Numbering) -> bool:
    try:
        style.parse(text)
    except ScenarioError:
        return text.isdecimal()
    return True


def _by_sheet(cells: list[Cell], scheme: Scheme, prefixes: list[str] | None) -> dict[str, list[Cell]] | None:
    """Without their prefixes. With none stated, a map has sheets only if every label has a prefix."""
    style, sheets = scheme.style(), defaultdict[str, list[Cell]](list)
    if prefixes is not None:
        longest_first = sorted(prefixes, key=len, reverse=True)
        for label, place in cells:
            rests = ((prefix, after_prefix(label, prefix)) for prefix in longest_first)
            prefix, rest = next(((prefix, rest) for prefix, rest in rests if rest and _is_label(rest, style)), ("", ""))
            if not rest:
                raise ScenarioError(
                    f"{place}: {shown(label)} is not a hex label on any of the sheets {', '.join(prefixes)}"
                )
            sheets[prefix].append((rest, place))
        return {prefix: sheets[prefix] for prefix in prefixes}
    pattern, spellings = _BEFORE_DIGITS if style.label(1, 1)[0].isdecimal() else _BEFORE_LETTERS, dict[str, str]()
    for label, place in cells:
        if not (match := pattern.match(label)) or _is_label(label, style) or not _is_label(label[match.end() :], style):
            return None
        sheets[spellings.setdefault(match[0].lower(), match[0])].append((label[match.end() :], place))
    if len(sheets) > MAX_SHEETS:
        raise ScenarioError(f"its labels have {len(sheets):,} prefixes, past the limit of {MAX_SHEETS} sheets")
    return {prefix: sheets[prefix] for prefix in sorted(sheets, key=lambda prefix: (len(prefix), prefix.lower()))}


def _printed(cells: list[Cell], scheme: Scheme) -> tuple[NDArray[np.int64], Halves | Numbering]:
    """The columns and rows, and the style to write them in."""
    # A spreadsheet drops leading zeros, so the longest label shows the width.
    widths = [len(label) + len(label) % 2 for label, _ in cells if label.isdecimal()]
    width = max([4, *widths]) if scheme.numbering is None else len(scheme.style().label(1, 1))
    style, numbers = scheme.style(1, ".") if "." in cells[0][0] else scheme.style(width // 2), []
    for label, place in cells:
        with located(place):
            numbers.append(parse_label(label.zfill(width) if label.isdecimal() else label, style))
    return np.array(numbers), style


def _refuse_doubled(numbers: list[NDArray[np.int64]], scheme: Scheme) -> None:
    """Numbers in steps of two fill only one colour of a chessboard, but so may plain ones that leave hexes out."""
    every = np.concatenate(numbers)
    if not np.ptp(every, axis=0).all() or any(np.ptp(each.sum(axis=1) % 2) for each in numbers):
        return
    flat_top = scheme.layout.endswith("q")
    listed = {*map(tuple, every.tolist())}
    right, down = (0, 2) if flat_top else (2, 0)
    is_packed = any({(column + right, row + down), (column + 1, row + 1)} <= listed for column, row in listed)
    if is_packed or len(listed) >= _FEWEST_DOUBLED:
        raise ScenarioError(
            f"the {'rows' if flat_top else 'columns'} could be numbered in steps of two. Pass --counting doubled if "
            "they are, or --counting plain if the file leaves out the hexes between"
        )


def _sheet_entry(given: Any, cells: list[Cell], scheme: Scheme) -> dict[str, Any]:
    instance("it", given, Mapping)
    given = {fold(key) if isinstance(key, str) else key: value for key, value in given.items()}
    if given.keys() & {"first", "last"}:
        return given
    if not cells:
        raise ScenarioError("the file lists none of its hexes, so give its `first` and `last`")
    own = scheme._replace(layout=given.get("layout", scheme.layout)).checked()
    numbers, style = _printed(cells, own)
    sheet = Sheet.covering(numbers, own, style)
    corners = {"first": sheet.label(0, 0), "last": sheet.label(sheet.columns - 1, sheet.rows - 1)}
    return given | corners | {"layout": sheet.scheme.layout}


def grid_for(cells: list[Cell], labelling: Labelling) -> Grid:
    if labelling.first is not None:
        raise ScenarioError("a list of hexes takes its first hex from its own labels")
    scheme, stated = labelling.scheme(labelling.layout or "odd-q"), labelling.sheets
    sheets = _by_sheet(cells, scheme, None if stated is None else list(stated))
    needs = [NEEDS_LAYOUT] if labelling.layout is None else []
    if sheets is not None and len(sheets) > 1 and stated is None:
        needs.append(
            f"its labels are on {len(sheets)} sheets, and do not say where those lie. Pass "
            f"{' '.join(f'--sheet {prefix}' for prefix in sheets)} to lay them side by side from the left, "
            'or place each one, as in --sheet "B right=0 down=20"'
        )
    if needs:
        raise ScenarioError("; and ".join(needs))
    printed = [_printed(each, scheme) for each in ([cells] if sheets is None else sheets.values()) if each]
    if labelling.counting is None:
        _refuse_doubled([numbers for numbers, _ in printed], scheme)
    if sheets is None:
        return labelling.checked(Grid.of(Sheet.covering(printed[0][0], scheme, printed[0][1])))
    table = {}
    for prefix, listed in sheets.items():
        with located(f"sheet {shown(prefix)}"):
            table[prefix] = _sheet_entry((stated or {}).get(prefix, {}), listed, scheme)
    return labelling.checked(Grid.from_sheets(table, **scheme._asdict()))
