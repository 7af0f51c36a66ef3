"""Episodic problems that are hard to explore, in exact rationals. All start in state 0."""

from collections.abc import Callable
from fractions import Fraction

from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.model.kernel import Kernel
from pacmdp.numeric.rational import ONE, Scalar

Row = dict[int, Fraction]


def combination_lock(
    states: int, actions: int, horizon: int, slip: Scalar = "1/10", combination: Array | None = None
) -> EpisodicProblem:
    """States in a row. In state s the action `combination[s]` advances, unless it slips; all else resets to 0.

    The last state advances to itself. The default combination is s+1 modulo the number of actions. The
    right action pays 1 in the furthest state that an episode can reach.
    """
    sizes, slip = Sizes(states, actions, horizon).within_limits("sizes"), arrays.in_unit_interval(slip, "slip")
    if combination is None:
        combination = [(s + 1) % sizes.actions for s in range(sizes.states)]
    keys = arrays.each(
        lambda raw, at: arrays.index(raw, at, sizes.actions, "action"), combination, "combination", states, "state"
    )
    goal = min(sizes.states, sizes.horizon) - 1

    def row(s: int, a: int) -> Row:
        return _attempt(min(s + 1, sizes.states - 1), 0, slip) if a == keys[s] else {0: ONE}

    return _stationary(sizes, row, lambda s, a: s == goal and a == keys[s])


def chain(states: int, horizon: int, slip: Scalar = "1/10") -> EpisodicProblem:
    """States in a row. Action 0 moves left and action 1 right; a slip goes the other way.

    The furthest state that an episode can reach pays 1.
    """
    sizes, slip = Sizes(states, 2, horizon).within_limits("sizes"), arrays.in_unit_interval(slip, "slip")

    def row(s: int, a: int) -> Row:
        sides = (max(s - 1, 0), min(s + 1, sizes.states - 1))
        return _attempt(sides[a], sides[1 - a], slip)

    return _stationary(sizes, row, lambda s, a: s == min(sizes.states, sizes.horizon) - 1)


def survival_lock(horizon: int, actions: int = 2) -> EpisodicProblem:
    """State 0 is alive, and stays so under action 0, which pays 1. All else leads to state 1 for good."""
    sizes = Sizes(2, actions, horizon).within_limits("sizes")
    return _stationary(sizes, lambda s, a: {int(s + a > 0): ONE}, lambda s, a: s + a == 0)


def wait_or_gamble(horizon: int) -> EpisodicProblem:
    """In state 0, action 0 waits and action 1 tosses a coin between two sinks. Sink 1 pays 1 at every stage."""

    def row(s: int, a: int) -> Row:
        return _attempt(1, 2, Fraction(1, 2)) if (s, a) == (0, 1) else {s: ONE}

    return _stationary(Sizes(3, 2, horizon).within_limits("sizes"), row, lambda s, a: s == 1)


def _attempt(aim: int, miss: int, slip: Fraction) -> Row:
    return {aim: ONE} if aim == miss else {aim: 1 - slip, miss: slip}


def _stationary(sizes: Sizes, row: Callable[[int, int], Row], pays: Callable[[int, int], bool]) -> EpisodicProblem:
    kernel = Kernel([[row(s, a) for a in range(sizes.actions)] for s in range(sizes.states)])
    rewards = sizes.tabulate(lambda h, s, a: int(pays(s, a)))
    return EpisodicProblem(transitions=[kernel] * sizes.horizon, rewards=rewards)
