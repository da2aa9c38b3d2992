"""Values of a property that look like slips for those that the rules test."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from fastsupply.board.units import Units
from fastsupply.custom.language.kinds import Mention
from fastsupply.errors import fold, is_slip, shown


def stray_values(units: Units, mentions: Iterable[Mention]) -> Iterator[str]:
    tested = defaultdict[str, dict[str, str]](dict)
    for _, property, text in mentions:
        if text is not None:
            tested[property.value][fold(text)] = text
    ids = set(map(fold, units.id)) if tested else set()
    for name, cells in units.properties.items():
        texts = tested.get(fold(name), {})
        values = {fold(cell): cell for cell in dict.fromkeys(cells) if isinstance(cell, str)} if texts else {}
        held = [key for key in texts if key in values]  # a text that no unit has gets a warning of its own
        for cell in values.values():
            meant = next((texts[key] for key in held if is_slip(cell, key)), None)
            if meant is not None and fold(cell) not in texts and fold(cell) not in ids:
                unit = shown(units.id[cells.index(cell)])
                yield f"units: the {name} of {unit} is {shown(cell)}, which no rule tests; did you mean {shown(meant)}?"
