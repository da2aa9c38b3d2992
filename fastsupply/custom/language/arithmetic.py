"""Single values: exact numbers, text and flags, and what a unit lacks."""

import math
import operator
import re
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from fastsupply.custom.language.limits import MAX_DIGITS
from fastsupply.errors import ScenarioError, fold, shown

Number = Fraction | float  # the only floats are infinite
Scalar = bool | Number | str | None  # None is lacking
Written = bool | int | float | str  # as a file holds it

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
FLAGS = dict.fromkeys(("true", "yes", "y"), True) | dict.fromkeys(("false", "no", "n"), False)
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,60}(?:\.[0-9]{1,60})?|[0-9]{1,60}/0{0,60}[1-9][0-9]{0,59})")
_TOO_LONG = 10**MAX_DIGITS


def _too_long() -> ScenarioError:
    return ScenarioError(f"a number is past the limit of {MAX_DIGITS} digits")


def _bounded(number: Fraction) -> Fraction:
    if max(abs(number.numerator), number.denominator) >= _TOO_LONG:
        raise _too_long()
    return number


def exact(decimal: Decimal) -> Fraction:
    if not decimal.is_finite():
        raise ScenarioError(f"a number must be finite, not {shown(decimal)}")
    if decimal and (abs(decimal.adjusted()) > MAX_DIGITS or len(decimal.as_tuple().digits) > 4 * MAX_DIGITS):
        raise _too_long()
    return _bounded(Fraction(decimal)) if decimal else Fraction(0)


def written(value: Any) -> Written:
    """Put a value in the form that it would have after being saved and loaded.

    A number that a float cannot give back exactly becomes text, such as "1/3".
    """
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Rational):
        number = _bounded(Fraction(int(value.numerator), int(value.denominator)))
    elif isinstance(value, float | np.floating | Decimal):
        number = exact(Decimal(str(value)))
    else:
        raise ScenarioError(f"expected text, a number, true or false, found {shown(value)}")
    if number.denominator == 1:
        return number.numerator
    return float(number) if Fraction(repr(float(number))) == number else str(number)


def scalar(value: Written | None) -> Scalar:
    return value if value is None or isinstance(value, bool | str) else Fraction(repr(value))


def in_words(value: Scalar) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return shown(value) if isinstance(value, str) else "lacking" if value is None else str(written(value))


def number_in(text: str) -> Fraction | None:
    return Fraction(text) if _NUMBER.fullmatch(text) else None


def as_number(value: Scalar) -> Number | None:
    if value is None or isinstance(value, Fraction | float):
        return value
    if isinstance(value, bool) or (number := number_in(value)) is None:
        raise ScenarioError(f"{in_words(value)} is not a number")
    return number


def _spelt(value: Scalar) -> Scalar:
    """The flag or the number that a text spells, if any."""
    return FLAGS.get(fold(value), number_in(value)) if isinstance(value, str) else value


def as_flag(value: Scalar) -> bool:
    return bool(value if (spelt := _spelt(value)) is None else spelt)


def calculate(sign: str, left: Scalar, right: Scalar) -> Number | None:
    """Apply an arithmetic sign. A result with no value, such as infinity less infinity, is None."""
    first, second = as_number(left), as_number(right)
    if first is None or second is None:
        return None
    if sign == "/" and second == 0:
        raise ScenarioError("division by zero")
    result = OPERATIONS[sign](first, second)
    if isinstance(result, Fraction):
        return _bounded(result)
    return None if math.isnan(result) else result if math.isinf(result) else Fraction(0)


def _equal(left: Scalar, right: Scalar) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return fold(left) == fold(right)
    return _spelt(left) is not None and _spelt(left) == _spelt(right)


def equal_classes(values: list[Scalar]) -> list[int]:
    """A number for each value, which two share just if they are equal. It is -1 for what is lacking."""
    spellings = defaultdict[Scalar, dict[str, str]](dict)
    for value in values:
        if isinstance(value, str):
            spellings[_spelt(value)][fold(value)] = value

    def key(value: Scalar) -> Scalar:
        if isinstance(value, str) or not (texts := spellings.get(value)):
            return fold(value) if isinstance(value, str) else value
        if len(texts) > 1:
            first, second, *_ = map(shown, texts.values())
            raise ScenarioError(
                f"{in_words(value)} equals both {first} and {second}; put it in quotes, spelt as one of them"
            )
        return next(iter(texts))

    numbers: dict[Scalar, int] = {}
    return [-1 if value is None else numbers.setdefault(key(value), len(numbers)) for value in values]


def compare(sign: str, left: Scalar, right: Scalar) -> bool:
    if sign not in ORDERS:
        return _equal(left, right) == (sign == "==")
    first, second = as_number(left), as_number(right)
    return first is not None and second is not None and ORDERS[sign](first, second)
