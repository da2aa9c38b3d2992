"""A scenario as JSON, with the keys of the TOML form."""

import json
from decimal import Decimal
from typing import Any

from fastsupply.errors import ScenarioError, shown
from fastsupply.formats.toml_file import MAX_BYTES


def _table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        seen = set[str]()
        raise ScenarioError(f"{shown(next(key for key, _ in pairs if key in seen or seen.add(key)))} is given twice")  # type: ignore[func-returns-value]
    return table


def _refuse(constant: str) -> None:
    raise ScenarioError(f"not valid JSON: {constant} is no number")


# Decimal keeps the bare label 12.40 apart from 12.4.
_DECODER = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_table, parse_constant=_refuse)


def value_of(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except ScenarioError:
        raise
    except RecursionError:
        raise ScenarioError("arrays or tables are nested too deeply") from None
    except (ValueError, ArithmeticError) as error:
        raise ScenarioError(f"not valid JSON: {error}") from None


def without_nulls(value: Any, depth: int = 0) -> Any:
    """TOML has no null, so a key that has one is left out."""
    if depth > 50:
        raise ScenarioError("arrays or tables are nested too deeply")
    if isinstance(value, dict):
        return {key: without_nulls(inner, depth + 1) for key, inner in value.items() if inner is not None}
    return [without_nulls(inner, depth + 1) for inner in value] if isinstance(value, list) else value


def encode(document: dict[str, Any]) -> bytes:
    if len(data := f"{json.dumps(document, indent=1)}\n".encode()) > MAX_BYTES:
        raise ScenarioError(f"its JSON would be past the limit of {MAX_BYTES >> 20} MB; save it as .npz")
    return data
