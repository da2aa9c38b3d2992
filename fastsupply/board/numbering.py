"""How a printed column and row are written as one label."""

import re
from dataclasses import dataclass

from fastsupply.checks import instance
from fastsupply.errors import ScenarioError, composed, shown

# Literal text may not hold what separates labels in a list.
LITERAL_TEXT = r"((?:[\w:_'-]|\.(?!\.))*)"
_FIELD = r"\{(column|row)(?::([1-9]|A|AB))?\}"
_PATTERN = re.compile(LITERAL_TEXT + _FIELD + LITERAL_TEXT + _FIELD + LITERAL_TEXT, re.I)
_DOTTED = re.compile(r"(-?[0-9]{1,9})\.(-?[0-9]{1,9})")


def _digits(number: int, width: int) -> str:
    return f"{number:0{width + (number < 0)}}"


@dataclass(frozen=True)
class Halves:
    """The usual label: column then row, with a dot between them or in equal halves. Any width of either is read.

    Dotted numbers may be negative, and equal halves may be if they are `signed`.
    """

    digits: int = 2
    dot: str = ""
    signed: bool = False
    order = ("column", "row")

    def label(self, column: int, row: int) -> str:
        return self.half(0, column) + self.half(1, row)

    def half(self, which: int, number: int) -> str:
        return _digits(number, self.digits) + ("" if which else self.dot)

    def parse(self, label: object) -> tuple[int, int]:
        """The printed column and row of `1246` or `12.46`."""
        text = label.strip() if isinstance(label, str) else ""
        if text.isascii() and text.isdecimal() and len(text) % 2 == 0 and len(text) <= 18:
            return divmod(int(text), 10 ** (len(text) // 2))
        half = f"(-?[0-9]{{{min(max(len(text.replace('-', '')) // 2, 1), 9)}}})"
        match = _DOTTED.fullmatch(text) if "." in text else re.fullmatch(half * 2, text)
        if match is None or ("-" in text and "." not in text and not self.signed):
            raise ScenarioError(
                f"{shown(label)} is not a hex label: write column then row, in equal halves (0146) or dotted (1.46)"
            )
        return int(match[1]), int(match[2])


def _letters(number: int, style: str) -> str:
    """Write a number as letters, with A for 1. After Z, style A goes on AA, BB, CC, and style AB goes on AA, AB, AC."""
    laps, letter = divmod(number - 1, 26)
    last = chr(ord("A") + letter)
    return last * (laps + 1) if style == "A" else (_letters(laps, style) if laps else "") + last


def _number(text: str, style: str) -> int | None:
    if not style.isalpha():
        return int(text)
    places = [ord(letter) - ord("A") + 1 for letter in text.upper()]
    if style == "A":
        return 26 * (len(places) - 1) + places[0] if len(set(places)) == 1 else None
    return sum(place * 26**power for power, place in enumerate(reversed(places)))


class Numbering:
    """A pattern such as `W{row:A}-{column:2}`: each field is a plain number, so many digits, or letters."""

    def __init__(self, pattern: str, signed: bool = False) -> None:
        instance("numbering", pattern, str)
        match = _PATTERN.fullmatch(pattern) if len(pattern) < 100 else None
        if match is None or match[2].lower() == match[5].lower():
            raise ScenarioError(
                f"numbering {shown(pattern)} must have one {{column}} and one {{row}}, as in {{row:A}}{{column}} or "
                "W{column:2}-{row:2}, with only letters, digits and .:_'- round them"
            )
        self.pattern, self._texts = pattern, (match[1], match[4], match[7])
        self.signed, self.order = signed, (match[2].lower(), match[5].lower())
        self._styles = first, second = (match[3] or "").upper(), (match[6] or "").upper()
        # With nothing between two fields of a kind, only fixed widths can tell where one ends.
        self._run_together = not match[4] and first.isalpha() == second.isalpha()
        # A separator of letters or digits could be taken for part of a field.
        self.may_clash = match[4].isalnum()
        if match[4].isdecimal() and first.isdecimal() and second.isdecimal():
            self._run_together, self.may_clash = True, False
        if self._run_together and not (first.isdecimal() and second.isdecimal()):
            raise ScenarioError(f"numbering {shown(pattern)} is ambiguous: give both fields a width, or a separator")
        sign = "-?" if signed else ""
        fields = [
            "([A-Z]{1,40})" if style.isalpha() else f"({sign}[0-9]{{{style if self._run_together else '1,9'}}})"
            for style in (first, second)
        ]
        before, between, after = (re.escape(composed(text)) for text in self._texts)
        self._label = re.compile(before + fields[0] + between + fields[1] + after, re.I | re.A)

    def label(self, column: int, row: int) -> str:
        first, second = (column, row) if self.order[0] == "column" else (row, column)
        return self.half(0, first) + self.half(1, second)

    def half(self, which: int, number: int) -> str:
        """The first or second field of a label, with the literal text that goes with it."""
        name, style = self.order[which], self._styles[which]
        too_wide = self._run_together and len(str(abs(number))) > int(style)
        too_low = number < 1 if style.isalpha() else number < 0 and not self.signed
        if too_low or too_wide or (style == "A" and number > 26 * 40):
            raise ScenarioError(f"{name} {number} cannot be written in the numbering {self.pattern}")
        field = _letters(number, style) if style.isalpha() else _digits(number, int(style or 0))
        return field + self._texts[2] if which else self._texts[0] + field + self._texts[1]

    def parse(self, label: object) -> tuple[int, int]:
        """The printed column and row."""
        match = self._label.fullmatch(composed(label.strip())) if isinstance(label, str) else None
        first, second = map(_number, match.groups(), self._styles) if match else (None, None)
        if first is None or second is None:
            raise ScenarioError(f"{shown(label)} is not a hex label in the numbering {self.pattern}")
        return (first, second) if self.order[0] == "column" else (second, first)
