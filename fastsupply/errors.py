"""The one error for bad input, and the wording of its messages."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import lru_cache
from itertools import islice

import numpy as np

CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class ScenarioError(ValueError):
    """Bad input. The message names the place, the value and the cause."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any ScenarioError raised inside."""
    try:
        yield
    except ScenarioError as error:
        raise ScenarioError(f"{place}: {error}") from None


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


def unknown(kind: str, name: object, known: Collection[str]) -> ScenarioError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    by_fold = {fold(option): option for option in islice(known, 20_000)}
    nearest = difflib.get_close_matches(fold(name[:200] if isinstance(name, str) else shown(name)), by_fold, n=1)
    message = f"unknown {kind} {shown(name)}"
    if nearest:
        message += f"; did you mean {by_fold[nearest[0]]!r}?"
    if 0 < len(known) <= 16:
        message += f" (one of: {', '.join(known)})"
    return ScenarioError(message)
