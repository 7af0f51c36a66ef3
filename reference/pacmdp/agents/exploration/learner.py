"""The learner of Algorithms 2 and 5, and the baselines. It is told trajectories and nothing else.

`learn` is the only update: the compiled simulation and the episode-by-episode interface both call it.
"""

import math
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple

import numpy as np

from pacmdp.errors import InputError, suggestion
from pacmdp.fast.episodic.projection import Projector, project, projector, set_box
from pacmdp.fast.episodic.projection_rows import near_exp
from pacmdp.model import arrays
from pacmdp.numeric.floats import Floats, Integers, to_floats
from pacmdp.numeric.in_place import compiled_in_place
from pacmdp.numeric.rational import rational

Rule = Literal["algorithm-2", "algorithm-5", "uniform", "rf-ucrl", "rf-express"]
_RULES: Final[tuple[Rule, ...]] = ("algorithm-2", "algorithm-5", "uniform", "rf-ucrl", "rf-express")
_ALGORITHM_2, _ALGORITHM_5, _UNIFORM, _RF_UCRL, _RF_EXPRESS = range(5)

# The duality gap is of the order of this squared. What one step leaves unbalanced, the next one takes up.
_TOLERANCE: Final = 1e-5


@dataclass(frozen=True)
class Steering:
    """Everything that a learner's choices depend on, besides its trajectories.

    `logarithm` is ℓ₀ in Eq. 12, or the logarithm of the union bound for RF-UCRL and RF-Express. `start` is
    "free" (Eq. 14 as printed), "learned", or a start law that the learner is told.
    """

    rule: Rule
    c: float
    eta: float
    logarithm: float
    start: tuple[float, ...] | Literal["free", "learned"] = "learned"

    def __post_init__(self) -> None:
        if self.rule not in _RULES:
            raise InputError("rule", f"unknown name {self.rule!r}; {suggestion(str(self.rule), _RULES)}")
        if isinstance(self.start, str) and self.start not in ("free", "learned"):
            raise InputError("start", f'expected "free", "learned" or a law, got {self.start!r}')
        (arrays.positive if self.rule == "algorithm-2" else rational)(self.c, "c")
        rational(self.eta, "eta")
        arrays.positive(self.logarithm, "logarithm")


class Learner(NamedTuple):
    """A learner's state, with rows as in `Projector`. `iterate.policy` is its next policy."""

    rule: int
    c: float
    eta: float
    logarithm: float
    iterate: Projector
    counts: Integers
    visits: Integers
    reward: Floats
    values: Floats

    def transition_counts(self) -> Integers:
        """N_h(s, a, s') so far, as (H, S, A, S)."""
        return self.counts[:-1].reshape(*self.iterate.policy.shape, -1).copy()

    def set_reward(self, reward: Floats | float) -> None:
        """Give the (H, S, A) reward rᵗ of the next rounds. Algorithm 2 chooses its own."""
        self.reward[:-1] = np.ravel(reward)
        self.iterate.gain[:-1] = np.exp(self.eta * self.reward[:-1])


def new_learner(shape: tuple[int, int, int], steering: Steering) -> Learner:
    """Line 2 of Algorithms 2 and 5, for `shape` = (H, S, A)."""
    horizon, states, _ = shape
    start = steering.start
    iterate = projector(*shape, start if isinstance(start, str) else to_floats(arrays.law(start, "start", states)))
    rows = len(iterate.mass)
    learner = Learner(
        _RULES.index(steering.rule),
        float(steering.c),
        float(steering.eta),
        float(steering.logarithm),
        iterate,
        counts=np.zeros((rows, states), dtype=np.int64),
        visits=np.zeros(rows, dtype=np.int64),
        reward=np.zeros(rows),
        values=np.zeros((horizon + 1, states)),
    )
    if steering.rule == "algorithm-2":
        learner.set_reward(1 / steering.c)
    elif steering.rule in ("rf-ucrl", "rf-express"):
        learner.reward[:] = _bonus(learner.rule, horizon, states, learner.logarithm, 1)
    return learner


@compiled_in_place
def learn(learner: Learner, states: Integers, actions: Integers) -> bool:
    """One round after the trajectory with these H + 1 states and H actions. False if Eq. 13 went unsolved.

    The boxes count this trajectory; the reward λᵗ does not yet (Algorithm 2, lines 5 to 7).
    """
    p = learner.iterate
    for h in range(-1, p.horizon):
        row = len(p.mass) - 1 if h < 0 else (h * p.states + states[h]) * p.actions + actions[h]
        learner.counts[row, states[h + 1]] += 1
        learner.visits[row] = set_box(p, row, learner.counts, learner.logarithm)
    if learner.rule <= _ALGORITHM_5 and project(p, _TOLERANCE) == 0:
        return False
    for h in range(p.horizon):
        row = (h * p.states + states[h]) * p.actions + actions[h]
        if learner.rule == _ALGORITHM_2:
            learner.reward[row] = 1.0 / (learner.c + learner.visits[row])
            p.gain[row] = near_exp(learner.eta * learner.reward[row])
        elif learner.rule >= _RF_UCRL:
            visits = learner.visits[row]
            learner.reward[row] = _bonus(learner.rule, p.horizon, p.states, learner.logarithm, visits)
    if learner.rule >= _RF_UCRL:
        _follow_error_bounds(learner)
    return True


@compiled_in_place
def _bonus(rule: int, horizon: int, states: int, logarithm: float, visits: int) -> float:
    """H·√(2β/n) for RF-UCRL and 15H²β/n for RF-Express, with β = logarithm + S·ln(8e(n + 1))."""
    rate = (logarithm + states * math.log(8 * math.e * (visits + 1))) / visits
    return horizon * math.sqrt(2 * rate) if rule == _RF_UCRL else 15 * horizon * horizon * rate


@compiled_in_place
def _follow_error_bounds(learner: Learner) -> None:
    """Act greedily on the bonuses propagated through P̂, sharing ties.

    The bounds are not capped at H: the cap would tie all actions, and so play uniformly, for most of a run.
    """
    p, values = learner.iterate, learner.values
    growth = 1.0 if learner.rule == _RF_UCRL else 1.0 + 1.0 / p.horizon
    for h in range(p.horizon - 1, -1, -1):
        for s in range(p.states):
            best, ties = 0.0, 0
            for a in range(p.actions):
                row = (h * p.states + s) * p.actions + a
                visits, ahead = learner.visits[row], 0.0
                for t in range(p.states):
                    ahead += (learner.counts[row, t] if visits else 1) * values[h + 1, t]
                bound = learner.reward[row] + growth * ahead / (visits if visits else p.states)
                p.policy[h, s, a] = bound
                ties = 1 if bound > best else ties + (bound == best)
                best = max(best, bound)
            values[h, s] = best
            for a in range(p.actions):
                p.policy[h, s, a] = (p.policy[h, s, a] == best) / ties
