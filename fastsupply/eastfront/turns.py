"""What a scenario remembers of the turn in progress."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from fastsupply.board.units import check_name
from fastsupply.checks import flag, instance
from fastsupply.eastfront.arguments import ids_in
from fastsupply.eastfront.rules import SIDES
from fastsupply.game.scenario import by_side


@dataclass(frozen=True, kw_only=True)
class TurnRecord:
    """Whether a side has had its allotment this turn, and the units that its burnt points have fed.

    `phase_to_come` says that the allotment was taken before the supply phase, so that phase gives no second one.
    """

    allotment_received: bool = False
    phase_to_come: bool = False
    fed: tuple[str, ...] = ()


def checked_turn_records(given: Mapping[str, TurnRecord] | None) -> Mapping[str, TurnRecord]:
    """A record for each side. `fed` is not checked against the units, since one may since have been lost."""

    def check(record: TurnRecord) -> TurnRecord:
        instance("it", record, TurnRecord)
        fed = ids_in("fed", record.fed)
        for name in fed:
            check_name("an id in fed", name)
        return TurnRecord(
            allotment_received=flag("allotment_received", record.allotment_received),
            phase_to_come=flag("phase_to_come", record.phase_to_come),
            fed=tuple(dict.fromkeys(map(str, fed))),
        )

    return MappingProxyType(dict.fromkeys(SIDES, TurnRecord()) | by_side("this_turn", given, SIDES, check))
