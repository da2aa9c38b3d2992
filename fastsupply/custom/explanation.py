"""One unit's supply under custom rules, in the rule set's own words."""

from dataclasses import dataclass

from fastsupply.custom.wording import points
from fastsupply.game.explanation import Explanation as BaseExplanation
from fastsupply.game.route_explanation import written_out


@dataclass(frozen=True)
class Stretch:
    """One leg's part of a path, from its start outward. `leg` is "near" or "any" where that call joins two legs."""

    leg: str
    hexes: tuple[str, ...]
    cost: float
    limit: float | None = None
    relay: str | None = None


@dataclass(frozen=True, kw_only=True)
class Explanation(BaseExplanation):
    """`legs` run from the source outward. Each of `remedies` is a list of actions that together restore supply."""

    via: str | None = None
    grade: str | None = None
    legs: tuple[Stretch, ...] = ()
    causes: tuple[str, ...] = ()
    remedies: tuple[tuple[str, ...], ...] = ()
    blockers: tuple[str, ...] = ()
    path: tuple[str, ...] = ()

    def __str__(self) -> str:
        return written_out(self, self.remedies, self._path_lines(), grade=self.grade)

    def _path_lines(self) -> list[str]:
        if not self.legs:
            return ["it stands on a source" if self.path else "it needs no leg"] if self.supplied else []
        names = [each.leg + (f" from {each.relay}" if each.relay else "") for each in self.legs]
        costs = [
            "" if each.leg == "any" else points(each.cost) + ("" if each.limit is None else f" of {points(each.limit)}")
            for each in self.legs
        ]
        wide, long = max(map(len, names)), max(map(len, costs))
        rows = zip(names, costs, self.legs, strict=True)
        return [f"{name:{wide}}  {cost:{long}}  {' '.join(each.hexes)}" for name, cost, each in rows]
