"""Named groups of arrays and integers that reach a kernel as one pointer.

Each argument of a numba call costs time, and its own containers either cost more or defeat the
cache. A Struct is declared like a dataclass, built in Python, and read in a kernel by attribute.
It keeps a header of two words a field: an integer's value, or an array's address and length.
"""

from typing import Annotated, Any, ClassVar, dataclass_transform, get_args, get_origin, get_type_hints

import numpy as np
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


class StructType(types.Type):
    def __init__(self, owner: type["Struct"]) -> None:
        self.owner = owner
        super().__init__(owner.__name__)


def numba_type(hint: Any) -> Any:
    """The type that a kernel sees for an annotation."""
    if hint is int:
        return types.int64
    if get_origin(hint) is Annotated:
        return get_args(hint)[1]
    if get_origin(hint) is list:
        return SpanType(numba_type(get_args(hint)[0]))
    return StructType(hint)


def aligned_zeros(size: int, dtype: Any = np.int64) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    width = np.dtype(dtype).itemsize
    spare = np.zeros(size + 64 // width, dtype)
    start = -spare.ctypes.data % 64 // width
    return spare[start : start + size]


def _rebuild(kind: type["Struct"], values: dict[str, Any]) -> "Struct":
    return kind(**values)


@dataclass_transform(kw_only_default=True)
class Struct:
    _fields: ClassVar[dict[str, tuple[int, Any]]]
    _variables: ClassVar[set[str]]
    _address: ClassVar[int]  # of the header; each instance has its own

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        hints = {name: hint for name, hint in hints.items() if not name.startswith("_")}
        cls._fields = {name: (2 * n, numba_type(hint)) for n, (name, hint) in enumerate(hints.items())}
        cls._variables = {name for name, hint in hints.items() if hint is Variable}
        for name in cls._variables:
            setattr(cls, name, property(lambda self, at=cls._fields[name][0]: self._header[at]))  # type: ignore[misc]

    def __init__(self, **values: Any) -> None:
        header = np.zeros(2 * len(self._fields), np.int64)
        self.__dict__.update(_header=header.data, _address=header.ctypes.data)
        for name in self._fields:
            setattr(self, name, values[name])

    def __setattr__(self, name: str, value: Any) -> None:
        at, kind = self._fields[name]
        held = self.__dict__
        held[name] = value
        if isinstance(kind, SpanType):
            if isinstance(value, list):
                value = held[f"_{name}"] = np.array([item._address for item in value], np.int64)
            elif value.dtype != kind.element.name or not value.flags.c_contiguous:
                raise TypeError(f"{name} must be a contiguous array of {kind.element}")
            held["_header"][at], held["_header"][at + 1] = value.ctypes.data, value.size
        else:
            held["_header"][at] = value._address if isinstance(kind, StructType) else int(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), {name: getattr(self, name) for name in self._fields})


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
        if name not in struct.owner._variables:
            # Lets LLVM lift the load out of loops that store elsewhere.
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(kind, SpanType):
        return make_span(context, builder, kind, builder.inttoptr(word(at), cgutils.voidptr_t), word(at + 1))
    return builder.inttoptr(word(at), header.type) if isinstance(kind, StructType) else word(at)


@lower_setattr_generic(StructType)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    owner = signature.args[0].owner
    if name not in owner._variables:
        raise TypeError(f"{owner.__name__}.{name} is not a Variable")
    value = context.cast(builder, arguments[1], signature.args[1], types.int64)
    builder.store(value, builder.gep(arguments[0], [INT64(owner._fields[name][0])], inbounds=True))


@unbox(StructType)
def unbox_struct(_: Any, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "_address")
    header = c.builder.inttoptr(c.pyapi.long_as_longlong(address), INT64.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(header, is_error=cgutils.is_null(c.builder, address))
