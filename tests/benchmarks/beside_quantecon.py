"""Dynamic programming beside QuantEcon, which must be installed: `python tests/benchmarks/beside_quantecon.py`.

Prints QuantEcon's CPU time over ours, on dense random models with 4 actions and γ = 0.9. Models are built beforehand.
"""

import time
import timeit

import numpy as np
from quantecon.markov import DiscreteDP, backward_induction

from pacmdp import MDP, fast
from pacmdp.fast.episodic.values import optimal_values
from pacmdp.model.episodic_mdp import EpisodicMDP

ACTIONS, HORIZON, BATCH = 4, 10, 100


def seconds(function):
    function()
    timer = timeit.Timer(function, timer=time.process_time)
    number = max(1, int(0.03 / max(timer.timeit(1), 1e-6)))
    return min(timer.repeat(5, number)) / number


def compare(states):
    generator = np.random.default_rng(states)
    transitions = generator.random((states, ACTIONS, states)) ** 8
    transitions /= transitions.sum(axis=2, keepdims=True)
    rewards, policy = generator.random((BATCH, states, ACTIONS)), generator.integers(ACTIONS, size=states)
    on_policy, staged = rewards[:, np.arange(states), policy], np.repeat(rewards[:, None], HORIZON, axis=1)
    mdp = MDP(transitions, 0.9)
    episodic = EpisodicMDP([mdp.transitions] * HORIZON)
    theirs, undiscounted = DiscreteDP(rewards[0], transitions, 0.9), DiscreteDP(rewards[0], transitions, 1 - 1e-16)
    tasks = {
        "policy evaluation": (lambda: theirs.evaluate_policy(policy), lambda r: fast.value(mdp, policy, r), on_policy),
        "policy iteration": (lambda: theirs.policy_iteration().v, lambda r: fast.optimal_value(mdp, r), rewards),
        "backward induction": (
            lambda: backward_induction(undiscounted, HORIZON)[0][:-1],
            lambda r: optimal_values(episodic, r).v,
            staged,
        ),
    }
    for name, (reference, ours, batch) in tasks.items():
        np.testing.assert_allclose(ours(batch)[0], reference(), rtol=1e-10)
        one = seconds(reference)
        single, batched = (seconds(lambda r=r, ours=ours: ours(r)) for r in (batch[0], batch))
        print(f"| {name} | {states:,} | {one / single:.2f} | {BATCH * one / batched:.1f} |", flush=True)


if __name__ == "__main__":
    print(f"| Task | S | One reward | {BATCH} rewards |\n|---|---|---|---|")
    for size in (10, 100, 1000):
        compare(size)
