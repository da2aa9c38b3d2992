"""Which of a map's own names for terrain mean open water. Pictures draw waves there, and units keep out by default."""

from fastsupply.errors import fold

_WATER = frozenset(("sea", "seas", "ocean", "oceans", "water", "waters", "lake", "lakes", "strait", "straits"))
_LAND = frozenset(
    (
        *("coast", "shore", "beach", "cliff", "cliffs", "island", "port", "harbour", "harbor", "wall"),
        *("city", "town", "village", "marsh", "swamp", "bed", "hole", "well", "tower", "sand"),
    )
)


def names_water(terrain: str) -> bool:
    """The last telling word decides, so "coastal sea" is water and "sea coast" is not. Nothing dry is."""
    words = fold(terrain).split("-")
    telling = [word for word in words if word in _WATER or word in _LAND]
    return bool(telling) and telling[-1] in _WATER and "dry" not in words
