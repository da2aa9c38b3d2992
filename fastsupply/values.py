"""Immutable objects that hold arrays and compare by content."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from fastsupply.errors import unknown

Array = TypeVar("Array", bound=np.ndarray)


def read_only(array: Array) -> Array:
    array.setflags(write=False)
    return array


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return np.array_equal(left, right)
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    return bool(left == right)


def _rebuild(kind: type, arguments: dict[str, Any]) -> Any:
    return kind(**arguments)


class Value:
    """Set once by its constructor, whose arguments `_fields` names. Solvers rely on that."""

    _fields: ClassVar[tuple[str, ...]]

    def _set(self, **values: Any) -> None:
        self.__dict__.update(values)

    def _arguments(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self._fields}
        return {name: dict(v) if isinstance(v, MappingProxyType) else v for name, v in values.items()}

    def replace(self, **changes: Any) -> Self:
        """A new object with these constructor arguments changed."""
        for name in changes.keys() - self._fields:
            raise unknown("argument", name, self._fields)
        return type(self)(**self._arguments() | changes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot change; use replace({name}=...)")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self is other or _same(self._arguments(), other._arguments())

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._arguments())
