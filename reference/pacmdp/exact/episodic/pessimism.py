"""The penalties (Eqs. 15 and 16), the pessimistic Q (Eq. 7) and Algorithm 4, as enclosures."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from pacmdp.exact.episodic.constants import penalty_scale
from pacmdp.exact.episodic.transitions import over_common_denominator
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic import Setting
from pacmdp.model.episodic_mdp import Sizes, Staged, as_counts
from pacmdp.model.mdp import Actions
from pacmdp.numeric.enclosure import Enclosure, Real, enclose, maximum, minimum, sqrt
from pacmdp.numeric.rational import ZERO, Scalar


@dataclass(frozen=True)
class PessimisticPlan:
    """What Algorithm 4 computes."""

    q: Staged[Enclosure]
    """Q̂ as `[h][s][a]`."""
    v: tuple[tuple[Enclosure, ...], ...]
    """V̂ as `[h][s]`, H rows."""
    penalties: Staged[Enclosure]
    """b as `[h][s][a]`."""
    best_actions: Staged[int]
    """`[h][s]`: the actions that maximise Q̂ or, at the places in `undecided`, that may."""
    undecided: tuple[tuple[int, int], ...]
    """The (h, s) at which the enclosures overlap, though the actions are not shown to tie exactly."""

    @property
    def policy(self) -> tuple[Actions, ...]:
        """π̂ as `[h][s]`: the lowest of the best actions."""
        return tuple(tuple(actions[0] for actions in layer) for layer in self.best_actions)

    def after(self, stage: int) -> tuple[Enclosure, ...]:
        """V̂ at the next stage; 0 after the last."""
        return self.v[stage + 1] if stage + 1 < len(self.v) else (enclose(0),) * len(self.v[0])


class Moments:
    """The mean and the standard deviation of one enclosed vector V under many laws.

    Both are computed exactly at the midpoints, then widened: neither moves by more than the largest
    change in an entry of V.
    """

    def __init__(self, values: Sequence[Real]) -> None:
        boxes = [enclose(value) for value in values]
        self._numerators, self._denominator = over_common_denominator(box.midpoint for box in boxes)
        self._radii, self._radius_denominator = over_common_denominator(box.width / 2 for box in boxes)

    def under(self, weights: Sequence[int]) -> tuple[Enclosure, Enclosure]:
        """Under the law proportional to `weights`; (0, 0) if they all vanish, as P̂ then does."""
        support = [j for j, weight in enumerate(weights) if weight]
        if not support:
            return enclose(0), enclose(0)
        mass = sum(weights)
        first = sum(weights[j] * self._numerators[j] for j in support)
        second = sum(weights[j] * self._numerators[j] ** 2 for j in support)
        radius = Fraction(max(self._radii[j] for j in support), self._radius_denominator)
        slack, scale = Enclosure(-radius, radius), mass * self._denominator
        deviation = sqrt(Fraction(mass * second - first**2, scale**2)) + (slack if len(support) > 1 else ZERO)
        return Fraction(first, scale) + slack, Enclosure(max(deviation.lower, ZERO), deviation.upper)


def penalty(deviation: Real, visits: int, horizon: int, scale: Real) -> Enclosure:
    """b = min(√(k·Var/N) + kH/N, H) of Eqs. 15 and 16; H if N = 0.

    `deviation` is √Var of V̂ under P̂, and `scale` is k, from `penalty_scale`.
    """
    if not visits:
        return enclose(horizon)
    per_visit = enclose(scale) / visits
    return enclose(minimum([sqrt(per_visit) * deviation + horizon * per_visit, Fraction(horizon)]))


def pessimistic_plan(counts: Array, rewards: Array, setting: Setting, logarithm: Real | Scalar) -> PessimisticPlan:
    """Algorithm 4 on counts `[h][s][a][s']` and rewards `[h][s][a]` in [0, 1]. `logarithm` is ℓ₀."""
    sizes = Sizes.of(counts, "counts")
    n, r = as_counts(counts, sizes), sizes.read(arrays.in_unit_interval, rewards, "rewards")
    scale = penalty_scale(setting, sizes.states, logarithm)
    later, labels = [enclose(0)] * sizes.states, [0] * sizes.states
    q, v, penalties, best, undecided = {}, {}, {}, {}, []
    for h in reversed(range(sizes.horizon)):
        moments, formulas = Moments(later), []
        for s in range(sizes.states):
            for a in range(sizes.actions):
                mean, deviation = moments.under(n[h][s][a])
                penalties[h, s, a] = b = penalty(deviation, sum(n[h][s][a]), sizes.horizon, scale)
                q[h, s, a] = enclose(maximum([r[h][s][a] + mean - b, ZERO]))
            v[h, s] = enclose(maximum(q[h, s, a] for a in range(sizes.actions)))
            best[h, s] = tuple(a for a in range(sizes.actions) if q[h, s, a].upper >= v[h, s].lower)
            formulas.append(frozenset(_formula(q[h, s, a], r[h][s][a], n[h][s][a], labels) for a in best[h, s]))
            if len(formulas[-1]) > 1:
                undecided.append((h, s))
        numbering = {formula: label for label, formula in enumerate(formulas)}
        later, labels = [v[h, s] for s in range(sizes.states)], [numbering[formula] for formula in formulas]
    stages, states = range(sizes.horizon), range(sizes.states)
    return PessimisticPlan(
        q=sizes.tabulate(lambda h, s, a: q[h, s, a]),
        v=tuple(tuple(v[h, s] for s in states) for h in stages),
        penalties=sizes.tabulate(lambda h, s, a: penalties[h, s, a]),
        best_actions=tuple(tuple(best[h, s] for s in states) for h in stages),
        undecided=tuple(sorted(undecided)),
    )


def _formula(q: Enclosure, reward: Fraction, counts: Sequence[int], labels: Sequence[int]) -> Hashable:
    """What Q̂ is computed from; equal formulas prove a tie. Next states with one label have one V̂."""
    if not q.width:
        return q.lower
    arrivals: Counter[int] = Counter()
    for label, count in zip(labels, counts, strict=True):
        if count:
            arrivals[label] += count
    return reward, frozenset(arrivals.items())
