"""A block has the law of that many single steps."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.stats import chi2_contingency, chisquare

from pacmdp import FreeRewards, Problem, Target, fast, riverswim
from pacmdp.agents.evaluation import Simulation
from pacmdp.agents.evaluation.blocks import add_block

MIXING = np.array([[[0.7, 0.3], [0.1, 0.9]], [[0.5, 0.5], [1.0, 0.0]]]), np.array([[0.8, 0.2], [0.4, 0.6]])
ABSORBING = np.array([[[0.5, 0.3, 0.2]], [[0.0, 1.0, 0.0]], [[0.6, 0.0, 0.4]]]), np.ones((3, 1))
PERIODIC = np.array([[[0.0, 0.3, 0.7]], [[1.0, 0.0, 0.0]], [[1.0, 0.0, 0.0]]]), np.ones((3, 1))


def block(rng, transitions, policy, steps):
    counts = np.zeros(transitions.shape, np.int64)
    return add_block(rng, transitions, policy, 0, steps, counts), counts


def law_of_single_steps(transitions, policy, steps):
    law = {(0, (0,) * transitions.size): 1.0}
    for _ in range(steps):
        onward = defaultdict(float)
        for (state, counts), chance in law.items():
            for action, reached in np.argwhere(transitions[state]).tolist():
                cell = np.ravel_multi_index((state, action, reached), transitions.shape)
                more = (*counts[:cell], counts[cell] + 1, *counts[cell + 1 :])
                onward[reached, more] += chance * policy[state, action] * transitions[state, action, reached]
        law = onward
    return law


@pytest.mark.parametrize(("model", "steps"), [(MIXING, 1), (MIXING, 5), (ABSORBING, 8), (PERIODIC, 11)])
def test_joint_law_of_counts_and_last_state(model, steps):
    rng, draws, law = np.random.default_rng(0), 20_000, law_of_single_steps(*model, steps)
    outcomes = (block(rng, *model, steps) for _ in range(draws))
    seen = Counter((state, tuple(counts.ravel().tolist())) for state, counts in outcomes)
    assert set(seen) <= set(law)
    common = [outcome for outcome, chance in law.items() if chance * draws >= 10]
    observed, expected = [seen[o] for o in common], [law[o] * draws for o in common]
    if len(common) < len(law):
        observed, expected = [*observed, draws - sum(observed)], [*expected, draws - sum(expected)]
    assert chisquare(observed, expected).pvalue > 1e-4


def test_long_blocks_match_the_stepwise_simulator():
    problem = Problem(transitions=riverswim(4), gamma=0.9, delta=0.1, targets=[Target([1, 0, 1, 1], FreeRewards())])

    def visits_to_the_end(blocks, seed):
        run = Simulation(problem, agent="noisy-uniform", stop="never", blocks=blocks, seed=seed)
        run.advance(100_000)
        assert (run.blocked_steps > 60_000) == blocks
        return run.agent.counts[3].sum()

    samples = [[visits_to_the_end(blocks, seed + 1000 * blocks) for seed in range(400)] for blocks in (False, True)]
    edges = np.quantile(samples, np.linspace(0, 1, 9))
    assert chi2_contingency([np.histogram(sample, edges)[0] for sample in samples]).pvalue > 1e-4


def test_a_trillion_steps_form_one_path_with_the_stationary_frequencies():
    kernel, policy = riverswim(6), np.tile([0.25, 0.75], (6, 1))
    last, counts = block(np.random.default_rng(1), kernel.floats, policy, 10**12 + 7)
    assert counts.sum() == 10**12 + 7
    assert (counts.sum(axis=(1, 2)) - counts.sum(axis=(0, 1))).tolist() == [(s == 0) - (s == last) for s in range(6)]
    assert not counts[kernel.floats == 0].any()
    np.testing.assert_allclose(counts.sum(axis=2) / 1e12, fast.stationary_allocations(kernel, policy)[0], rtol=1e-4)


def test_a_transition_below_the_rounding_of_its_row_keeps_its_rate():
    transitions, rng = np.array([[[1.0, 1e-17]], [[1.0, 0.0]]]), np.random.default_rng(2)
    exits = sum(block(rng, transitions, np.ones((2, 1)), 10**15)[1][0, 0, 1] for _ in range(5000))
    assert 25 <= exits <= 80  # Poisson with mean 50
