"""VASSAL's way to write a list of texts as one."""

import re
from functools import cache


@cache
def _boundary(delimiter: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\\){re.escape(delimiter)}")


def tokens(text: str, delimiter: str, least: int = 0) -> list[str]:
    """A backslash escapes only a delimiter, and a token in single quotes loses them. Blanks make up `least` tokens."""
    parts = (part.replace(f"\\{delimiter}", delimiter) for part in _boundary(delimiter).split(text))
    found = [part[1:-1] if len(part) > 1 and part[0] == part[-1] == "'" else part for part in parts]
    return found + [""] * (least - len(found))
