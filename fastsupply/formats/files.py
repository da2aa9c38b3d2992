"""Reading and writing files without losing anything."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fastsupply.errors import ScenarioError, shown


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


def read_text(path: Path, limit: int, advice: str = "", remedy: str = "save the file as UTF-8") -> str:
    """A UTF-8 file of at most `limit` bytes."""
    data = read_bytes(path, limit, advice)
    try:
        # No text holds a NUL, though UTF-8 allows it. UTF-16 and workbooks are full of them.
        return data.replace(b"\0", b"\xff").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ScenarioError(f"line {line} is not UTF-8 text; {remedy}") from None


def is_same_file(one: Path, other: Path) -> bool:
    """Whether both exist and are one file, by whatever names or links."""
    with suppress(OSError, ValueError):
        return one.samefile(other)
    return False


def _check_replaceable(path: Path) -> None:
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    if not stat.S_ISREG(mode):
        raise ScenarioError("it exists and is not an ordinary file")
    # Renaming over a file needs no right to write it, and root has that right whatever the mode says.
    if not mode & 0o222 or not os.access(path, os.W_OK):
        raise ScenarioError("it is write-protected; choose another name, or make it writable")


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is whole."""
    _check_replaceable(path)
    path = Path(os.path.realpath(path))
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


def checked_path(path: str | os.PathLike[str]) -> Path:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str):
        raise ScenarioError(f"a file name must be text or a path, not {shown(path)}")
    with suppress(UnicodeEncodeError):
        if name and b"\0" not in os.fsencode(name):
            return Path(name)
    raise ScenarioError(f"{shown(name)} cannot be the name of a file")
