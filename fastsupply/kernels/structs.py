"""Named groups of arrays and integers that reach a kernel as one pointer.

Each argument of a numba call costs time, and its own containers either cost more or defeat the
cache. A Struct is declared like a dataclass, built in Python, and read in a kernel by attribute.
It keeps a header of two words a field: an integer's value, or an array's address and length.
"""

from array import array
from ctypes import addressof, c_char
from typing import Annotated, Any, ClassVar, Self, dataclass_transform, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from fastsupply.kernels.spans import INT64, SpanType, make_span

# An integer field that kernels may assign. All other fields are constant during a call.
Variable = Annotated[int, types.int64]
_view_of = (c_char * 0).from_buffer


class StructType(types.Type):
    def __init__(self, owner: type["Struct"]) -> None:
        self.owner = owner
        super().__init__(f"{owner.__module__}.{owner.__name__}")  # numba takes types of one name to be the same


def numba_type(hint: Any) -> Any:
    """The type that a kernel sees for an annotation."""
    if hint is int:
        return types.int64
    if get_origin(hint) is Annotated:
        return get_args(hint)[1]
    if get_origin(hint) is list:
        return SpanType(numba_type(get_args(hint)[0]))
    return StructType(hint)


def address_of(values: Any) -> int:
    """`values.ctypes.data` of a contiguous array, in a third of the time if it is writable."""
    try:
        return addressof(_view_of(values))
    except TypeError:
        if not values.flags.c_contiguous:
            raise
        return values.ctypes.data


def aligned_zeros(size: int) -> np.ndarray:
    """Words that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + 8, np.int64)
    start = -address_of(spare) % 64 // 8
    return spare[start : start + size]


class _MadeWhenRead:
    """A field of a copy (copying.py). In any other struct, the instance's own attribute hides this."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, struct: Any, _: Any) -> Any:
        if struct is None:
            raise AttributeError(self._name)
        makers, blocks = struct.__dict__["_unmade"]
        return struct.__dict__.setdefault(self._name, makers[self._name](blocks))


@dataclass_transform(kw_only_default=True)
class Struct:
    _fields: ClassVar[dict[str, tuple[int, Any]]]
    _dtypes: ClassVar[dict[str, np.dtype]]
    variables: ClassVar[set[str]]
    _blank: ClassVar[Any]  # what `partly` starts from
    # For copying.py: the arrays and structs that no kernel writes, and the fields that a copy starts afresh.
    shared: ClassVar[tuple[str, ...]] = ()
    unset: ClassVar[tuple[str, ...]] = ()
    # Each instance has its own of these.
    header: ClassVar[Any]
    address: ClassVar[int]  # of the header
    owners: ClassVar[tuple[object, ...]] = ()

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        hints = {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}
        cls._fields = {name: (2 * n, numba_type(hint)) for n, (name, hint) in enumerate(hints.items())}
        elements = {name: getattr(kind, "element", None) for name, (_, kind) in cls._fields.items()}
        cls._dtypes = {name: np.dtype(kind.name) for name, kind in elements.items() if isinstance(kind, types.Number)}
        cls.variables = {name for name, hint in hints.items() if hint is Variable}
        for name in cls._fields.keys() - cls.variables:
            setattr(cls, name, _MadeWhenRead(name))
        for name in cls.variables:
            setattr(cls, name, property(lambda self, at=cls._fields[name][0]: self.header[at]))  # type: ignore[misc]

    def __init__(self, **values: Any) -> None:
        words: list[int] = []
        for name in self._fields:
            value = values[name]
            words += (value, 0) if type(value) is int and name not in self._dtypes else self._words(name, value)
        header = array("q", words)
        self.__dict__.update(values, header=header, address=header.buffer_info()[0])

    @classmethod
    def partly(cls, **values: Any) -> Self:
        """A struct whose other fields are zero or empty, for a kernel that does not read them."""
        if "_blank" not in cls.__dict__:
            empty = {name: np.empty(0, dtype) for name, dtype in cls._dtypes.items()}
            cls._blank = cls(**dict.fromkeys(cls._fields, 0) | empty)
        struct, header = cls.__new__(cls), cls._blank.header[:]
        struct.__dict__.update(cls._blank.__dict__ | values, header=header, address=header.buffer_info()[0])
        for name in values.keys() & cls._fields.keys():
            struct.__setattr__(name, values[name])
        return struct

    @classmethod
    def over(cls, header: np.ndarray, values: dict[str, Any], makers: dict[str, Any], blocks: Any) -> Self:
        """The struct whose header is in these bytes. A field that is not among `values` is `makers[name](blocks)`."""
        struct = cls.__new__(cls)
        struct.__dict__.update(
            values, header=header.data.cast("q"), address=address_of(header), _unmade=(makers, blocks)
        )
        return struct

    @classmethod
    def words_of_fields(cls) -> list[tuple[str, int]]:
        return [(name, word) for name, (word, _) in cls._fields.items()]

    def changed(self, **values: Any) -> Self:
        """A new struct that shares the arrays which are not given."""
        return type(self)(**{name: getattr(self, name) for name in self._fields} | values)

    def keep(self, *owners: object) -> None:
        """Hold on to whatever owns the addresses in this struct's tables."""
        self.__dict__["owners"] = owners

    def __setattr__(self, name: str, value: Any) -> None:
        at, header = self._fields[name][0], self.header
        header[at], header[at + 1] = self._words(name, value)
        self.__dict__[name] = value

    def _words(self, name: str, value: Any) -> tuple[int, int]:
        if name in self._dtypes:
            if value.dtype != self._dtypes[name]:
                raise TypeError(f"{name} must be an array of {self._dtypes[name]}")
            return address_of(value), value.size
        if isinstance(value, list):
            addresses = self.__dict__[f"_{name}"] = array("q", [item.address for item in value])
            return addresses.buffer_info()
        return value.address if isinstance(value, Struct) else int(value), 0

    def __reduce__(self) -> Any:
        raise TypeError("a Struct holds addresses, so it cannot be copied or pickled")


@register_model(StructType)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, struct: StructType) -> None:
        super().__init__(manager, struct, INT64.as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.owner._fields[name][1] if name in struct.owner._fields else None


@lower_getattr_generic(StructType)
def _read_field(context: Any, builder: Any, struct: StructType, header: Any, name: str) -> Any:
    at, kind = struct.owner._fields[name]

    def word(index: int) -> Any:
        value = builder.load(builder.gep(header, [INT64(index)], inbounds=True))
        if name not in struct.owner.variables:
            # Lets LLVM lift the load out of loops that store elsewhere.
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(kind, SpanType):
        return make_span(context, builder, kind, builder.inttoptr(word(at), cgutils.voidptr_t), word(at + 1))
    return builder.inttoptr(word(at), header.type) if isinstance(kind, StructType) else word(at)


@lower_setattr_generic(StructType)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    owner = signature.args[0].owner
    if name not in owner.variables:
        raise TypeError(f"{owner.__name__}.{name} is not a Variable")
    value = context.cast(builder, arguments[1], signature.args[1], types.int64)
    builder.store(value, builder.gep(arguments[0], [INT64(owner._fields[name][0])], inbounds=True))


def interned(c: Any, text: str) -> Any:
    """A Python string that is made on the first call and kept. Making it on each would cost more than a small kernel."""
    kept = cgutils.add_global_variable(c.builder.module, c.pyapi.pyobj, c.builder.module.get_unique_name(text))
    kept.linkage, kept.initializer = "internal", c.pyapi.get_null_object()
    with c.builder.if_then(cgutils.is_null(c.builder, c.builder.load(kept)), likely=False):
        kind = ir.FunctionType(c.pyapi.pyobj, [c.pyapi.cstring])
        intern = cgutils.get_or_insert_function(c.builder.module, kind, "PyUnicode_InternFromString")
        c.builder.store(c.builder.call(intern, [c.context.insert_const_string(c.builder.module, text)]), kept)
    return c.builder.load(kept)


@unbox(StructType)
def unbox_struct(_: Any, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr(struct, interned(c, "address"))
    header = c.builder.inttoptr(c.pyapi.long_as_longlong(address), INT64.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(header, is_error=cgutils.is_null(c.builder, address))
