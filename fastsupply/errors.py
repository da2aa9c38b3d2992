"""The one error for bad input, and the wording of its messages."""

import difflib
import logging
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import lru_cache
from itertools import islice

import numpy as np

CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ORDINAL = re.compile("[ivxl]+|.")  # "III Corps" is no slip for "II Corps", nor "Army B" for "Army A"


class ScenarioError(ValueError):
    """Bad input. The message names the place, the value and the cause."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any ScenarioError raised inside."""
    try:
        yield
    except ScenarioError as error:
        raise ScenarioError(f"{place}: {error}") from None


def warn(message: str) -> None:
    logging.getLogger("fastsupply").warning("fastsupply: %s", message)


def shown(value: object) -> str:
    """A user's value, short enough for a message and safe for a terminal."""
    if isinstance(value, int) and value.bit_length() > 1000:  # Python refuses to print the longest
        return "a huge number"
    text = str(value) if isinstance(value, Decimal) else repr(value.item() if isinstance(value, np.generic) else value)
    text = re.sub(r"\s*\n\s*", " ", text[:200])
    return text if len(text) <= 60 else text[:57] + "..."


def escaped(text: str) -> str:
    """Put text on one line, with each control character spelt out, so that a terminal shows it and does not obey it."""
    return CONTROL_CHARACTER.sub(lambda found: ascii(found[0])[1:-1], re.sub(r"[ \t\r\n]+", " ", text))


def composed(name: str) -> str:
    """Give text one form, whether each accent is part of its letter or follows it."""
    return unicodedata.normalize("NFC", name)


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The form in which names are compared.

    It ignores letter case, the encoding of accents, and whether `-`, `_` or a space joins the words.
    """
    return re.sub(r"[-_\s]+", "-", composed(unicodedata.normalize("NFD", name.strip()).casefold()))


def nearest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    """The known name that is most like `name`, if they have at least this share of their letters in common."""
    by_fold = {fold(option): option for option in islice(known, 20_000)}
    return next((by_fold[near] for near in difflib.get_close_matches(fold(name[:200]), by_fold, 1, likeness)), None)


def is_slip(typed: str, meant: str, *, strict: bool = False) -> bool:
    """Whether two names differ by punctuation, by one letter, or by a swap of two. Digits are taken to be meant.

    With `strict`, a changed letter is no slip in a short name, where it often makes another word: `size`, `side`.
    """
    words = [pair for pair in zip(fold(typed).split("-"), fold(meant).split("-"), strict=False) if pair[0] != pair[1]]
    if fold(typed) == fold(meant) or any(all(map(_ORDINAL.fullmatch, pair)) for pair in words):
        return False
    one, other = (re.sub(r"\W", "", fold(name[:200])) for name in (typed, meant))
    length = min(len(one), len(other))
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    if any(map(str.isdigit, one + other)) or (strict and length < (5 if len(one) == len(other) == 1 else 2)):
        return False
    return max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about a name that is not known. It is empty if no known name is like it."""
    meant = nearest(name, known)
    return "" if meant is None else f"; did you mean {meant!r}?"


def unknown(kind: str, name: object, known: Collection[str]) -> ScenarioError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    message = f"unknown {kind} {shown(name)}{suggestion(name if isinstance(name, str) else shown(name), known)}"
    if 0 < len(known) <= 16:
        message += f" (one of: {', '.join(known)})"
    return ScenarioError(message)
