"""Probabilities of events on a trajectory, among them those of Definition C.6."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction

from pacmdp.exact.episodic.transitions import next_law
from pacmdp.exact.episodic.values import optimal_values
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP, action_laws
from pacmdp.numeric.rational import ZERO

Pairs = Collection[tuple[int, int]]


@dataclass(frozen=True)
class RootEvents:
    """The events of Definition C.6 at one stage, as sets of (s, a). The root is state 0."""

    optimal: Pairs
    """S ∩ A: at the root, and the action maximises Q*."""
    mistaken: Pairs
    """S ∩ Ā: at the root, and it does not."""


def root_events(mdp: EpisodicMDP, rewards: Array) -> tuple[RootEvents, ...]:
    """One entry per stage. Every maximiser of Q* counts as optimal."""
    at_root = frozenset((0, a) for a in range(mdp.sizes.actions))
    best = [frozenset((0, a) for a in layer[0]) for layer in optimal_values(mdp, rewards).best_actions]
    return tuple(RootEvents(optimal, at_root - optimal) for optimal in best)


def event_probability(mdp: EpisodicMDP, policy: Array, event: Mapping[int, Pairs]) -> Fraction:
    """The probability that (s_h, a_h) is in `event[h]` at every stage h that `event` lists."""
    stages = {arrays.index(h, "event", mdp.sizes.horizon, "stage") for h in event}
    here, laws = mdp.start, action_laws(policy, mdp.sizes)
    for h in range(max(stages, default=-1) + 1):
        kept = tuple(
            tuple(mass * p if h not in stages or (s, a) in event[h] else ZERO for a, p in enumerate(laws[h][s]))
            for s, mass in enumerate(here)
        )
        here = next_law(mdp.transitions[h], kept)
    return sum(here, ZERO)
