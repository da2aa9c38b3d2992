"""VASSAL's way to write a list of texts as one."""

import re
from functools import cache


@cache
def _boundary(delimiter: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(delimiter)}(?<!\\.)", re.DOTALL)  # looking behind first is many times slower


def unquoted(token: str) -> str:
    return token[1:-1] if len(token) > 1 and token[0] == token[-1] == "'" else token


def tokens(text: str, delimiter: str, least: int = 0) -> list[str]:
    """A backslash escapes only a delimiter, and a token in single quotes loses them. Blanks make up `least` tokens."""
    found = [unquoted(part.replace(f"\\{delimiter}", delimiter)) for part in _boundary(delimiter).split(text)]
    return found + [""] * (least - len(found))
