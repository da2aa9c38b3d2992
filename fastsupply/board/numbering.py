"""Printed numberings other than the usual column then row."""

import re

from fastsupply.checks import instance
from fastsupply.errors import ScenarioError, composed, shown

# Literal text may not hold what separates labels in a list.
_TEXT = r"((?:[\w:_'-]|\.(?!\.))*)"
_FIELD = r"\{(column|row)(?::([1-9]|A|AB))?\}"
_PATTERN = re.compile(_TEXT + _FIELD + _TEXT + _FIELD + _TEXT, re.I)


def _letters(number: int, style: str) -> str:
    """From 1. After Z, style A goes on AA, BB, CC, and style AB goes on AA, AB, AC."""
    laps, letter = divmod(number - 1, 26)
    last = chr(ord("A") + letter)
    return last * (laps + 1) if style == "A" else (_letters(laps, style) if laps else "") + last


def _number(text: str, style: str) -> int:
    if text.isdecimal():
        return int(text)
    places = [ord(letter) - ord("A") + 1 for letter in text.upper()]
    if style == "A":
        return 26 * (len(places) - 1) + places[0] if len(set(places)) == 1 else -1
    return sum(place * 26**power for power, place in enumerate(reversed(places)))


class Numbering:
    """A pattern such as `W{row:A}-{column:2}`: each field is a plain number, so many digits, or letters."""

    def __init__(self, pattern: str) -> None:
        instance("numbering", pattern, str)
        match = _PATTERN.fullmatch(pattern) if len(pattern) < 100 else None
        if match is None or match[2].lower() == match[5].lower():
            raise ScenarioError(
                f"numbering {shown(pattern)} must have one {{column}} and one {{row}}, as in {{row:A}}{{column}} or "
                "W{column:2}-{row:2}, with only letters, digits and .:_'- round them"
            )
        self.pattern, self._texts = pattern, (match[1], match[4], match[7])
        self.argument_names = [(match[at].lower(), (match[at + 1] or "").upper()) for at in (2, 5)]
        first, second = (style for _, style in self.argument_names)
        # With nothing between two fields of a kind, only fixed widths can tell where one ends.
        self._run_together = not match[4] and first.isalpha() == second.isalpha()
        # Nor is a separator that could be part of a field any help.
        self.may_clash = match[4].isalnum()
        if match[4].isdecimal() and first.isdecimal() and second.isdecimal():
            self._run_together, self.may_clash = True, False
        if self._run_together and not (first.isdecimal() and second.isdecimal()):
            raise ScenarioError(f"numbering {shown(pattern)} is ambiguous: give both fields a width, or a separator")
        fields = [
            "([A-Z]{1,40})" if style.isalpha() else f"([0-9]{{{style if self._run_together else '1,9'}}})"
            for style in (first, second)
        ]
        before, between, after = (re.escape(composed(text)) for text in self._texts)
        self._label = re.compile(before + fields[0] + between + fields[1] + after, re.I | re.A)

    def label(self, column: int, row: int) -> str:
        first, second = (column, row) if self.argument_names[0][0] == "column" else (row, column)
        return self.half(0, first) + self.half(1, second)

    def half(self, which: int, number: int) -> str:
        """The first or second field of a label, with the literal text that goes with it."""
        name, style = self.argument_names[which]
        too_wide = self._run_together and len(str(number)) > int(style)
        if number < style.isalpha() or too_wide or (style == "A" and number > 26 * 40):
            raise ScenarioError(f"{name} {number} cannot be written in the numbering {self.pattern}")
        field = _letters(number, style) if style.isalpha() else str(number).zfill(int(style or 0))
        return field + self._texts[2] if which else self._texts[0] + field + self._texts[1]

    def parse(self, label: object) -> tuple[int, int]:
        """The printed column and row."""
        match = self._label.fullmatch(composed(label.strip())) if isinstance(label, str) else None
        numbers = (
            {name: _number(match[at], style) for at, (name, style) in enumerate(self.argument_names, 1)}
            if match
            else {}
        )
        if min(numbers.values(), default=-1) < 0:
            raise ScenarioError(f"{shown(label)} is not a hex label in the numbering {self.pattern}")
        return numbers["column"], numbers["row"]
