"""Attributes that are worked out when first read."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

Result = TypeVar("Result")


class cached(Generic[Result]):
    """As `functools.cached_property`, without the class-wide lock that it has in Python 3.11.

    A fork can copy that lock while another thread holds it. Here two threads may both do the work, and the first
    to finish provides the value for both.
    """

    def __init__(self, method: Callable[[Any], Result]) -> None:
        self._method, self.__doc__ = method, method.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Result: ...
    def __get__(self, instance: object, owner: type | None = None) -> Result | Self:
        return self if instance is None else instance.__dict__.setdefault(self._name, self._method(instance))
