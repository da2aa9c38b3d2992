"""What may be a name, and finding one among many."""

from collections.abc import Sequence

from fastsupply.errors import CONTROL_CHARACTER, ScenarioError, composed, fold, shown, unknown
from fastsupply.lazy import cached

MAX_NAME_LENGTH = 200


def check_name(what: str, name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ScenarioError(f"{what} must be text that is not empty, not {shown(name)}")
    if len(name) > MAX_NAME_LENGTH:
        raise ScenarioError(f"{what} {shown(name)} is past the limit of {MAX_NAME_LENGTH} characters")
    if CONTROL_CHARACTER.search(name):
        raise ScenarioError(f"{what} {shown(name)} holds a control character")
    return name


class NameIndex:
    """Each look-up takes constant time, however the name is spelt."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.exact = {name: index for index, name in enumerate(names)}

    @cached
    def _alike(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for index, name in enumerate(self._names):
            alike.setdefault(fold(name), []).append(index)
        return alike

    def index(self, kind: str, name: object) -> int:
        """The closest spelling wins: the same text, then the same but for how accents are encoded, then any alike."""
        if isinstance(name, str) and name in self.exact:
            return self.exact[name]
        if not isinstance(name, str) or not (alike := self._alike.get(fold(name))):
            raise unknown(kind, name, self._names)
        if len(alike) > 1:
            alike = [index for index in alike if composed(self._names[index]) == composed(name)] or alike
        if len(alike) > 1:
            first, second = (shown(self._names[index]) for index in alike[:2])
            raise ScenarioError(f"the {kind} {shown(name)} could be {first} or {second}; spell it exactly")
        return alike[0]
