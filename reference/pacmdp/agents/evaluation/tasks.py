"""The targets of an evaluation as float arrays, and what they demand of a model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from pacmdp import fast
from pacmdp.errors import InputError
from pacmdp.exact.discounted.reward_sets import maximiser
from pacmdp.fast.discounted.deviations import half_distances
from pacmdp.fast.elimination import eliminate
from pacmdp.model.mdp import MDP
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import BallRewards, FiniteRewards, FreeRewards, PolytopeRewards, RewardSet
from pacmdp.numeric.compiled import compiled_sums
from pacmdp.numeric.enclosure import enclose
from pacmdp.numeric.floats import Floats, Integers, to_floats
from pacmdp.numeric.rational import unit_vector


@dataclass(frozen=True)
class Task:
    """A target. Its rewards lie in the boxes `centres[i]` ± `half_widths`; a finite set's boxes are points."""

    target: Target
    actions: Integers
    centres: Floats
    half_widths: Floats

    @property
    def fills_its_boxes(self) -> bool:
        return isinstance(self.target.rewards, FiniteRewards | FreeRewards)

    @cached_property
    def listed(self) -> Floats:
        """The rewards whose values are reported: a finite set itself, else the one-hot rewards."""
        return self.centres if isinstance(self.target.rewards, FiniteRewards) else np.eye(len(self.actions))

    @property
    def corners(self) -> int:
        return len(self.centres) << int(np.count_nonzero(self.half_widths))


class Tasks:
    """γ and the targets of a problem. With `boxed`, a convex set demands what the box around it does."""

    def __init__(self, problem: Problem, boxed: bool = False) -> None:
        self.shape = problem.shape
        self.exact_gamma = problem.gamma
        self.gamma = float(problem.gamma)
        self.leak = float(1 - problem.gamma)
        if self.leak < 1e-12:
            raise InputError("gamma", "is within 1e-12 of 1, where float64 can tell no two values apart")
        self.boxed = boxed
        self.all: Sequence[Task] = [
            Task(target, np.array(target.actions), *_boxes(target.rewards, problem.states))
            for target in problem.targets
        ]
        self.policies: Integers = np.array([task.actions for task in self.all])

    def squared_deviations(self, model: Floats) -> Floats:
        """sup ‖ρ(s)‖∞² over the targets that play each pair: c(s,a) of Eq. 6, less its constant factor."""
        squares = np.zeros(self.shape)
        for task in self.all:
            if self.boxed or task.fills_its_boxes:
                chain, visits = resolve(model, task.actions, self.gamma, self.leak)
                _raise_to_deviations(chain, visits, task.centres, task.half_widths, task.actions, squares)
            else:
                pairs = np.arange(len(model)), task.actions
                norms = fast.max_deviation(MDP(model, self.exact_gamma), task.target)
                squares[pairs] = np.maximum(squares[pairs], norms**2)
        return squares

    def resolvents(self, model: Floats) -> list[Floats]:
        """G^π of each target."""
        return [resolve(model, task.actions, self.gamma, self.leak)[1] for task in self.all]

    def values(self, model: Floats) -> tuple[Floats, ...]:
        """V as `[target][reward][s]`."""
        return tuple(task.listed @ g.T for task, g in zip(self.all, self.resolvents(model), strict=True))


@compiled_sums
def frequencies(counts: Integers, pseudo_count: float) -> Floats:
    """The empirical model after adding `pseudo_count` to every count. A row with no mass is uniform."""
    states, actions, _ = counts.shape
    model = np.empty(counts.shape)
    for s in range(states):
        for a in range(actions):
            visits = 0
            for j in range(states):
                visits += counts[s, a, j]
            added = pseudo_count if visits else 1.0
            scale = 1 / (visits + states * added)
            for j in range(states):
                model[s, a, j] = (counts[s, a, j] + added) * scale
    return model


@compiled_sums
def discount(model: Floats, actions: Integers, gamma: float, leak: float, columns: Floats) -> None:
    """Multiply `columns` by G^π in place. `leak` is 1 − γ, subtracted before rounding."""
    states = len(actions)
    links, leaks = np.empty((states, states)), np.empty(states)
    for s in range(states):
        leaks[s] = leak
        for j in range(states):
            links[s, j] = gamma * model[s, actions[s], j]
    eliminate(links, leaks, columns)


@compiled_sums
def resolve(model: Floats, actions: Integers, gamma: float, leak: float) -> tuple[Floats, Floats]:
    """P^π and G^π."""
    states = len(actions)
    chain, visits = np.empty((states, states)), np.zeros((states, states))
    for s in range(states):
        visits[s, s] = 1.0
        for j in range(states):
            chain[s, j] = model[s, actions[s], j]
    discount(model, actions, gamma, leak, visits)
    return chain, visits


@compiled_sums
def box_responses(left: Floats, visits: Floats, half_widths: Floats) -> Floats:
    """As `[s][j]`: the sup of (G_j − left_s·G)·r over |r| ≤ `half_widths`."""
    states = len(visits)
    scaled, onward = np.empty((states, states)), np.zeros((states, states))
    widest = 0.0
    for k in range(states):
        widest = max(widest, half_widths[k])
    if widest == 0:
        return onward
    for j in range(states):
        for k in range(states):
            scaled[j, k] = 2 * half_widths[k] * visits[j, k]
    for s in range(states):
        for j in range(states):
            weight = left[s, j]
            if weight != 0:
                for k in range(states):
                    onward[s, k] += weight * scaled[j, k]
    return half_distances(scaled, onward)


@compiled_sums
def apply(matrix: Floats, vector: Floats) -> Floats:
    """matrix·vector, without a call to BLAS that would dwarf it."""
    result = np.empty(len(matrix))
    for i in range(len(matrix)):
        total = 0.0
        for k in range(len(vector)):
            total += matrix[i, k] * vector[k]
        result[i] = total
    return result


@compiled_sums
def _raise_to_deviations(
    chain: Floats, visits: Floats, centres: Floats, half_widths: Floats, actions: Integers, squares: Floats
) -> None:
    states = len(chain)
    spread, shifted = box_responses(chain, visits, half_widths), np.empty(states)
    for i in range(len(centres)):
        # Shifting a reward changes no deviation, and makes a constant one give exactly 0.
        for s in range(states):
            shifted[s] = centres[i, s] - centres[i, 0]
        value = apply(visits, shifted)
        onward = apply(chain, value)
        for s in range(states):
            norm = 0.0
            for j in range(states):
                norm = max(norm, abs(value[j] - onward[s]) + spread[s, j])
            squares[s, actions[s]] = max(squares[s, actions[s]], norm * norm)


def _boxes(rewards: RewardSet, states: int) -> tuple[Floats, Floats]:
    if isinstance(rewards, FiniteRewards):
        return to_floats(rewards.vectors), np.zeros(states)
    if not isinstance(rewards, PolytopeRewards | BallRewards):
        # cvxpy's answers are approximate, so only the cube surely holds such a set.
        return np.full((1, states), 0.5), np.full(states, 0.5)
    maximise = maximiser(rewards, states)
    centres, half_widths = np.empty((1, states)), np.empty(states)
    for s in range(states):
        axis = unit_vector(states, s)
        high, minus_low = (enclose(maximise([sign * x for x in axis]).value).upper for sign in (1, -1))
        centres[0, s] = centre = float((high - minus_low) / 2)
        reach = max(high - Fraction(centre), minus_low + Fraction(centre))
        half_widths[s] = 0.0 if high == -minus_low else math.nextafter(float(reach), math.inf)
    return centres, half_widths
