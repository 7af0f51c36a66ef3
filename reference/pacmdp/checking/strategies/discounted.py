"""Discounted problems, and the things that claims about them quantify over."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Final

from hypothesis import strategies as st

from pacmdp import exact
from pacmdp.checking.strategies.numbers import (
    discounts,
    kernels,
    laws,
    matrices,
    one_of_fractions,
    proportions,
    reward_vectors,
    sixteenths,
)
from pacmdp.errors import InputError
from pacmdp.model.arrays import Counts
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP, Actions
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import BallRewards, FiniteRewards, FreeRewards, PolytopeRewards, RewardSet
from pacmdp.numeric.enclosure import enclose
from pacmdp.numeric.rational import Matrix, dot, mixture

EXACT_KINDS: Final = ("one", "finite", "free", "polytope")
ALL_KINDS: Final = (*EXACT_KINDS, "ball")
_COEFFICIENTS: Final = (0, 0, 0, 0, 1, 1, 1, 1, -1, -1, -1, 2, -2, 3, -3, 10)
_COUNTS: Final = (0, 0, 0, 0, 0, 1, 1, 2, 3, 5, 10, 30, 100, 1000, 10**6, 10**12)


def sizes(smallest: int, largest: int) -> st.SearchStrategy[int]:
    """Shrinks toward the smallest. Size 1 is drawn a third as often as the others, as it shows little."""
    if not 1 <= smallest <= largest:
        raise InputError("sizes", f"the minimum, {smallest}, must be between 1 and the maximum, {largest}")
    return st.sampled_from([size for size in range(smallest, largest + 1) for _ in range(1 if size == 1 else 3)])


def policies(states: int, actions: int) -> st.SearchStrategy[Actions]:
    return sixteenths(states).map(lambda levels: tuple(level * actions // 16 for level in levels))


@st.composite
def reward_sets(draw: st.DrawFn, states: int, kinds: Sequence[str] = ALL_KINDS) -> RewardSet:
    """Non-empty sets of the named kinds; "one" is a single reward."""
    kind = draw(st.sampled_from(kinds))
    if kind == "free":
        return FreeRewards()
    inside = draw(reward_vectors(states))
    if kind in ("one", "finite"):
        return FiniteRewards([inside, *draw(st.lists(reward_vectors(states), max_size=2 * (kind == "finite")))])
    slack = one_of_fractions("1/2", "0", "1", "1/10", "2")
    if kind == "polytope":
        levels = draw(st.lists(sixteenths(states), min_size=1, max_size=3))
        rows = [[_COEFFICIENTS[level] for level in row] for row in levels]
        return PolytopeRewards(rows, [dot(inside, row) + draw(slack) for row in rows])
    offset = draw(one_of_fractions("0", "0", "0", "1/2", "-1"))
    return BallRewards(
        (inside[0] + offset, *inside[1:]), abs(offset) + draw(slack), draw(st.sampled_from(["2", "1", "inf"]))
    )


@st.composite
def problems(
    draw: st.DrawFn,
    *,
    min_states: int = 1,
    max_states: int = 4,
    min_actions: int = 1,
    max_actions: int = 2,
    max_targets: int = 1,
    kinds: Sequence[str] = ("one",),
    communicating: bool = False,
) -> Problem:
    """Problems with transitions, γ, targets and ε. By default there is one policy with one reward.

    ε is a round number, or sits at or near one of the thresholds at which Alt's conditions switch.
    """
    states, actions = draw(sizes(min_states, max_states)), draw(st.integers(min_actions, max_actions))
    mdp = MDP(draw(kernels(states, actions, communicating=communicating)), draw(discounts()))
    target = st.builds(Target, policies(states, actions), reward_sets(states, kinds))
    targets = [draw(target) for _ in range(draw(st.integers(1, max_targets)))]
    epsilon = draw(_accuracies(mdp, targets[0]))
    return Problem(transitions=mdp.transitions, gamma=mdp.gamma, targets=targets, epsilon=epsilon)


@st.composite
def _accuracies(draw: st.DrawFn, mdp: MDP, target: Target) -> Fraction:
    style = draw(st.sampled_from(["round", "sufficient", "exact", "necessary"]))
    if style != "round" and isinstance(target.rewards, FiniteRewards | FreeRewards):
        if style == "exact":
            threshold = enclose(exact.largest_gap(mdp, target)).lower / 2
        else:
            norm = enclose(draw(st.sampled_from(exact.max_deviation(mdp, target)))).lower
            threshold = mdp.gamma * norm / (2 if style == "sufficient" else 1 - mdp.gamma)
        if threshold:
            return threshold * draw(one_of_fractions("1", "1/2", "99/100", "101/100", "1/10", "49/100"))
    return draw(one_of_fractions("1/4", "1/10", "1/2", "1/100", "1"))


@st.composite
def alternatives(draw: st.DrawFn, problem: Problem, *, keep_support: bool = True) -> Kernel:
    """Kernels that move some rows of the problem's toward other laws, or all toward one law."""
    weight = draw(proportions() if keep_support else st.just(Fraction(1)) | proportions())
    common = draw(st.none() | laws(problem.states))
    moved = iter(draw(sixteenths(problem.states * problem.actions)))
    return Kernel(
        [
            [mixture(row, common or draw(laws(problem.states)), weight) if next(moved) >= 4 else row for row in state]
            for state in problem.transitions.dense
        ]
    )


def allocations(problem: Problem, *, positive: bool = False) -> st.SearchStrategy[Matrix]:
    """Laws on pairs, navigable or not. Unless `positive`, half of them may have zeros."""
    states, actions = problem.shape
    flat = laws(states * actions, positive=True)
    return (flat if positive else flat | laws(states * actions)).map(
        lambda law: tuple(law[s * actions : (s + 1) * actions] for s in range(states))
    )


def behaviours(problem: Problem, *, positive: bool = False) -> st.SearchStrategy[Matrix]:
    """Stochastic policies as `[s][a]`."""
    return matrices(problem.states, laws(problem.actions, positive=positive))


def navigable_allocations(problem: Problem, *, positive: bool = False) -> st.SearchStrategy[Matrix]:
    """Members of Ω₀(M): a stationary allocation of some policy."""
    return behaviours(problem, positive=positive).flatmap(
        lambda policy: st.sampled_from(exact.stationary_allocations(problem.transitions, policy))
    )


def counts(problem: Problem) -> st.SearchStrategy[Counts]:
    """Transition counts from 0 to 10¹², unrelated to the problem's kernel."""
    row = sixteenths(problem.states).map(lambda levels: tuple(_COUNTS[level] for level in levels))
    return st.tuples(*[st.tuples(*[row] * problem.actions)] * problem.states)
