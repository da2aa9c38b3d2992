"""The text form of a scenario."""

import re
import tomllib
from collections.abc import Iterable
from decimal import Decimal
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.csv_file import SAVE_AS_CSV, WORKBOOKS
from fastsupply.formats.files import read_text
from fastsupply.game.scenario import Scenario

MAX_BYTES = 32 << 20
_USE_NPZ = "; a scenario this large belongs in a .npz file"
# tomllib takes quadratic time over the parts of a dotted key.
_DEEP_KEY = re.compile(r"(?:\.[ \t]*+[\w-]++[ \t]*+){32}")
STRING = r"""
      "{3} (?: [^"\\]++ | \\. | "(?!"") )*+ "{0,5}
    | '{3} (?: [^']++ | '(?!'') )*+ '{0,5}
    | " (?: [^"\\\n]++ | \\. )*+ "?
    | ' [^'\n]*+ '?
"""  # a pattern, for re.VERBOSE and re.DOTALL
_STRING_OR_COMMENT = re.compile(STRING + r"| \# [^\n]*+", re.VERBOSE | re.DOTALL)
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_LEADING_ZERO = re.compile(r"[=\[,]\s*0[0-9]|^\s*0[0-9]")


def text_of(path: Path) -> str:
    if path.suffix.lower() in WORKBOOKS:
        remedy = f"a workbook is not read, but units and terrain are, from CSV: {SAVE_AS_CSV}"
        return read_text(path, MAX_BYTES, remedy=remedy)
    return read_text(path, MAX_BYTES, _USE_NPZ)


def parse(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(_STRING_OR_COMMENT.sub("x", text)):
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


def refuse_if_huge(scenario: Scenario) -> None:
    """Spare the wait for a text that is sure to be too long. Each hexside is counted from both sides."""
    if 2 * np.count_nonzero(scenario.map.hexsides) + 40 * len(scenario.units) > MAX_BYTES:
        raise ScenarioError(f"its TOML would be past the limit of {MAX_BYTES >> 20} MB{_USE_NPZ}")


def is_table_array(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else inline(key)


def dotted(keys: Iterable[str]) -> str:
    return ".".join(map(_key, keys))


def comments_in(text: str) -> list[str]:
    return [found for found in _STRING_OR_COMMENT.findall(text) if found.startswith("#")]


def entry_text(header: str, table: dict[str, Any]) -> str:
    return f"{header}\n" + "".join(f"{_key(key)} = {inline(value)}\n" for key, value in table.items())


def _has_return(value: Any) -> bool:
    """A multi-line string would not keep a carriage return."""
    if isinstance(value, dict | list):
        return any(map(_has_return, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\r" in value


def _dumps(table: dict[str, Any]) -> str:
    return tomli_w.dumps(table, multiline_strings=not _has_return(table))


def inline(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {inline(inner)}" for key, inner in value.items()) + " }"
    return _dumps({"x": value}).removeprefix("x = ").rstrip()


def _set_aside_entries(table: dict[str, Any], prefix: str, entries: list[str]) -> dict[str, Any]:
    rest = {}
    for key, value in table.items():
        if is_table_array(value):
            # tomli-w would write short tables inline, where a user could not append another `[[units]]`.
            entries += [entry_text(f"[[{prefix}{key}]]", entry) for entry in value]
        else:
            rest[key] = _set_aside_entries(value, f"{prefix}{key}.", entries) if isinstance(value, dict) else value
    return rest


def sections(tables: dict[str, Any]) -> str:
    """Tables and arrays of tables, each under its own header."""
    entries: list[str] = []
    rest = _set_aside_entries(tables, "", entries)
    return "\n".join(filter(None, [_dumps(rest), *entries]))


def encode(document: dict[str, Any]) -> bytes:
    """A game puts the tables that people edit before its map. They stay together, above it."""
    edited = {key: document[key] for key in takewhile("map".__ne__, document) if isinstance(document[key], dict)}
    first_entries, entries = list[str](), list[str]()
    rest = _set_aside_entries({key: value for key, value in document.items() if key not in edited}, "", entries)
    top = tomli_w.dumps({key: rest.pop(key) for key in ("format", "rules", "title") if key in rest})
    if edited:
        first = {key: rest.pop(key) for key in list(rest) if not isinstance(rest[key], dict)}
        first |= {key: table for key, table in _set_aside_entries(edited, "", first_entries).items() if table}
        top = "\n".join([top + _dumps(first), *first_entries, ""])
    try:
        data = "\n".join([top + _dumps(rest), *entries]).encode()
    except UnicodeEncodeError as error:
        raise ScenarioError(f"{shown(error.object[error.start])} cannot be written as UTF-8") from None
    if len(data) > MAX_BYTES:
        raise ScenarioError(f"its TOML would be past the limit of {MAX_BYTES >> 20} MB{_USE_NPZ}")
    return data


def is_as_saved(text: str, document: dict[str, Any]) -> bool:
    """Whether `text`, whose document this is, has just the lines that `encode` gives it."""
    return _lines(encode(document).decode()) == _lines(text)


def _lines(text: str) -> list[str]:
    """Numbers are left out, since a chance of 1e-05 is read as a Decimal, which prints as 0.00001."""
    return sorted(re.sub(r"= [0-9][0-9.eE+-]*", "= 0", text).splitlines())
