"""Values of a property that look like slips for those that the rules test."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fastsupply.board.units import Units
from fastsupply.custom.language.kinds import Mention
from fastsupply.errors import fold, shown

_ORDINAL = re.compile("[ivxl]+|.")  # "III Corps" is no slip for "II Corps", nor "Army B" for "Army A"


def _one_letter_apart(one: str, other: str) -> bool:
    """Whether one letter was added, dropped or changed, or two were swapped. Digits are taken to be meant."""
    if one == other or abs(len(one) - len(other)) > 1:
        return False
    words = [pair for pair in zip(one.split("-"), other.split("-"), strict=False) if pair[0] != pair[1]]
    if any(all(_ORDINAL.fullmatch(word) for word in pair) for pair in words):
        return False
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    is_slip = max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])
    return is_slip and not any(map(str.isdigit, one + other))


def stray_values(units: Units, mentions: Iterable[Mention]) -> Iterator[str]:
    tested = defaultdict[str, dict[str, str]](dict)
    for _, property, text in mentions:
        if text is not None:
            tested[property.value][fold(text)] = text
    for name, cells in units.properties.items():
        texts = tested.get(fold(name), {})
        values = {fold(cell): cell for cell in dict.fromkeys(cells) if isinstance(cell, str)} if texts else {}
        held = [key for key in texts if key in values]  # a text that no unit has gets a warning of its own
        for cell in values.values():
            meant = next((texts[key] for key in held if _one_letter_apart(fold(cell), key)), None)
            if meant is not None and fold(cell) not in texts:
                unit = shown(units.id[cells.index(cell)])
                yield f"units: the {name} of {unit} is {shown(cell)}, which no rule tests; did you mean {shown(meant)}?"
