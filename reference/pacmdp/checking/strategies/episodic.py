"""Small episodic MDPs, policies, rewards and data, with zeros, ties and unreachable states.

Everything shrinks toward one state, one action, one stage and deterministic rows.
"""

from fractions import Fraction
from math import isqrt

from hypothesis import strategies as st

from pacmdp.checking.strategies.numbers import kernels, laws, matrices, one_of_fractions, reward_vectors, sixteenths
from pacmdp.exact.episodic.constants import printed_logarithm
from pacmdp.exact.episodic.occupancies import transition_occupancy
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_mdp import EpisodicCounts, EpisodicMDP, EpisodicPolicy, Sizes, Table, TransitionTable
from pacmdp.model.lower_bound import LowerBoundInstance
from pacmdp.numeric.rational import Vector, mixture, unit_vector


def episodic_sizes(states: int = 3, actions: int = 3, horizon: int = 3) -> st.SearchStrategy[Sizes]:
    """Sizes up to those given. A size of 1 is a third as likely as each other."""

    def up_to(largest: int) -> st.SearchStrategy[int]:
        return st.integers(0, 3 * (largest - 1)).map(lambda k: 1 + (k + 2) // 3)

    return st.builds(Sizes, up_to(states), up_to(actions), up_to(horizon))


def accuracies() -> st.SearchStrategy[Fraction]:
    """ε in (0, 1]."""
    return one_of_fractions("1/2", "1", "1/4", "1/10", "1/100", "1/1000000")


def confidences() -> st.SearchStrategy[Fraction]:
    """δ in (0, 1/2]."""
    return one_of_fractions("1/2", "1/10", "1/4", "1/100", "1/10000")


def episodic_rewards(sizes: Sizes) -> st.SearchStrategy[Table]:
    """Rewards in [0, 1]."""

    def layer(flat: Vector) -> tuple[Vector, ...]:
        return tuple(flat[s * sizes.actions : (s + 1) * sizes.actions] for s in range(sizes.states))

    return st.tuples(*[reward_vectors(sizes.states * sizes.actions).map(layer)] * sizes.horizon)


def episodic_policies(sizes: Sizes, *, positive: bool = False) -> st.SearchStrategy[EpisodicPolicy]:
    """Deterministic or stochastic policies; with `positive`, only those that play every action."""
    stochastic = st.tuples(*[matrices(sizes.states, laws(sizes.actions, positive=positive))] * sizes.horizon)
    actions = sixteenths(sizes.states).map(lambda drawn: tuple(level % sizes.actions for level in drawn))
    return stochastic if positive else st.tuples(*[actions] * sizes.horizon) | stochastic


@st.composite
def episodic_problems(draw: st.DrawFn, sizes: st.SearchStrategy[Sizes] | None = None) -> EpisodicProblem:
    """Problems with transitions, a start law, rewards, ε, δ and a setting."""
    size = draw(episodic_sizes() if sizes is None else sizes)
    return EpisodicProblem(
        transitions=[draw(kernels(size.states, size.actions)) for _ in range(size.horizon)],
        start=draw(laws(size.states)),
        rewards=draw(episodic_rewards(size)),
        epsilon=draw(accuracies()),
        delta=draw(confidences()),
        setting=draw(st.sampled_from(["agnostic", "free"])),
    )


@st.composite
def transition_occupancies(draw: st.DrawFn, sizes: Sizes) -> TransitionTable:
    """Measures μ_h(s,a,s') of some policy, kernel and start law, like the iterates of Algorithm 5."""
    mdp = EpisodicMDP([draw(kernels(sizes.states, sizes.actions))] * sizes.horizon, draw(laws(sizes.states)))
    return transition_occupancy(mdp, draw(episodic_policies(sizes)))


@st.composite
def episodic_counts(draw: st.DrawFn, mdp: EpisodicMDP, spread: int = 1) -> EpisodicCounts:
    """Counts near N·P, for N from 0 to 10¹², that leave P's zeros at zero.

    In each row, counts move between two next states, by up to √spread standard deviations.
    """
    largest, is_even = 10 ** draw(st.sampled_from([6, 9, 4, 12, 3, 1])), draw(st.booleans())

    def row(h: int, s: int, a: int) -> tuple[int, ...]:
        level, giver, restraint = draw(sixteenths(3))
        visits = largest if is_even or level < 8 else (largest // 2, largest // 30, 0, largest)[level % 4]
        counts = [round(visits * p) for p in mdp.transitions[h].dense[s][a]]
        support = [j for j, _ in mdp.transitions[h].rows[s][a]]
        source, target = support[giver % len(support)], support[(giver + 1) % len(support)]
        variance = counts[source] * counts[target] // max(1, counts[source] + counts[target])
        moved = min(counts[source], isqrt(spread * variance) * (15 - restraint) // 16)
        counts[source] -= moved
        counts[target] += moved
        return tuple(counts)

    return mdp.sizes.tabulate(row)


@st.composite
def sampled_problems(draw: st.DrawFn, setting: str | None = None, spread: int | None = None) -> EpisodicProblem:
    """Problems with `counts` as well, which err by up to √(spread·ℓ₀) standard deviations.

    By default that is the edge of the good event of Lemma B.7 or B.9.
    """
    problem = draw(episodic_problems())
    problem = problem.replace(setting=setting or problem.setting)
    spread = spread or 48 * (1 if problem.setting == "agnostic" else problem.states)
    logarithm = printed_logarithm(problem.sizes, problem.epsilon, problem.delta)
    return problem.replace(counts=draw(episodic_counts(problem.mdp, int(spread * logarithm.lower))))


@st.composite
def lower_bound_problems(draw: st.DrawFn, leaves: tuple[int, ...] = (2, 4), horizon: int = 12) -> EpisodicProblem:
    """Members of Appendix C's family at the printed amplitude, with h' ≤ H/4 and two to four actions."""
    n, actions = draw(st.sampled_from(leaves)), draw(st.sampled_from([3, 2, 4]))
    stages = draw(st.integers(max(4, n.bit_length() + 2), horizon))
    instance = LowerBoundInstance(
        n,
        actions,
        stages,
        exit_stage=draw(st.integers(0, stages // 4 - 1)),
        leaf=draw(st.integers(0, n - 1)),
        sink_rewards=draw(reward_vectors(2 * n)),
        seed=draw(st.integers(0, 99)),
    )
    return EpisodicProblem(lower_bound=instance)


@st.composite
def nearby_policies(draw: st.DrawFn, policy: tuple[tuple[int, ...], ...], actions: int) -> Table:
    """A deterministic policy that, at some stages, plays another action with a small probability."""
    layers = []
    for layer in policy:
        slip = draw(one_of_fractions("0", "0", "0", "1/100", "1/40", "1/12"))
        other = unit_vector(actions, draw(st.integers(0, actions - 1)))
        layers.append(tuple(mixture(unit_vector(actions, a), other, slip) for a in layer))
    return tuple(layers)
