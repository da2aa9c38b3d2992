"""The fewest sites at which to burn a point, so that every need is met."""

from collections.abc import Iterable, Sequence
from time import monotonic

from fastsupply.eastfront.choices import Need, essential, greedy_cover, independent_parts, needs_by_site, time_shares
from fastsupply.milp.optimise import IntegerModel

_SWAPS_A_NEED = 30
_FEW_NEEDS = 50  # up to here the solver is quicker than any search


def fewest_sites(needs: Iterable[Need], seconds: float) -> tuple[set[int], bool]:
    """The fewest sites that meet every need, and whether it is proven that no fewer would do."""
    reduced = _reduced(needs)
    chosen, proven = {site for need in reduced if len(need) == 1 for site in need}, True
    open_needs = [need for need in reduced if len(need) > 1]
    parts = [[open_needs[number] for number in part] for part in independent_parts(open_needs)]
    for part, share in zip(parts, time_shares(seconds, [*map(len, parts)]), strict=True):
        deadline = monotonic() + share
        start = _improved(part, set(greedy_cover(part)), deadline - share / 2 if len(part) > _FEW_NEEDS else 0)
        model = IntegerModel(time_limit=max(deadline - monotonic(), 0))
        for need in part:
            model.require({model.variable(site): 1 for site in sorted(need)}, least=1)
        sites = sorted(set().union(*part))
        values = model.maximise([dict.fromkeys(sites, -1)], fallback=dict.fromkeys(start, 1))
        chosen |= _improved(part, set(filter(values.get, sites)), 0)
        proven &= model.proven
    return chosen, proven


def _reduced(given: Iterable[Need]) -> list[Need]:
    """Drop each site whose needs are all met by one other site. The best cover is no larger without it."""
    needs = essential(given)
    while True:
        meets, outdone = needs_by_site(needs), set[int]()
        for site, met in reversed(meets.items()):
            rivals = min((needs[number] for number in met), key=len)
            if any(other != site and other not in outdone and met <= meets[other] for other in rivals):
                outdone.add(site)
        needs = essential(need - outdone for need in needs)
        if len(outdone) * 100 <= len(meets):  # a long chain would give up two sites a pass
            return needs


def _improved(needs: Sequence[Need], start: set[int], deadline: float) -> set[int]:
    """A cover no larger than `start`, with no site to spare.

    Until the deadline, it tries to do with one site fewer by swapping sites. The needs that stay unmet gain in weight,
    which steers the swaps towards them.
    """
    meets = needs_by_site(needs)
    chosen, unmet = set[int](), set(range(len(needs)))
    weight, times_met = [1] * len(needs), [0] * len(needs)
    # The weight that changing a site would meet, or below 0, leave unmet.
    gain, changed_at = {site: len(met) for site, met in meets.items()}, dict.fromkeys(meets, 0)

    def toggle(site: int, now: int) -> None:
        step = -1 if site in chosen else 1
        chosen.symmetric_difference_update([site])
        own_gain, changed_at[site] = -gain[site], now
        for number in meets[site]:
            by_others = times_met[number] - (step < 0)
            times_met[number] += step
            if not by_others:
                unmet.symmetric_difference_update([number])
                for other in needs[number]:
                    gain[other] -= step * weight[number]
            elif by_others == 1:
                for other in needs[number] & chosen:
                    gain[other] += step * weight[number]
        gain[site] = own_gain

    def merit(site: int) -> tuple[int, int]:
        return gain[site], -changed_at[site]

    for site in sorted(start):
        toggle(site, 0)
    for site in sorted(start):
        if not gain[site]:
            toggle(site, 0)
    best, added = set(chosen), -1
    for now in range(1, _SWAPS_A_NEED * len(needs)):
        while not unmet:
            best = set(chosen)
            toggle(max(chosen, key=merit), now)
        if monotonic() >= deadline or len(chosen) < 2:
            break
        toggle(removed := max(chosen - {added}, key=merit), now)
        if not unmet:
            continue
        need = needs[sorted(unmet)[now % len(unmet)]]
        toggle(added := max(need - {removed} or need, key=merit), now)
        for number in unmet:
            weight[number] += 1
            for site in needs[number]:
                gain[site] += 1
    return best
