"""The binary form of a scenario: its document as JSON, with the large values as arrays beside it."""

import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from fastsupply.errors import ScenarioError, shown

MAX_DOCUMENT_BYTES = 32 << 20
_PLAIN_NAME = re.compile(r"[\w. -]{1,200}")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, SyntaxError, TokenError)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except ScenarioError:
        raise
    except _DAMAGE as error:
        raise ScenarioError(f"not a readable .npz scenario: {error}") from None


class StoredArray:
    """An array in the archive. It is read only once its reader has said what size it may be."""

    def __init__(self, archive: zipfile.ZipFile, name: object) -> None:
        self._archive, self._name = archive, zipfile.ZipInfo(f"{name}.npy").filename  # as Windows stores a backslash

    def read(self, shape: tuple[int | None, ...], longest: int = 0) -> NDArray[Any]:
        """Bools or integers of this shape, where None is any length up to `longest`."""
        if self._name not in self._archive.namelist():
            raise ScenarioError(f"the archive has no {shown(self._name)}; was it saved by fastsupply?")
        with _reporting_damage(), self._archive.open(self._name) as member:
            npy.read_magic(member)
            found, _, dtype = npy.read_array_header_1_0(member)
            fits = len(found) == len(shape) and all(
                0 <= length <= longest if wanted is None else length == wanted
                for length, wanted in zip(found, shape, strict=True)
            )
            if not fits or dtype.kind not in "biu":
                wanted = ", ".join(f"at most {longest:,}" if n is None else str(n) for n in shape)
                raise ScenarioError(f"expected integers or bools [{wanted}], found {dtype} {list(found)}")
            if math.prod(found) * dtype.itemsize > self._archive.getinfo(self._name).file_size:
                raise ScenarioError(f"{self._name} is shorter than its header says")
            member.seek(0)
            return npy.read_array(member, allow_pickle=False)

    def __repr__(self) -> str:
        return f"the array {self._name}"


@contextmanager
def read(path: Path) -> Iterator[dict[str, Any]]:
    with _reporting_damage():
        archive = zipfile.ZipFile(path)

    def revive(table: dict[str, Any]) -> Any:
        # A side or a unit may be called $array too, but its value is then never a name.
        name = table.get("$array")
        return StoredArray(archive, name) if len(table) == 1 and isinstance(name, str) and name else table

    with archive:
        with _reporting_damage():
            text = StoredArray(archive, "document").read((None,), MAX_DOCUMENT_BYTES).tobytes()
            document = json.loads(text, object_hook=revive, parse_float=Decimal)
        yield document


def write(document: dict[str, Any], file: BinaryIO) -> None:
    arrays: dict[str, NDArray[Any]] = {}

    def set_aside(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: set_aside(inner, f"{name}.{key}".lstrip(".")) for key, inner in value.items()}
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return [set_aside(inner, f"{name}.{number}") for number, inner in enumerate(value)]
        if isinstance(value, np.ndarray):
            if name in arrays or not _PLAIN_NAME.fullmatch(name):  # users' names may clash, or mean something to zip
                name = f"#{len(arrays)}"
            arrays[name] = value
            return {"$array": name}
        return value

    text = json.dumps(set_aside(document, ""), ensure_ascii=False).encode(errors="surrogatepass")
    if len(text) > MAX_DOCUMENT_BYTES:
        raise ScenarioError(f"its text is past the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
    # numpy's own savez_compressed has no level, and its default takes minutes on a large map.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in {"document": np.frombuffer(text, np.uint8), **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
