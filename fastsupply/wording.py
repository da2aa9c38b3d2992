"""Numbers and lists in sentences, and tables as text."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

_GLYPHS = {Fraction(1, 2): "½", Fraction(1, 3): "⅓", Fraction(2, 3): "⅔", Fraction(1, 4): "¼", Fraction(3, 4): "¾"}


def in_figures(number: Fraction | int) -> str:
    """An exact number, as in 6½, 0.7 or 2 1/7."""
    whole, part = divmod(Fraction(number), 1)
    if not part:
        return str(whole)
    if part in _GLYPHS:
        return f"{whole or ''}{_GLYPHS[part]}"
    if 1000 % part.denominator == 0:
        return f"{whole}.{int(part * 1000):03}".rstrip("0")
    return f"{whole} {part}" if whole else str(part)


def enumerated(words: Sequence[str], conjunction: str = "and") -> str:
    """As in "a, b and c"."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: object, noun: str) -> str:
    """As in "1 day" and "2.5 days". A number that is rounded or has separators comes as text."""
    return f"{number} {noun}{'' if str(number) == '1' else 's'}"


def days_of(number: object, what: str) -> str:
    """As in "1 day's march" and "2 days' march"."""
    return f"1 day's {what}" if str(number) == "1" else f"{number} days' {what}"


def _table_cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}"
    if isinstance(value, Fraction):
        return f"{float(value):.2f}".rstrip("0").rstrip(".")
    if isinstance(value, list | tuple):
        return ", ".join(map(_table_cell, value)) or "-"
    return "-" if value is None else str(value)


def table_text(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    lines = [list(columns), *([*map(_table_cell, row)] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
