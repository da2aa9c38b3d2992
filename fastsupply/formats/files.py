"""Reading and writing files without losing anything."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fastsupply.errors import ScenarioError


@contextmanager
def reporting_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScenarioError(error.strerror or str(error)) from None


def read_bytes(path: Path, limit: int, advice: str = "") -> bytes:
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise ScenarioError(f"the file is past the limit of {limit >> 20} MB{advice}")
    return data


def read_text(path: Path, limit: int, advice: str = "") -> str:
    """A UTF-8 file of at most `limit` bytes."""
    data = read_bytes(path, limit, advice)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ScenarioError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is whole."""
    if path.exists() and not path.is_file():
        raise ScenarioError("it exists and is not an ordinary file")
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
