"""The ids of the units that pieces stand for. A piece keeps its id though it is flipped, or its namesakes come and go."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from fastsupply.errors import escaped, fold
from fastsupply.formats.vassal.pieces import Piece


def _short(name: object) -> str:
    return escaped(str(name))[:160]


def _numbered(name: str, piece: Piece) -> str:
    return f"{name} #{escaped(piece.id)[:32]}"


def unit_ids(
    seen: Sequence[tuple[Piece, object]], hidden: Sequence[Piece], earlier: Mapping[str, str], own: Collection[str]
) -> dict[str, str]:
    """By piece number. Each piece `seen` comes with the id that the table gives it, if any.

    `earlier` is what this gave last time, and `own` has the scenario's ids. A hidden piece can only have one of those.
    """
    ids = {piece.id: earlier[piece.id] for piece in hidden if earlier.get(piece.id) in own}
    for piece, given in seen:
        if (id := earlier.get(piece.id, "")) in own and (
            given is None or id in (_short(given), _numbered(_short(given), piece))
        ):
            ids[piece.id] = id
    new = [
        (piece, _short((piece.name or piece.id) if given is None else given))
        for piece, given in seen
        if piece.id not in ids
    ]
    counts, spellings = Counter(map(fold, [*ids.values(), *(name for _, name in new)])), {fold(id): id for id in own}
    for piece, name in new:
        is_plain = counts[fold(name)] == 1 and _numbered(name, piece) not in own
        ids[piece.id] = (
            (name if name in own else spellings.get(fold(name), name)) if is_plain else _numbered(name, piece)
        )
    for piece in hidden:
        if piece.id not in ids and piece.name in own and not counts[fold(piece.name)]:
            ids[piece.id], counts[fold(piece.name)] = piece.name, 1
    return ids
