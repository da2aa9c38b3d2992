"""Which of a map's own names for terrain mean open water. Pictures draw waves there, and units keep out by default."""

from fastsupply.errors import fold

_WATER = frozenset(("sea", "seas", "ocean", "oceans", "water", "waters", "lake", "lakes", "strait", "straits"))
_LAND = frozenset(
    (
        *("coast", "coastal", "shore", "beach", "cliff", "cliffs", "island", "port", "harbour", "harbor", "wall"),
        *("city", "town", "village", "marsh", "swamp", "dry", "bed", "hole", "well", "tower", "sand"),
    )
)


def names_water(terrain: str) -> bool:
    """True for "deep sea" and "Lakes", and false for "sea coast" and "dry lake"."""
    words = fold(terrain).split("-")
    return not _WATER.isdisjoint(words) and _LAND.isdisjoint(words)
