from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

from pacmdp.agents.exploration import Explorer, explore, schedule
from pacmdp.agents.exploration.data import trimmed
from pacmdp.agents.exploration.mixture import PathSampler, RoundSampler
from pacmdp.model.episodic_environments import chain, combination_lock
from pacmdp.model.episodic_mdp import Sizes

START = np.array([0.7, 0.3])
TRANSITIONS = np.array([[[[0.8, 0.2], [0.1, 0.9]], [[1, 0], [0.5, 0.5]]], [[[1, 0]] * 2] * 2], dtype=float)
# Each policy keeps to one action, so the stages' actions are correlated under the mixture alone.
POLICIES = np.array([np.full((2, 2, 2), [p, 1 - p]) for p in (0.95, 0.9, 0.05)])


def drawn(kind, size, rng, policies=POLICIES):
    rounds = [len(policies)] if kind is RoundSampler else []
    sampler = kind(START, TRANSITIONS, *rounds, [size], rng)
    for block in np.array_split(policies, min(2, len(policies))):
        sampler.add(block)
    return sampler.draw()[0]


def fit_of_two_episodes(draw):
    """The χ² p-value of whole count tables against their law, by enumeration of pairs of paths."""
    paths, law = [], Counter()
    for s, a, t, b in product(range(2), repeat=4):
        table = np.zeros((2, 2, 2, 2), dtype=np.int64)
        table[0, s, a, t] = table[1, t, b, 0] = 1
        chance = START[s] * TRANSITIONS[0, s, a, t] * (POLICIES[:, 0, s, a] * POLICIES[:, 1, t, b]).mean()
        paths += [(table, chance)] * bool(chance)
    for (first, p), (second, q) in product(paths, repeat=2):
        law[(first + second).tobytes()] += p * q
    seen = Counter(draw().tobytes() for _ in range(4000))
    assert set(seen) <= set(law)
    common = [key for key in law if law[key] > 0.002]
    observed, expected = [seen[key] for key in common], [4000 * law[key] for key in common]
    return stats.chisquare([*observed, 4000 - sum(observed)], [*expected, 4000 - sum(expected)]).pvalue


@pytest.mark.parametrize("kind", [RoundSampler, PathSampler])
def test_counts_have_the_joint_law_of_the_mixture(kind):
    rng = np.random.default_rng(0)
    assert fit_of_two_episodes(lambda: drawn(kind, 2, rng)) > 1e-3


def test_that_test_rejects_the_entrywise_mean_policy():
    rng = np.random.default_rng(0)
    assert fit_of_two_episodes(lambda: drawn(RoundSampler, 2, rng, POLICIES.mean(axis=0)[None])) < 1e-20


@pytest.mark.parametrize("problem", [combination_lock(2, 2, 3), chain(3, 3), combination_lock(4, 3, 5)])
def test_1e18_samples_match_the_occupancy_to_within_their_noise(problem):
    result = explore(problem.replace(delta="1/10"), episodes=3000, samples=10**18)
    law = result.mixture.occupancy[..., None] * problem.mdp.floats
    for counts in (result.data.planning_counts, result.mixture.sample(10**18, seed=1)):
        assert (counts.sum(axis=(1, 2, 3)) == 10**18).all()
        assert (counts[:-1].sum(axis=(1, 2)) == counts[1:].sum(axis=(2, 3))).all()
        assert not counts[law == 0].any()
        scores = (counts - 1e18 * law)[law > 0] / np.sqrt(1e18 * law * (1 - law))[law > 0]
        assert 0.3 < np.abs(scores).max() < 5


def test_explorer_spreads_its_samples_uniformly_over_the_rounds():
    planned = schedule(Sizes(1, 2, 1), delta="1/10", episodes=4, samples=4000)
    explorer, rounds = Explorer(planned), Counter()
    while not explorer.done:
        rounds[explorer._rounds_left] += 1
        explorer.observe([0, 0], [0])
    assert sum(rounds.values()) == 4004
    assert stats.chisquare(list(rounds.values())).pvalue > 1e-3
    assert explorer.data().planning_counts.sum() == 4000


def test_trimming_takes_its_sizes_from_the_other_half():
    main = np.array([[[[6000, 4000], [50, 50], [10, 0]]]])
    auxiliary = np.array([[[[0, 10_000], [60, 40], [10_000, 0]]]])
    kept = trimmed(main, auxiliary, 4.0, np.random.default_rng(0))
    assert kept.sum(axis=3).tolist() == [[[8000, 0, 10]]]
    assert abs(kept[0, 0, 0, 0] - 4800) < 100
