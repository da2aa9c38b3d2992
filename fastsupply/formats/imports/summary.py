"""What an import made, and all that it left out."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from fastsupply.errors import CONTROL_CHARACTER

_MOST_LISTED = 100


def counted(count: int | np.integer, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def hex_count(count: int | np.integer) -> str:
    return counted(count, "hex", "hexes")


@dataclass(frozen=True)
class Summary:
    """Each entry is a line of text. `warnings` holds the drops and changes that could bear on supply."""

    made: tuple[str, ...]
    dropped: tuple[str, ...]
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        harmless = [line for line in self.dropped if line not in self.warnings]
        return "\n".join([*self.made, *harmless, *(f"warning: {line}" for line in self.warnings)])

    def log(self, path: object) -> None:
        log = logging.getLogger("fastsupply")
        for line in (line for line in (*self.made, *self.dropped) if line not in self.warnings):
            log.info("fastsupply: %s: %s", path, line)
        for line in self.warnings:
            log.warning("fastsupply: warning: %s: %s", path, line)


def _line(heading: str, items: Counter[str]) -> str:
    listed = [item if times == 1 else f"{item} ({times:,} times)" for item, times in items.items()]
    if len(listed) > _MOST_LISTED:
        listed[_MOST_LISTED:] = [f"and {len(listed) - _MOST_LISTED:,} more"]
    return CONTROL_CHARACTER.sub("?", f"{heading}: {', '.join(listed)}" if any(listed) else heading)


class Notes:
    """Gathers a summary. Items under one heading share a line."""

    def __init__(self) -> None:
        self._made, self._dropped, self._warnings = (defaultdict[str, Counter[str]](Counter) for _ in range(3))

    def made(self, heading: str, item: str = "") -> None:
        self._made[f"made {heading}"][item] += 1

    def dropped(self, heading: str, item: str = "") -> None:
        """Something that the user asked to drop, or that has no bearing on supply."""
        self._dropped[f"dropped {heading}"][item] += 1

    def lost(self, heading: str, item: str = "") -> None:
        """Something dropped that could change supply."""
        self.dropped(heading, item)
        self.warn(f"dropped {heading}", item)

    def warn(self, heading: str, item: str = "") -> None:
        self._warnings[heading][item] += 1

    def summary(self) -> Summary:
        tables = self._made, self._dropped, self._warnings
        return Summary(*(tuple(_line(*entry) for entry in table.items()) for table in tables))
