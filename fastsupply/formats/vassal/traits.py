"""What a piece's traits say of it. Only the kinds named here are read, since others hold players' passwords."""

from collections.abc import Iterator, Sequence

from fastsupply.errors import ScenarioError
from fastsupply.formats.vassal.sequences import tokens, unquoted

MAX_TRAITS = 1000


def chain(text: str) -> list[str]:
    """A type or a state, as one part for each trait from the outermost in.

    Each part is paired with all that follow as one escaped token, so the tab after the nth has n backslashes before it.
    Counting those takes one pass, where unpacking each pair takes many seconds for a modern module.
    """
    segments, parts, held = text.split("\t"), list[str](), list[str]()
    for at in range(len(segments) - 1):
        segment = segments[at]
        if segment.endswith("\\" * (len(parts) + 1)):  # a tab within the part
            held.append(segment[: -len(parts) - 1])
            continue
        parts.append(unquoted("\t".join([*held, segment.rstrip("\\")])))
        held.clear()
        if len(parts) > MAX_TRAITS:
            raise ScenarioError(f"a piece is past the limit of {MAX_TRAITS:,} traits")
        if segments[at + 1].startswith("'") and segments[-1].endswith("'") and segments[at + 1 : at + 3] != ["'"]:
            segments[at + 1] = segments[at + 1][1:]
            segments[-1] = segments[-1][:-1]
    return [*parts, unquoted("\t".join([*held, segments[-1]]))]


def _layer(kind: str, state: str) -> tuple[str, str] | None:
    """A layer's name, and that of its level if it is active. One that follows a property only repeats that."""
    if kind.startswith("emb;"):
        levels = [tokens(each, ",", 2) for each in tokens(kind, ";")[9:]]
        name, images, names = "", [each[0] for each in levels], [each[1] for each in levels]
    else:
        fields = tokens(kind.removeprefix("emb2;"), ";", 22)
        name, images, names = fields[18], tokens(fields[15], ","), tokens(fields[16], ",")
        if fields[21] == "true":
            return None
    value = tokens(state, ";")[0]
    level = min(int(value), len(images)) if value.isdecimal() and len(value) < 9 else 0
    words = ([*names, *[""] * len(images)][level - 1].strip("+ ") or images[level - 1] or str(level)) if level else ""
    return name or "layer", words


class Traits:
    def __init__(self, kinds: Sequence[str], states: Sequence[str]) -> None:
        self._traits = list(zip(kinds[:-1], states, strict=False))
        self.image, self._name = tokens(kinds[-1], ";", 5)[3:5]

    def _states_of(self, prefix: str) -> Iterator[tuple[str, str]]:
        return (trait for trait in self._traits if trait[0].startswith(prefix))

    @property
    def name(self) -> str:
        """The basic piece's own name, or else that of its innermost active layer."""
        layers = (_layer(*trait) for trait in reversed([*self._states_of("emb")]))
        given = [tokens(kind, ";", 2)[1] for kind, _ in self._states_of("basicName;")]
        return next(filter(None, (*given, self._name.strip(), *(layer[1] for layer in layers if layer))), self.image)

    @property
    def values(self) -> dict[str, str]:
        """Its markers, dynamic properties, layers and text labels. Of two with one name, the outer counts."""
        values: dict[str, str] = {}
        for kind, state in self._traits:
            pairs: list[tuple[str, str]] = []
            if kind.startswith("mark;"):
                keys = tokens(kind.removeprefix("mark;"), ",")
                pairs = list(zip(keys, tokens(state, ",", len(keys)), strict=False))
            elif kind.startswith("PROP;"):
                pairs = [(tokens(kind, ";")[1], state)]
            elif kind.startswith(("emb;", "emb2;")) and (layer := _layer(kind, state)):
                pairs = [(_unused(layer[0], values), layer[1])]
            elif kind.startswith("label;"):
                pairs = [(_unused("label", values), state.strip())]
            values |= {key: value for key, value in pairs if key and key not in values}
        return values

    @property
    def hidden_by(self) -> str | None:
        """The password of the player who made it invisible. It must never be shown."""
        return next((state for _, state in self._states_of("hide;") if state != "null"), None)

    @property
    def is_secret(self) -> bool:
        is_masked = any(tokens(state, ";")[0] != "null" for _, state in self._states_of("obs;"))
        return is_masked or self.hidden_by is not None

    @property
    def may_stack(self) -> bool:
        return all(tokens(kind, ";", 4)[3].startswith("L") for kind, _ in self._states_of("immob;"))


def _unused(name: str, taken: dict[str, str]) -> str:
    return next(
        each for each in (name, *(f"{name} {number}" for number in range(2, len(taken) + 2))) if each not in taken
    )
