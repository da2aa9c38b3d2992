"""Which sites spend a point on which attacks."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from fastsupply.eastfront.choices import Need, greedy_cover, independent_parts, time_shares
from fastsupply.milp.optimise import IntegerModel


@dataclass(frozen=True)
class Claim:
    """An attack is supplied if every one of its `needs` is met."""

    priority: int
    needs: Sequence[Need]

    @property
    def sites(self) -> Need:
        return frozenset().union(*self.needs)


def best_spending(claims: Sequence[Claim], points: Mapping[int, int], seconds: float) -> tuple[list[set[int]], bool]:
    """Choose the sites that spend on each claim, given the points at each site. Also say if that is proven best."""
    spent: list[set[int]] = [set() for _ in claims]
    parts, proven = independent_parts([claim.sites for claim in claims]), True
    plans = [_first_plan([claims[number] for number in part], points) for part in parts]
    # Nothing is better than a single point for every attack.
    doubtful = [place for place, plan in enumerate(plans) if any(len(sites) != 1 for sites in plan)]
    for place, share in zip(doubtful, time_shares(seconds, [len(parts[place]) for place in doubtful]), strict=True):
        plans[place], settled = _best_plan([claims[number] for number in parts[place]], points, plans[place], share)
        proven &= settled
    for part, plan in zip(parts, plans, strict=True):
        for number, sites in zip(part, plan, strict=True):
            spent[number] = sites
    return spent, proven


def _best_plan(
    claims: list[Claim], points: Mapping[int, int], start: list[set[int]], seconds: float
) -> tuple[list[set[int]], bool]:
    if not seconds:
        return start, False
    model = IntegerModel(time_limit=seconds)
    by_priority: dict[int, dict[Hashable, int]] = defaultdict(dict)
    by_site: dict[int, dict[Hashable, int]] = defaultdict(dict)
    fallback: dict[Hashable, int] = {}
    for number, claim in enumerate(claims):
        by_priority[claim.priority][model.variable(number)] = 1
        for site in sorted(claim.sites):
            by_site[site][model.variable((number, site))] = 1
        for need in claim.needs:
            model.require({(number, site): 1 for site in need} | {number: -1}, least=0)
        fallback |= {(number, site): 1 for site in start[number]} | {number: int(bool(start[number]))}
    for site, uses in by_site.items():
        model.require(uses, most=points[site])
    thrift = {use: -1 for uses in by_site.values() for use in uses}
    goals = [by_priority[priority] for priority in sorted(by_priority, reverse=True)]
    values = model.maximise([*goals, thrift], fallback=fallback)
    plan = [
        _without_spares({site for site in claim.sites if values[number] and values[number, site]}, claim)
        for number, claim in enumerate(claims)
    ]
    return plan, model.proven


def _without_spares(sites: set[int], claim: Claim) -> set[int]:
    """Drop the sites that a claim does not need, since an answer that ran out of time may have some."""
    for site in sorted(sites):
        if len(sites) > 1 and all(len(need & sites) > 1 for need in claim.needs if site in need):
            sites.remove(site)
    return sites


def _first_plan(claims: list[Claim], points: Mapping[int, int]) -> list[set[int]]:
    """Serve the claims by priority, with the cheapest first. Earlier claims switch sites if that makes room."""
    wants = [
        [frozenset.intersection(*map(claim.needs.__getitem__, met)) for met in greedy_cover(claim.needs).values()]
        for claim in claims
    ]
    matching, plan = _Matching(points), [set[int]() for _ in claims]
    for number in sorted(range(len(claims)), key=lambda number: (-claims[number].priority, len(wants[number]))):
        matching.place_all_or_none(number, wants[number])
    for (number, _), site in matching.site_of.items():
        plan[number].add(site)
    return [_without_spares(sites, claim) for sites, claim in zip(plan, claims, strict=True)]


_Want = tuple[int, Need]  # a claim's number, and the sites from any of which it wants one point


class _Matching:
    def __init__(self, points: Mapping[int, int]) -> None:
        self.site_of: dict[_Want, int] = {}
        self._points = points
        self._held: dict[int, set[_Want]] = defaultdict(set)
        self._hopeless: set[int] = set()  # sites where no moving aside makes room

    def place_all_or_none(self, number: int, choices: list[Need]) -> None:
        if any(sites <= self._hopeless for sites in choices):
            return
        newly_hopeless: set[int] = set()
        for done, sites in enumerate(choices):
            if not self._place((number, sites), newly_hopeless):
                for earlier in choices[:done]:
                    self._held[self.site_of.pop((number, earlier))].remove((number, earlier))
                if not done:  # otherwise the points just given back may be among them
                    self._hopeless |= newly_hopeless
                return

    def _place(self, want: _Want, searched: set[int]) -> bool:
        """Search breadth first for a spare point. On failure, the sites tried are added to `searched`."""
        wanted_by: dict[int, _Want] = {}
        queue = [want]
        for mover in queue:
            fresh = sorted(site for site in mover[1] if site not in wanted_by and site not in self._hopeless)
            wanted_by |= dict.fromkeys(fresh, mover)
            spare = next((site for site in fresh if len(self._held[site]) < self._points[site]), None)
            if spare is not None:
                while spare is not None:
                    spare = self._move(wanted_by[spare], spare)
                return True
            queue.extend(holder for site in fresh for holder in self._held[site])
        searched.update(wanted_by)
        return False

    def _move(self, want: _Want, site: int) -> int | None:
        """Give a want this site, and return the site that it had before."""
        left, self.site_of[want] = self.site_of.get(want), site
        self._held[site].add(want)
        if left is not None:
            self._held[left].remove(want)
        return left
