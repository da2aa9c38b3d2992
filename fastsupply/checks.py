"""The checks of input that every layer shares. Each raises ScenarioError."""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.errors import ScenarioError, fold, located, shown, unknown


def choose(kind: str, name: object, known: Collection[str]) -> str:
    """The member of `known` that `name` spells. For a long list, use a `NameIndex`."""
    if isinstance(name, str):
        if name in known:
            return name if type(name) is str else str(name)
        wanted = fold(name)
        for option in known:
            if fold(option) == wanted:
                return option
    raise unknown(kind, name, known)


def int_if_whole(value: Any) -> Any:
    """Turn a value such as 800.0 into 800, and leave anything else as it is."""
    is_decimal = isinstance(value, float | np.floating) or (isinstance(value, Decimal) and value.is_finite())
    # Past 2**53, a float may not be the number that was meant.
    return int(value) if is_decimal and abs(float(value)) <= 2**53 and value == int(value) else value


def whole_number(what: str, value: Any, lowest: int, highest: int) -> int:
    value = int_if_whole(value) if isinstance(value, Decimal) else value  # as a file's 800.0 is read
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise ScenarioError(f"{what} must be a whole number, not {shown(value)}")
    if not lowest <= value <= highest:
        raise ScenarioError(f"{what} must be from {lowest:,} to {highest:,}, not {shown(value)}")
    return operator.index(value)


def flag(what: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ScenarioError(f"{what} must be true or false, not {shown(value)}")
    return bool(value)


def seconds(what: str, value: Any, most: int) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= value <= most:  # type: ignore[operator]
        raise ScenarioError(f"{what} must be from 0 to {most:,} seconds, not {shown(value)}")
    return float(value)


def function_or_none(what: str, value: object) -> None:
    if value is not None and not callable(value):
        raise ScenarioError(f"{what} must be a function, not {shown(value)}")


def instance(what: str, value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ScenarioError(f"{what} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def optional_table(what: str, given: Any) -> Mapping[Any, Any]:
    return {} if given is None else instance(what, given, Mapping)


def is_list(value: Any) -> bool:
    """Whether it is an iterable of one dimension, other than text."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) == 1


def listed(what: str, values: Any, most: int) -> list[Any]:
    """Make a list from any iterable, such as an array or a Series, without reading far past `most` items."""
    if not is_list(values):
        raise ScenarioError(f"{what} must be a list, not {shown(values)}")
    items = list(islice(values, most + 1))
    if len(items) > most:
        raise ScenarioError(f"{what} is past the limit of {most:,} entries")
    return items


def in_order(what: str, values: Any, most: int) -> list[Any]:
    """Like `listed`, but it refuses a set or a dict, because the order matters."""
    if isinstance(values, set | frozenset | Mapping):
        raise ScenarioError(f"{what} must be a list, since its order matters, and not a {type(values).__name__}")
    return listed(what, values, most)


def as_array(what: str, values: Any, dtype: Any = None) -> NDArray[Any]:
    try:
        return np.asarray(values, dtype)
    except ValueError:
        raise ScenarioError(f"{what} must be a rectangular array") from None


def integer_array(what: str, values: Any, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """`values` as an array that converts to int64 without loss. None in `shape` is any length."""
    array = as_array(what, values)
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        wanted = ", ".join("any" if n is None else str(n) for n in shape)
        raise ScenarioError(f"{what} must have shape [{wanted}], not {list(array.shape)}")
    if array.size == 0:
        return array.astype(np.int64)
    if array.dtype.kind not in "iu":
        raise ScenarioError(f"{what} must be integers, not {array.dtype}")
    if array.dtype.kind == "u" and array.dtype.itemsize == 8:
        within(what, array, 0, 2**63 - 1)
    return array


def within(what: str, array: NDArray[Any], lowest: int, highest: int) -> None:
    if array.size and (array.min() < lowest or array.max() > highest):
        at = np.unravel_index(np.argmax((array < lowest) | (array > highest)), array.shape)
        place = ", ".join(str(int(index)) for index in at)
        raise ScenarioError(f"{what}[{place}] is {array[at]}, outside {lowest} to {highest}")


def hex_array(what: str, values: Any, shape: tuple[int | None, ...], size: int) -> NDArray[np.int64]:
    """A checked copy of flat indices, with -1 for off the map."""
    hexes = integer_array(what, values, shape).astype(np.int64, order="C")
    within(what, hexes, -1, size - 1)
    return hexes


def fraction(what: str, value: Any, highest: int, *, positive: bool = False) -> Fraction:
    """An exact number that is not negative, from a number or from text such as "1/3". 0.1 is exactly a tenth."""
    text = str(value).strip() if isinstance(value, str | Real | Decimal) else ""
    if not isinstance(value, str) and re.fullmatch(r"[0-9.]+[eE][-+]?[0-9]{1,2}", text):
        text = format(Decimal(text), "f")
    # A fraction has room for any decimal, since that is how one is saved.
    if not re.fullmatch(r"[0-9]{1,18}(\.[0-9]{1,22})?|[0-9]{1,60}/0{0,60}[1-9][0-9]{0,59}", text):
        raise ScenarioError(
            f'{what} must be a number that is not negative, or a fraction such as "1/3", not {shown(value)}'
        )
    if (number := Fraction(text)) > highest or (positive and not number):
        raise ScenarioError(f"{what} must be {'above 0 and ' if positive else ''}at most {highest:,}, not {text}")
    return number


def by_key(what: str, given: Any, key_of: Callable[[Any], Any], check: Callable[[Any], Any]) -> dict[Any, Any]:
    """Check a table that may be None. `key_of` puts each key in its normal form, and `check` each value."""
    entries = {}
    for written, value in optional_table(what, given).items():
        with located(what):
            if (key := key_of(written)) in entries:
                raise ScenarioError(f"{written} is given twice")
        with located(f"{what}.{written}"):
            entries[key] = check(value)
    return entries


def keyed(given: Any, checks: Mapping[str, Callable[[Any], Any]], required: Collection[str] = ()) -> Mapping[str, Any]:
    """Check each value with the function that `checks` has for its key, and return a read-only table.

    Its keys have the spelling and order of those in `checks`.
    """
    values = {}
    for written, value in instance("it", given, Mapping).items():
        if (key := choose("key", written, checks)) in values:
            raise ScenarioError(f"{key!r} is given twice")
        with located(key):
            values[key] = checks[key](value)
    if missing := [key for key in required if key not in values]:
        raise ScenarioError(f"the key {missing[0]!r} is missing")
    return MappingProxyType({key: values[key] for key in checks if key in values})
