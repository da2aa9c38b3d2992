"""Finding a CSV file's header, and what each of its columns holds."""

import csv
import io
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import islice, takewhile
from statistics import median_high
from typing import Any

from fastsupply.errors import ScenarioError, fold

_SEPARATORS = ",;\t|"
_SAMPLE = 1 << 16  # characters
OFFSET = ("column", "row")
AXIAL = ("q", "r", "s")  # the third follows from the others, and may be left out
_HEADER_WITHIN = 50  # rows
_HEX_ALIASES = dict.fromkeys(
    ("hexes", "hex-id", "hexid", "hex-no", "hex-no.", "hex-number", "hex-label", "hex-#", "location", "position"), "hex"
)


def reader_of(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def separator_of(text: str, fits: Callable[[list[str]], bool] = lambda cells: False) -> str:
    """The separator that gives the widest rows. Any that gives an early row which `fits`, such as a header, comes first."""

    def merit(separator: str) -> tuple[bool, int]:
        rows = list(reader_of(text[:_SAMPLE], separator))
        widths = [len(cells) for cells in rows if any(cells) or len(cells) > 1]
        return any(map(fits, rows[:_HEADER_WITHIN])), median_high(widths or [0])

    return max(_SEPARATORS, key=merit)


def is_above_data(cells: list[str]) -> bool:
    """In a list with no header: an empty row, a title of several words, or Excel's line that names the separator."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if len(filled) != 1:
        return not filled
    return filled[0].startswith("sep=") or (len(filled[0].split()) > 1 and ".." not in filled[0])


def coordinates_among(columns: Collection[str]) -> tuple[str, ...]:
    """The columns that give each hex by its numbers, in a file that has no column of labels."""
    if "hex" in columns:
        return ()
    forms = [form for form in (OFFSET, AXIAL) if form[0] in columns and form[1] in columns]
    return tuple(name for name in forms[0] if name in columns) if len(forms) == 1 else ()


@dataclass(frozen=True)
class NamedColumns:
    """The user's say in what columns hold. Each entry is our name, and a folded heading or a number from 1.

    `matched` gathers the entries that any file has used.
    """

    entries: tuple[tuple[str, str | int], ...] = ()
    matched: set[tuple[str, str | int]] = field(default_factory=set)


@dataclass(frozen=True)
class Header:
    """The columns of one kind of file, which has all those of one of the sets in `wanted`.

    `named` is given by the import alone, which also takes a hex as two columns of numbers.
    """

    wanted: Collection[set[str]]
    optional: Collection[str]
    aliases: Mapping[str, str]
    named: NamedColumns | None = None

    @property
    def known(self) -> list[str]:
        return sorted({*self.optional, *set().union(*self.wanted)})

    def coordinates(self, names: Collection[str]) -> tuple[str, ...]:
        return () if self.named is None else coordinates_among(names)

    def _is_whole(self, names: Collection[str]) -> bool:
        present = {*names, "hex"} if self.coordinates(names) else set(names)
        return any(columns <= present for columns in self.wanted)

    def _names(self, headings: list[str], stated: Mapping[str | int, str]) -> list[str]:
        """The user's choice comes first, then a heading that is our name, and then one of our aliases."""
        chosen = {stated[heading] for heading in headings if heading in stated}
        if chosen & {*OFFSET, *AXIAL}:
            chosen.add("hex")
        names = [stated.get(heading, f"other-{heading}" if heading in chosen else heading) for heading in headings]
        if self.named is not None and "row" in names and not {"hex", "column"} & {*names}:
            names = ["column" if name == "col" else name for name in names]
        aliases = {**self.aliases, **({} if self.coordinates(names) else _HEX_ALIASES)}
        return [name if name in chosen or aliases.get(name) in names else aliases.get(name, name) for name in names]

    def find(self, text: str) -> tuple[Any, list[str]] | None:
        """A reader that stands before the first row of data, and our name for each column.

        The separator is the one that gives a row with the wanted columns. Failing that, columns go by their numbers.
        """
        named = self.named or NamedColumns()
        stated = {theirs: ours for ours, theirs in named.entries}

        def is_header(cells: list[str]) -> bool:
            return self._is_whole(self._names([*map(fold, cells)], stated))

        reader = reader_of(text, separator_of(text, is_header))
        for cells in filter(is_header, islice(reader, _HEADER_WITHIN)):
            headings = [*map(fold, cells)]
            named.matched.update((stated[heading], heading) for heading in headings if heading in stated)
            return reader, self._names(headings, stated)
        numbered = {number: ours for number, ours in stated.items() if isinstance(number, int)}
        if not self._is_whole(numbered.values()):
            return None
        separator = separator_of(text, lambda cells: len(cells) >= max(numbered))
        if (width := max(map(len, reader_of(text, separator)), default=0)) < max(numbered):
            return None
        named.matched.update((ours, number) for number, ours in numbered.items())
        reader = reader_of(text, separator)
        for _ in takewhile(is_above_data, reader_of(text, separator)):
            next(reader)
        return reader, [numbered.get(at + 1, "") for at in range(width)]

    def is_in(self, text: str) -> bool:
        try:
            return self.find(text) is not None
        except csv.Error:
            return False

    def refusal(self, cause: str = "") -> ScenarioError:
        """For a file in which it is not plain which column is which."""
        choices = "; or ".join(", ".join(sorted(columns)) for columns in self.wanted)
        cause = cause or f"none of its first {_HEADER_WITHIN} rows is a header with the columns {choices}"
        if self.named is None:
            return ScenarioError(cause)
        return ScenarioError(
            f"{cause}. Say which column is which, as in --column hex=HEADING, or --column hex=1 if there is no header. "
            "For a hex in two columns, name `column` and `row`, or `q` and `r` if its numbers are axial"
        )
