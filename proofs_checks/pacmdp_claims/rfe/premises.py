"""What the claims about the second paper share: instances, hypotheses, and brute-force enumeration."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Final, TypeAlias

from hypothesis import strategies as st

from pacmdp import Enclosure, EpisodicProblem, require
from pacmdp.checking.comparisons import Comparison
from pacmdp.checking.strategies.episodic import accuracies, confidences, episodic_policies, episodic_sizes
from pacmdp.exact import episodic
from pacmdp.model.episodic_mdp import EpisodicMDP, EpisodicPolicy, Sizes, action_laws

Checks: TypeAlias = Iterator[Comparison]
Path: TypeAlias = tuple[tuple[int, int, int], ...]
"""(s, a, s') at each stage."""

_MOST_PATHS: Final = 20_000


def some_policy(problem: EpisodicProblem) -> st.SearchStrategy[EpisodicPolicy]:
    return episodic_policies(problem.sizes)


def parameters(states: int, actions: int, horizon: int, epsilon: str, delta: str) -> EpisodicProblem:
    """A problem that is only its sizes, ε and δ."""
    return EpisodicProblem(sizes=Sizes(states, actions, horizon), epsilon=epsilon, delta=delta)


def any_parameters() -> st.SearchStrategy[EpisodicProblem]:
    sizes = episodic_sizes() | episodic_sizes(1_000, 1_000, 1_000)
    return st.builds(EpisodicProblem, sizes=sizes, epsilon=accuracies(), delta=confidences())


def hardest_parameters() -> st.SearchStrategy[EpisodicProblem]:
    """For concentration bounds: ε = 1, since a smaller ε only adds to the logarithm, and two or three states."""
    sizes = st.builds(Sizes, st.integers(2, 3), st.integers(1, 5), st.integers(1, 5))
    return st.builds(EpisodicProblem, sizes=sizes, epsilon=st.just(1), delta=confidences())


def printed_logarithm(problem: EpisodicProblem) -> Enclosure:
    """ℓ₀, where it is large enough to stand for the union bounds over triples."""
    require(problem.epsilon <= 1 and 2 * problem.delta <= 1, "ε ≤ 1 and δ ≤ 1/2")
    return episodic.printed_logarithm(problem.sizes, problem.epsilon, problem.delta)


def constants(problem: EpisodicProblem, sound: bool) -> episodic.Constants:
    """Those of Algorithm 2, with L or with ℓ₀."""
    printed_logarithm(problem)
    build = episodic.sound_constants if sound else episodic.printed_constants
    return build(problem.sizes, problem.epsilon, problem.delta, "agnostic")


def trajectories(mdp: EpisodicMDP, policy: EpisodicPolicy) -> list[tuple[Fraction, Path]]:
    """Every episode that can happen, with its probability."""
    laws = action_laws(policy, mdp.sizes)
    walks: list[tuple[Fraction, int, Path]] = [(mass, s, ()) for s, mass in enumerate(mdp.start) if mass]
    for h, kernel in enumerate(mdp.transitions):
        walks = [
            (mass * chosen * p, j, (*path, (s, a, j)))
            for mass, s, path in walks
            for a, chosen in enumerate(laws[h][s])
            if chosen
            for j, p in kernel.rows[s][a]
        ]
        require(len(walks) * mdp.sizes.states * mdp.sizes.actions <= _MOST_PATHS or h + 1 == len(laws), "few paths")
    return [(mass, path) for mass, _, path in walks]
