"""Text Mapper's hex maps: a line a hex, `0103 forest "label"`, or a line a path, `0101-0305 road`."""

import logging
import re
from itertools import pairwise
from pathlib import Path

from fastsupply.errors import ScenarioError, fold, shown
from fastsupply.formats.files import read_text
from fastsupply.formats.imports.draft import Draft, Labelling, Line, Place, check_lines

MAX_BYTES = 32 << 20
_POINT = r"(-?[0-9]{1,6})\.(-?[0-9]{1,6})|(-?[0-9]{2})(-?[0-9]{2})"
_PLACES = re.compile(rf"(?:{_POINT})(?:-(?:{_POINT}))*(?=\s|$)")
_NEXT_POINT = re.compile(rf"(?:{_POINT})-?")
_OBSTACLES = frozenset(("river", "stream", "canyon"))  # paths that are crossed, and not followed
_LABEL = re.compile(r'".*|“.*|<.*|#.*')


def _places(text: str) -> list[Place]:
    return [(int(m[1] or m[3]), int(m[2] or m[4])) for m in _NEXT_POINT.finditer(text)]


def read(path: Path, labelling: Labelling) -> Draft:
    """Lines that set styles are passed over, and no included file is opened."""
    hexes, paths = [], []
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1):
        line = line.strip()
        if match := _PLACES.match(line):
            places, names = _places(match[0]), re.split(r"[\s,;]+", _LABEL.sub("", line[match.end() :]).strip())
            if len(places) == 1:
                hexes.append((places[0], list(filter(None, names))))
            elif not names[0]:
                raise ScenarioError(f"line {number}: the path {shown(match[0])} has no type")
            else:
                paths.append((places, names[0]))
        elif re.match(r"-?[0-9]", line) and not re.search(r"\s(attributes|path|lib|xml)\s", line):
            raise ScenarioError(
                f"line {number}: {shown(line)} starts with neither a hex (0103 or 1.3) nor a path; levels are not read"
            )
        elif re.match(r"include\s", line) and re.search(r"https?:", line):
            logging.getLogger("fastsupply").warning(
                "fastsupply: %s line %d: the included file is not read", path, number
            )
    if not hexes:
        raise ScenarioError("it has no hexes; is it a Text Mapper map? (Tiled's end in .tmx, .tmj or .json)")
    check_lines(places for places, _ in paths)
    columns, rows = zip(*(place for place, _ in hexes), strict=True)
    left, top = min(columns), min(rows)
    # Text Mapper raises its odd columns. Negative numbers move up, by an even amount for columns.
    origin = (left if left >= 0 else left % 2, max(top, 0))
    draft = Draft(labelling.grid(max(rows) - top + 1, max(columns) - left + 1, True, left % 2 == 0, origin))
    for (column, row), names in hexes:
        for name in names:
            draft.hexes[name,].append([draft.index((column - left, row - top))])
    for places, name in paths:
        walked = draft.walk([(column - left, row - top) for column, row in places])
        is_route = _OBSTACLES.isdisjoint(fold(name).split("-"))
        draft.lines[name,].append(Line(draft.pairs(pairwise(walked)), draft.left_bank(walked), is_route))
    return draft
