"""The bytes of a module or a saved game, whether it is zipped or not."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.files import read_bytes

MAX_BYTES = 256 << 20  # of one member, unpacked
_SCRAMBLED = b"!VCSK"


def member(path: Path, names: Sequence[str], most: int = MAX_BYTES) -> bytes | None:
    """Up to `most` bytes of the first of these members that a zip file has, or None."""
    try:
        with zipfile.ZipFile(path) as archive:
            for name in (name for name in names if name in archive.NameToInfo):
                if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ScenarioError(f"{shown(name)} is packed in a way that VASSAL does not read")
                with archive.open(name) as file:
                    return file.read(most)
    except ScenarioError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise ScenarioError(f"the zip file is damaged: {error}") from None
    return None


def is_zipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def contents(path: Path, names: Sequence[str], what: str) -> bytes:
    """The whole of a member, or of the file itself if that is no zip."""
    if not is_zipped(path):
        return read_bytes(path, MAX_BYTES)
    if (data := member(path, names, MAX_BYTES + 1)) is None:
        raise ScenarioError(f"it is not {what}, since it holds no {names[0]}")
    if len(data) > MAX_BYTES:
        raise ScenarioError(f"unpacked, its {names[0]} is past the limit of {MAX_BYTES >> 20} MB")
    return data


def saved_text(path: Path) -> str:
    data = contents(path, ["savedGame"], "a VASSAL saved game or log")
    if data.startswith(_SCRAMBLED):
        try:
            key_and_text = np.frombuffer(bytes.fromhex(data[len(_SCRAMBLED) :].decode("ascii")), np.uint8)
            data = (key_and_text[1:] ^ key_and_text[0]).tobytes()
        except (ValueError, IndexError):
            raise ScenarioError("its savedGame is damaged") from None
    elif header := re.match(rb"![A-Z0-9]{4}", data):
        raise ScenarioError(f"its encoding, {header[0].decode()}, is not known; only plain text and !VCSK are read")
    if b"begin_save" not in data or b"end_save" not in data:
        raise ScenarioError("it is not a whole VASSAL saved game or log")
    return data.decode(errors="replace")  # as VASSAL does
