"""Lists of small things that have ids: counters, depots, attacks."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from fastsupply.board.names import NameIndex
from fastsupply.board.units import check_name
from fastsupply.checks import instance, listed
from fastsupply.errors import ScenarioError, located, shown
from fastsupply.lazy import cached

Record = TypeVar("Record")


class _Records(tuple[Any, ...]):
    @cached
    def names(self) -> NameIndex:
        return NameIndex([record.id for record in self])


def _with_lists(record: Any) -> Any:
    """An array or a pandas Series stands for a list."""
    lists = {key: value.tolist() for key, value in vars(record).items() if getattr(value, "ndim", 0) == 1}
    return replace(record, **lists) if lists else record


def checked_records(
    what: str, given: Iterable[Any], kind: type[Record], check: Callable[[Record], Record], most: int
) -> tuple[Record, ...]:
    """`check` returns each record in its normal form, or raises; the message then names the record."""
    records: dict[str, Record] = {}
    for number, record in enumerate(listed(what, given, most), 1):
        instance(f"{what} #{number}", record, kind)
        with located(f"{what} #{number} ({shown(record.id)})"):
            check_name("id", record.id)
            if record.id in records:
                raise ScenarioError(f"duplicate id {record.id!r}")
            records[record.id] = check(_with_lists(record))
    return _Records(records.values())


def find(what: str, name: object, records: Iterable[Record]) -> Record:
    records = records if isinstance(records, _Records) else _Records(records)
    return records[records.names.index(what, name)]
