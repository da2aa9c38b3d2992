"""Attributes that are worked out when first read."""

from functools import cached_property
from typing import Any, Self, TypeVar, overload

Result = TypeVar("Result")


class cached(cached_property[Result]):
    """As `functools.cached_property`, without the class-wide lock that it takes in Python 3.11.

    A fork can copy that lock while another thread holds it. Here two threads may both do the work, and the first
    to finish provides the value for both.
    """

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Result: ...
    def __get__(self, instance: Any, owner: type | None = None) -> Result | Self:
        return self if instance is None else instance.__dict__.setdefault(self.attrname, self.func(instance))
