"""Immutable objects that hold arrays and compare by content."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from inspect import Parameter, signature
from types import MappingProxyType
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from fastsupply.checks import flag, whole_number
from fastsupply.errors import unknown

MAX_LIMIT = 10_000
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


def _thawed(value: Any) -> Any:
    """Turn read-only tables, and tuples of them, into plain ones that can be pickled."""
    if isinstance(value, MappingProxyType):
        return {key: _thawed(inner) for key, inner in value.items()}
    if isinstance(value, tuple) and value and isinstance(value[0], MappingProxyType):
        return tuple(map(_thawed, value))
    return value


def _rebuild(kind: type, arguments: dict[str, Any]) -> Any:
    return kind(**arguments)


def changed_fields(record: Any) -> dict[str, Any]:
    """The fields of a dataclass that do not have their defaults."""
    return {field.name: value for field in fields(record) if (value := getattr(record, field.name)) != field.default}


class Value:
    """An object that never changes after its constructor, as solvers require.

    It keeps each of `argument_names` as an attribute. By default they are the named parameters of the first constructor.
    """

    argument_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" in vars(cls) and not cls.argument_names:
            _, *parameters = signature(cls.__init__).parameters.values()
            cls.argument_names = tuple(each.name for each in parameters if each.kind is not Parameter.VAR_KEYWORD)

    def initialise(self, **values: Any) -> None:
        """Set attributes. Only constructors may call this."""
        self.__dict__.update(values)

    def arguments(self) -> dict[str, Any]:
        return {name: _thawed(getattr(self, name)) for name in self.argument_names}

    def replace(self, **changes: Any) -> Self:
        """Return a new object with these constructor arguments changed."""
        if strays := changes.keys() - self.argument_names:
            raise unknown("argument", min(strays), self.argument_names)
        return type(self)(**self.arguments() | changes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot change; use replace({name}=...)")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self is other or _same(self.arguments(), other.arguments())

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.arguments())


@dataclass(frozen=True, kw_only=True)
class Options:
    """A game's limits and optional rules. The type of a field's default says whether it is a flag or a limit."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(field.default, bool):
                value = flag(field.name, value)
            elif value is not None or field.default is not None:
                value = whole_number(field.name, value, 0, MAX_LIMIT)
            object.__setattr__(self, field.name, value)

    def replace(self, **changes: Any) -> Self:
        """Return new rules with these fields changed."""
        values = asdict(self)
        if strays := changes.keys() - values.keys():
            raise unknown("option", min(strays), values)
        return type(self)(**values | changes)

    def changes(self) -> dict[str, Any]:
        return changed_fields(self)


class Printed:
    """Shows itself in a notebook as the text that `print` gives."""

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        return {"text/plain": str(self)}


class Drawable:
    """Shows itself in a notebook. The top-level package installs `notebook_hook`, since drawing lies far above this."""

    notebook_hook: ClassVar[Callable[["Drawable"], dict[str, Any]]]

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        return Drawable.notebook_hook(self)
