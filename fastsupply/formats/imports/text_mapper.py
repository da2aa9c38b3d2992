"""Text Mapper's hex maps: a line a hex, `0103 forest "label"`, or a line a path, `0101-0305 road`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fastsupply.board.counting import Place
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.formats.files import read_text, reporting_os_errors
from fastsupply.formats.imports.draft import Course, Draft, Name, Pairs, check_lines
from fastsupply.formats.imports.labelling import Labelling
from fastsupply.formats.imports.legend import Legend
from fastsupply.formats.imports.readings import Readings
from fastsupply.formats.imports.summary import Notes, counted

MAX_BYTES = 32 << 20
MAX_INCLUDES = 6  # as in Text Mapper
_POINT = r"(?:(-?[0-9]{1,6})\.(-?[0-9]{1,6})(?:\.0{1,6})?|(-?[0-9]{2})(-?[0-9]{2})(?:00)?)"  # perhaps with level 0
_PLACES = re.compile(rf"(?:{_POINT})(?:-(?:{_POINT}))*(?=\s|$)")
_NEXT_POINT = re.compile(rf"(?:{_POINT})-?")
_WITH_LEVEL = re.compile(r"[-.0-9]{0,200}?(?:[0-9]{6}|\.-?[0-9]{1,6}\.[0-9])")
# An attribute or a label, with any size and transforms. The last choice is a comment, or a quote that is never closed.
_LABEL = re.compile(
    r"""(?:\b[a-z]{1,40}=)? ["“][^"”]*+["”] \s*+ (?:[0-9]++\b)? (?:\s*+[a-z]++\([^()]*+\))*+ | (["“<\#]).*""",
    re.VERBOSE,
)
_STYLE = re.compile(r"\S+\s+(attributes|path|lib|xml)\s|<|(text|glow|label|license|other|url)\s")
_BLOCK = re.compile(r"[ >]*(?:```+|~~~+)\s*(\S*)")
_CLIFF = re.compile(r"cliff([0-5])", re.I)  # the picture of a cliff along one side, clockwise from the north-west
_TIE_ORDER = (5, 0, 1, 2, 3, 4)  # clockwise from the north-west


def _places(text: str) -> list[Place]:
    return [(int(m[1] or m[3]), int(m[2] or m[4])) for m in _NEXT_POINT.finditer(text)]


def _map_lines(text: str, notes: Notes) -> Iterator[tuple[int, str]]:
    """With their numbers. In an Obsidian note, the map is the first `text-mapper` block."""
    lines = text.replace("&#45;", "-").splitlines()
    fences = [(at, match[1]) for at, line in enumerate(lines) if (match := _BLOCK.match(line))]
    start, stop = 0, len(lines)
    if starts := [at for at, language in fences if language == "text-mapper"]:
        start, stop = starts[0] + 1, next((at for at, _ in fences if at > starts[0]), stop)
        for at in starts[1:]:
            notes.lost("maps after the first in the note", f"line {at + 1}")
    for at in range(start, stop):
        yield at + 1, lines[at].lstrip(" >").strip()


@dataclass
class _Text:
    folder: Path
    notes: Notes
    hexes: list[tuple[Place, list[str]]] = field(default_factory=list)
    paths: list[tuple[list[Place], str]] = field(default_factory=list)
    options: set[str] = field(default_factory=set)
    included: set[str] = field(default_factory=set)
    labels: int = 0
    styles: int = 0

    def _words(self, rest: str, number: int) -> list[str]:
        for label in _LABEL.finditer(rest):
            self.labels += label[1] != "#"
            if label[1] in ('"', "“"):
                self.notes.lost("the rest of a line whose quote is never closed", f"line {number}")
        return [word for word in re.split(r"[\s,;]+", _LABEL.sub(" ", rest)) if word]

    def _include(self, name: str) -> None:
        """Only a file beside the map is opened. Most includes are Text Mapper's own sets of pictures."""
        if name in self.included:
            return
        path = self.folder / name
        if not re.fullmatch(r"\w[\w.-]{0,200}", name) or not path.is_file():
            self.notes.lost("included files that are not beside the map, with any hexes in them", shown(name))
        elif len(self.included) == MAX_INCLUDES:
            raise ScenarioError(f"it is past the limit of {MAX_INCLUDES} included files")
        else:
            self.included.add(name)
            with located(name), reporting_os_errors():
                self.read(path)

    def _add_places(self, places: list[Place], words: list[str], number: int) -> None:
        if len(places) == 1:
            self.hexes.append((places[0], words))
            return
        if not words:
            raise ScenarioError(f"line {number}: the path has no type")
        self.paths.append((places, words[0]))
        for word in (word for word in words[1:] if not re.fullmatch(r"left|right|[0-9]*%", word)):
            self.notes.lost("words after a path's type", shown(word))

    def read(self, path: Path) -> None:
        for number, line in _map_lines(read_text(path, MAX_BYTES), self.notes):
            if match := _PLACES.match(line):
                self._add_places(_places(match[0]), self._words(line[match.end() :], number), number)
            elif _STYLE.match(line):
                self.styles += 1
            elif re.match(r"-?[0-9]", line):
                levels = "; levels other than 00 are not read" if _WITH_LEVEL.match(line) else ""
                raise ScenarioError(
                    f"line {number}: {shown(line)} starts with neither a hex (0103 or 1.3) nor a path{levels}"
                )
            elif match := re.match(r"include\s+(\S+)", line, re.I):
                self._include(match[1])
            elif match := re.match(r"option\s+(\S+)", line, re.I):
                self.options.add(match[1].lower())
            elif line and not line.startswith("#"):
                self.notes.lost("lines that are not understood", f"line {number} of {path.name}")


def _walk(draft: Draft, waypoints: list[Place]) -> list[Place]:
    """As Text Mapper does: it measures in column and row numbers, and takes at least one step to each waypoint."""
    path = waypoints[:1]
    for column, row in waypoints[1:]:
        while True:
            around = draft.around(path[-1])
            distances = [(around[side][0] - column) ** 2 + (around[side][1] - row) ** 2 for side in _TIE_ORDER]
            path.append(around[_TIE_ORDER[distances.index(min(distances))]])
            if path[-1] == (column, row):
                break
    return path


def _without_cliffs(draft: Draft, place: Place, names: list[str], legend: Legend) -> list[str]:
    """Adds a hex's cliffs to the draft as hexsides, unless the legend says what they are."""
    others = []
    for name in names:
        if not (cliff := _CLIFF.fullmatch(name)) or legend.knows(name):
            others.append(name)
        elif draft.grid.flat_top:
            beyond = draft.around(place)[(int(cliff[1]) - 1) % 6]
            draft.lines[Name.of("cliff")].append(Pairs([(place, beyond)], ("hexsides",)))
        else:
            raise ScenarioError(f"{shown(name)} is a side of a flat-top hex; on this map, say what it is in a --legend")
    return others


def read(path: Path, labelling: Labelling, legend: Legend, readings: Readings, notes: Notes) -> Draft:
    text = _Text(path.parent, notes)
    text.read(path)
    if not text.hexes:
        raise ScenarioError("it has no hexes; is it a Text Mapper map? (Tiled's end in .tmx, .tmj or .json)")
    check_lines(places for places, _ in text.paths)
    if text.labels:
        notes.dropped(counted(text.labels, "label"))
    if text.styles:
        notes.dropped(counted(text.styles, "line of styles", "lines of styles"))
    for option in sorted(text.options - {"horizontal", "swap-even-odd"}):
        (notes.dropped if option in ("global", "coordinates-format") else notes.lost)("options", shown(option))
    columns, rows = zip(*(place for place, _ in text.hexes), strict=True)
    left, top, flat_top = min(columns), min(rows), "horizontal" not in text.options
    # Odd lines are shifted up or left, unless that is swapped. Negative numbers move up, and lines keep their parity.
    shifted = (left if flat_top else top) % 2 == ("swap-even-odd" in text.options)
    lowest = (max(left, left % 2), max(top, 0)) if flat_top else (max(left, 0), max(top, top % 2))
    draft = Draft(labelling.grid(max(rows) - top + 1, max(columns) - left + 1, flat_top, shifted, lowest), notes)
    draft.paths_stand_apart = True
    if lowest != (left, top):
        draft.note_renumbering(left, top)
    placed = [((column - left, row - top), names) for (column, row), names in text.hexes]
    entries = [([draft.index(place)], _without_cliffs(draft, place, names, legend)) for place, names in placed]
    draft.paint(entries, readings)
    for places, name in text.paths:
        walked = _walk(draft, [(column - left, row - top) for column, row in places])
        draft.lines[Name.of(name)].append(Course(walked))
    return draft
