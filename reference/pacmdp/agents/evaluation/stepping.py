"""The compiled step of every agent, in three stages: choose an action, move, learn from the outcome.

The simulator runs all three. The step-by-step interface runs the first and the last around a move of the
user's own. They are one function because a call that passes arrays would cost more than the step itself.
"""

import math
from typing import Final, NamedTuple

import numpy as np

from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats, Integers

CHOOSE: Final = 1
MOVE: Final = 2
LEARN: Final = 4

SUCCESSOR_DISCOUNT: Final = 0.99
TEMPERATURE: Final = 2.0
"""γ_ψ and T of SF-NR (Appendix C.3)."""
_BEST: Final = 0
_ORIGIN: Final = 1


class Forcing(NamedTuple):
    """In state s the forcing policy acts with probability max(least, 1/max(1, N(s))^alpha).

    Unless it `decays`, that probability is just `least`. The policy is the softmax of Appendix C.1 with exponent
    `beta`, which is uniform at 0. With `by_deficit` its weights are max_b N(s,b) − N(s,a) + 1,
    as in the authors' code for the visitation baseline.
    """

    alpha: float = 1.0
    beta: float = 0.0
    least: float = 0.0
    decays: bool = True
    by_deficit: bool = False


class Memory(NamedTuple):
    """All that an agent knows. The arrays change in place."""

    counts: Integers
    """N(s,a,s')."""
    pair_visits: Integers
    state_visits: Integers
    plan: Floats
    """`[s][a]`: the running total of the planned actions' weights, at any scale."""
    plan_weight: Floats
    """`[s]`: 1, or ω(s) where forcing is mixed with the joint allocation, as in the authors' code."""
    successors: Floats
    """SF-NR's ψ as `[target][s][a]`. Other agents have no rows, and so skip Algorithm 2's updates."""
    preferences: Floats
    """SF-NR's π_β, whose softmax is the plan."""
    levels: Floats
    """`[s]`: SF-NR's largest preference, and the preference that has weight 1 in the plan."""

    def recount(self) -> None:
        """Bring the visits up to date with `counts`."""
        np.sum(self.counts, axis=2, out=self.pair_visits)
        np.sum(self.pair_visits, axis=1, out=self.state_visits)


class World(NamedTuple):
    """A kernel laid out for sampling: each pair's successors as `[s][a][k]`, and their running total."""

    successors: Integers
    thresholds: Floats

    @classmethod
    def of(cls, transitions: Floats) -> "World":
        support = (transitions > 0).sum(axis=2, keepdims=True)
        likeliest = np.argsort(-transitions, axis=2, kind="stable")[:, :, : support.max()]
        thresholds = np.take_along_axis(transitions, likeliest, axis=2).cumsum(axis=2)
        # Rounding must not let a draw pass the last possible successor.
        np.put_along_axis(thresholds, support - 1, np.inf, axis=2)
        return cls(np.ascontiguousarray(likeliest), np.ascontiguousarray(thresholds))


@compiled
def walk(
    memory: Memory,
    forcing: Forcing,
    targets: Integers,
    gamma: float,
    world: World,
    stages: int,
    transition: tuple[int, int, int],
    uniforms: Floats,
) -> tuple[int, int]:
    """Run `stages` once per row of `uniforms` (n, 2). Returns the last action and the state reached.

    `transition` is the first state, then the action and the next state for the stages that do not run.
    """
    counts, pair_visits, state_visits, plan, plan_weight, psi, preferences, levels = memory
    successors, thresholds = world
    state, action, reached = transition
    actions = plan.shape[1]
    forcing_law, even = np.empty(actions), 1 / actions
    per_target = 1 / len(targets)
    forces_uniformly = forcing.beta == 0 and not forcing.by_deficit
    for step in range(len(uniforms)):
        if stages & CHOOSE:
            uniform, mass = uniforms[step, 0], plan[state, actions - 1]
            forced = _forced_share(forcing, state_visits[state], plan_weight[state])
            # Counting the thresholds passed leaves no branch to mispredict.
            action = 0
            if forces_uniformly or uniform >= forced:
                level = (uniform if forces_uniformly else uniform - forced) * mass
                slope = forced * even * mass if forces_uniformly else 0.0
                for other in range(actions - 1):
                    action += level >= (1 - forced) * plan[state, other] + (other + 1) * slope
            else:
                _forcing_law(forcing, pair_visits, state, forcing_law)
                total = 0.0
                for other in range(actions - 1):
                    total += forcing_law[other]
                    action += uniform >= forced * total

        if stages & MOVE:
            k = 0
            while uniforms[step, 1] >= thresholds[state, action, k]:
                k += 1
            reached = successors[state, action, k]

        if stages & LEARN:
            counts[state, action, reached] += 1
            pair_visits[state, action] += 1
            state_visits[state] += 1

        if stages & LEARN and len(psi):  # lines 6 to 11 of Algorithm 2
            rate, change = 1 / pair_visits[state, action], 0.0
            for i in range(len(psi)):
                error = 1 + SUCCESSOR_DISCOUNT * psi[i, reached, targets[i, reached]] - psi[i, state, action]
                psi[i, state, action] += rate * error
                change += abs(rate * error)
            old = preferences[state, action]
            new = old + rate * (change * per_target + gamma * levels[reached, _BEST] - old)
            preferences[state, action] = new
            if new >= levels[state, _BEST]:
                levels[state, _BEST] = new
            elif old == levels[state, _BEST]:
                best = new
                for other in range(actions):
                    best = max(best, preferences[state, other])
                levels[state, _BEST] = best
            # One preference moved, so one exponential updates the softmax, until its scale has drifted.
            weight = plan[state, action] - (plan[state, action - 1] if action else 0.0)
            x = (new - old) / TEMPERATURE
            if abs(x) < 1e-3:  # here the series is exact to rounding, and much quicker
                gain = weight * x * (1 + x / 2) + weight * x**3 * (1 / 6 + x * (1 / 24))
            else:
                gain = math.exp((new - levels[state, _ORIGIN]) / TEMPERATURE) - weight
            for other in range(actions):
                plan[state, other] += gain if other >= action else 0.0
            if not 0.5 <= plan[state, actions - 1] <= 4 * actions:
                levels[state, _ORIGIN], total = levels[state, _BEST], 0.0
                for other in range(actions):
                    total += math.exp((preferences[state, other] - levels[state, _ORIGIN]) / TEMPERATURE)
                    plan[state, other] = total
        state = reached
    return action, reached


@compiled
def behaviour(memory: Memory, forcing: Forcing) -> Floats:
    """The law of the action that `walk` would choose next in each state, as `[s][a]`."""
    plan, law = memory.plan, np.empty_like(memory.plan)
    for state in range(len(law)):
        forced = _forced_share(forcing, memory.state_visits[state], memory.plan_weight[state])
        _forcing_law(forcing, memory.pair_visits, state, law[state])
        for action in range(law.shape[1]):
            weight = max(plan[state, action] - (plan[state, action - 1] if action else 0.0), 0.0)
            law[state, action] = forced * law[state, action] + (1 - forced) * weight / plan[state, -1]
    return law


@compiled
def adopt(weights: Floats, joint: bool, plan: Floats, plan_weight: Floats) -> None:
    """Store a planner's weights. A row of zeros becomes uniform."""
    states, actions = plan.shape
    total = 0.0
    for state in range(states):
        mass = 0.0
        for action in range(actions):
            mass += weights[state, action]
            plan[state, action] = mass
        if mass == 0:
            for action in range(actions):
                plan[state, action] = action + 1
        plan_weight[state] = mass
        total += mass
    for state in range(states):
        plan_weight[state] = plan_weight[state] / total if joint and total > 0 else 1.0


@compiled
def _forced_share(forcing: Forcing, visits: int, plan_weight: float) -> float:
    share, visits = forcing.least, max(visits, 1)
    if forcing.decays:
        share = max(share, 1 / visits if forcing.alpha == 1 else math.exp(-forcing.alpha * math.log(visits)))
    return share if plan_weight == 1 else share / (share + (1 - share) * plan_weight)


@compiled
def _forcing_law(forcing: Forcing, visits: Integers, state: int, law: Floats) -> None:
    fewest = most = visits[state, 0]
    in_state = 0
    for action in range(len(law)):
        fewest, most = min(fewest, visits[state, action]), max(most, visits[state, action])
        in_state += visits[state, action]
    if forcing.by_deficit:
        for action in range(len(law)):
            law[action] = max(most, 1) - max(visits[state, action], 1) + 1
    else:
        slope = forcing.beta * math.log(max(in_state, 1)) / max(most - fewest, 1)
        for action in range(len(law)):
            law[action] = math.exp(-slope * (visits[state, action] - fewest))
    total = 0.0
    for action in range(len(law)):
        total += law[action]
    for action in range(len(law)):
        law[action] *= 1 / total
