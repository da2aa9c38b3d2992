"""The phrases that explanations share."""

from collections.abc import Sequence
from fractions import Fraction

from fastsupply.custom.language.limits import MAX_DENOMINATOR

_GLYPHS = {Fraction(1, 2): "½", Fraction(1, 3): "⅓", Fraction(2, 3): "⅔", Fraction(1, 4): "¼", Fraction(3, 4): "¾"}
CUT_OFF = "is in range but is itself cut off"


def points(number: Fraction | float) -> str:
    """As in 6½, 0.7 or 2 1/7."""
    whole, part = divmod(
        number if isinstance(number, Fraction) else Fraction(number).limit_denominator(MAX_DENOMINATOR), 1
    )
    if not part:
        return str(whole)
    if part in _GLYPHS:
        return f"{whole or ''}{_GLYPHS[part]}"
    if 1000 % part.denominator == 0:
        return f"{whole}.{int(part * 1000):03}".rstrip("0")
    return f"{whole} {part}" if whole else str(part)


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)
