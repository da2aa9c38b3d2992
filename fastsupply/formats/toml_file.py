"""The text form of a scenario."""

import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.files import read_text

MAX_BYTES = 32 << 20
_USE_NPZ = "; a scenario this large belongs in a .npz file"
# tomllib takes quadratic time over the parts of a dotted key.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]++|"[^"\n.]*+"|'[^'\n.]*+')[ \t]*){32}""")
_LEADING_ZERO = re.compile(r"[=\[,]\s*0[0-9]|^\s*0[0-9]")


def text_of(path: Path) -> str:
    return read_text(path, MAX_BYTES, _USE_NPZ)


def parse(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise ScenarioError("a dotted key is past the limit of 32 parts")
    try:
        # Decimal keeps the bare label 12.40 apart from 12.4.
        return tomllib.loads(text, parse_float=Decimal)
    except RecursionError:
        raise ScenarioError("arrays or tables are nested too deeply") from None
    except (ValueError, ArithmeticError) as error:
        message = f"not valid TOML: {error}"
        if place := re.search(r"at line (\d+)", message):
            line = text.split("\n")[int(place[1]) - 1].strip()
            message += f": {shown(line)}"
            if _LEADING_ZERO.search(line):
                message += "; put quotes round a label that starts with 0"
        raise ScenarioError(message) from None


def refuse_if_huge(scenario: Any) -> None:
    """Spare the wait for a text that is sure to be too long. Each hexside is counted from both sides."""
    if 2 * np.count_nonzero(scenario.map.hexsides) + 40 * len(scenario.units) > MAX_BYTES:
        raise ScenarioError(f"its TOML would be past the limit of {MAX_BYTES >> 20} MB{_USE_NPZ}")


def _is_table_array(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _entries(name: str, tables: list[dict[str, Any]]) -> list[str]:
    """tomli-w would write short tables inline, where a user could not append another `[[units]]`."""
    return [
        f"[[{name}]]\n" + "".join(f"{key} = {_inline(value)}\n" for key, value in table.items()) for table in tables
    ]


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_inline(key)} = {_inline(inner)}" for key, inner in value.items()) + " }"
    return tomli_w.dumps({"x": value}, multiline_strings=True).removeprefix("x = ").rstrip()


def _set_aside_entries(table: dict[str, Any], prefix: str, entries: list[str]) -> dict[str, Any]:
    rest = {}
    for key, value in table.items():
        if _is_table_array(value):
            entries += _entries(prefix + key, value)
        else:
            rest[key] = _set_aside_entries(value, f"{prefix}{key}.", entries) if isinstance(value, dict) else value
    return rest


def encode(document: dict[str, Any]) -> bytes:
    entries: list[str] = []
    rest = _set_aside_entries(document, "", entries)
    # Only lists of hexes are wrapped: a multi-line string would not keep a title's carriage returns.
    top = tomli_w.dumps({key: rest.pop(key) for key in ("format", "rules", "title") if key in rest})
    try:
        data = "\n".join([top + tomli_w.dumps(rest, multiline_strings=True), *entries]).encode()
    except UnicodeEncodeError as error:
        raise ScenarioError(f"{shown(error.object[error.start])} cannot be written as UTF-8") from None
    if len(data) > MAX_BYTES:
        raise ScenarioError(f"its TOML would be past the limit of {MAX_BYTES >> 20} MB{_USE_NPZ}")
    return data
