"""Lists of small things that have ids: counters, depots, attacks."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from fastsupply.board.units import check_name
from fastsupply.errors import ScenarioError, choose, instance, located, shown, whole_number

Record = TypeVar("Record")


def checked_records(
    what: str, given: Iterable[Any], kind: type[Record], check: Callable[[Record], Record], most: int
) -> tuple[Record, ...]:
    """`check` returns each record in its normal form, or raises; the message then names the record."""
    instance(what, given, Iterable)
    records: dict[str, Record] = {}
    given = list(given)
    whole_number(f"the number of {what}", len(given), 0, most)
    for number, record in enumerate(given, 1):
        instance(f"{what} #{number}", record, kind)
        with located(f"{what} #{number} ({shown(record.id)})"):
            check_name("id", record.id)
            if record.id in records:
                raise ScenarioError(f"duplicate id {record.id!r}")
            records[record.id] = check(record)
    return tuple(records.values())


def find(what: str, name: object, records: Iterable[Record]) -> Record:
    by_id = {record.id: record for record in records}  # type: ignore[attr-defined]
    return by_id[choose(what, name, by_id)]
