"""Rows of results as a table, JSON or CSV. Users' text stays text in each."""

import csv
import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from fastsupply.cli.options import Style
from fastsupply.formats.board_writer import plain
from fastsupply.formats.csv_file import marked
from fastsupply.wording import table_text

Row = dict[str, Any]


def rows_of(columns: Mapping[str, Sequence[Any]]) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def say(message: object) -> None:
    """Tell the user something that is no part of the result."""
    print(f"fastsupply: {message}", file=sys.stderr)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    return marked(value) if isinstance(value, str) else value


def print_table(columns: Sequence[str], rows: Sequence[Row]) -> None:
    print(table_text(columns, ((row[column] for column in columns) for row in rows)))


def print_json(document: Any) -> None:
    print(json.dumps(document, default=plain))


def print_rows(style: Style, name: str, columns: Sequence[str], rows: Sequence[Row], **more: Any) -> None:
    """Print rows in the chosen style. JSON puts them under `name`, beside whatever is in `more`."""
    if style is Style.json:
        print_json({name: rows, **more})
    elif style is Style.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_csv_cell(row[column]) for column in columns] for row in rows)
    else:
        print_table(columns, rows)
