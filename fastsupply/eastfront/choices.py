"""What rescues and attacks have in common.

A site is a hex with points to spend, and a need is a set of sites, any one of which would meet it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from time import monotonic

Need = frozenset[int]  # the sites, which are hexes with counters, of which one must spend a point
_LEAST_SHARE = 1.0  # seconds


def essential(needs: Iterable[Need]) -> list[Need]:
    """The needs, without any that is sure to be met whenever another one is."""
    needs = sorted(set(needs), key=lambda need: (len(need), sorted(need)))
    uses = Counter(site for need in needs for site in need)
    kept = []
    by_rarest_site: dict[int, list[Need]] = defaultdict(list)
    for need in needs:
        if not any(other <= need for site in need for other in by_rarest_site[site]):
            kept.append(need)
            by_rarest_site[min(need, key=uses.__getitem__)].append(need)
    return kept


def needs_by_site(needs: Sequence[Need]) -> dict[int, set[int]]:
    """For each site, the indices of the needs that it meets."""
    meets = defaultdict(set)
    for number, need in enumerate(needs):
        for site in need:
            meets[site].add(number)
    return dict(sorted(meets.items()))


def greedy_cover(needs: Sequence[Need]) -> dict[int, set[int]]:
    """Keep choosing the site that meets the most needs that are left, until all are met.

    It returns each chosen site, with the indices of the needs that it was chosen for.
    """
    meets, left, chosen = needs_by_site(needs), set(range(len(needs))), {}
    heap = [(-len(met), site) for site, met in meets.items()]
    heapify(heap)
    while left:
        promise, site = heappop(heap)
        if len(gain := meets[site] & left) == -promise:
            chosen[site] = gain
            left -= gain
        elif gain:
            heappush(heap, (-len(gain), site))
    return chosen


def independent_parts(claims: Sequence[Need]) -> list[list[int]]:
    """The indices of `claims`, in groups that share no site with each other. The smallest group comes first."""
    claimants, seen, parts = needs_by_site(claims), set(), []
    for first in range(len(claims)):
        if first not in seen:
            seen.add(first)
            part = [first]
            for number in part:
                joined = {other for site in claims[number] for other in claimants.pop(site, ())} - seen
                seen |= joined
                part.extend(joined)
            parts.append(sorted(part))
    return sorted(parts, key=len)


def time_shares(seconds: float, sizes: Sequence[int]) -> Iterator[float]:
    """Yield the seconds for each piece of work. Time that one piece leaves unused is shared among the rest."""
    if seconds and sizes:
        import scipy.optimize  # noqa: F401  Slow to import, so it comes before the clock starts.
    deadline, waiting = monotonic() + seconds, sum(sizes)
    for size in sizes:
        left = max(deadline - monotonic(), 0.0)
        yield min(left, max(left * size / waiting, _LEAST_SHARE))
        waiting -= size
