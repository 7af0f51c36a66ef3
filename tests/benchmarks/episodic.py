"""CPU time of the episodic reference and its float twins. Run: python tests/benchmarks/episodic.py

Backward induction is timed side by side with QuantEcon's, which must be installed.
"""

import time
import timeit

import numpy as np
from quantecon.markov import DiscreteDP, backward_induction

from pacmdp.certified.barrier import barrier_optimum
from pacmdp.exact import episodic as exact
from pacmdp.fast import episodic as fast
from pacmdp.model.episodic_mdp import EpisodicMDP, uniform_episodic_policy

RNG = np.random.default_rng(0)


def seconds(call):
    timer = timeit.Timer(call, timer=time.process_time)
    calls, first = timer.autorange()
    return (first if first > 1 else min(timer.repeat(3, calls))) / calls


def against_quantecon(states, actions, horizon):
    kernel, reward = RNG.dirichlet(np.ones(states), (states, actions)), RNG.random((states, actions))
    theirs, mdp, rewards = DiscreteDP(reward, kernel, 1), EpisodicMDP([kernel] * horizon), np.stack([reward] * horizon)
    np.testing.assert_allclose(fast.optimal_values(mdp, rewards).v, backward_induction(theirs, horizon)[0][:-1])
    ours = seconds(lambda: fast.optimal_values(mdp, rewards).greedy_policy)
    peer = seconds(lambda: backward_induction(theirs, horizon))
    print(f"{states, actions, horizon}: {ours * 1e3:.3g} ms, QuantEcon {peer * 1e3:.3g} ms, ratio {peer / ours:.2f}")


def both_backends(states, actions, horizon):
    counts = RNG.multinomial(10**6, RNG.dirichlet(np.ones(states), (horizon, states, actions)))
    mdp, stack = EpisodicMDP(counts / 10**6), RNG.integers(0, 101, (1_000, horizon, states, actions)) / 100
    uniform, logarithm = uniform_episodic_policy(mdp.sizes), exact.printed_logarithm(mdp.sizes, "1/10", "1/10")
    policy = np.array(uniform, dtype=float)
    jobs = {
        "optimal values": lambda b: b.optimal_values(mdp, stack[0]),
        "coverage": lambda b: b.coverage(mdp, b.occupancy(mdp, uniform if b is exact else policy)),
        "Algorithm 4": lambda b: b.pessimistic_plan(counts, stack[0], "agnostic", logarithm),
        "barrier optimum": lambda b: (barrier_optimum if b is exact else fast.barrier_optimum)(mdp),
    }
    for name, job in jobs.items():
        job(exact), job(fast)  # the first call also converts the model
        slow, quick = (seconds(lambda b=b, job=job: job(b)) for b in (exact, fast))
        print(f"{states, actions, horizon} {name}: exact {slow * 1e3:.3g} ms, float {quick * 1e3:.3g} ms")
    batched = seconds(lambda: fast.pessimistic_plan(counts, stack, "agnostic", logarithm))
    print(f"{states, actions, horizon} Algorithm 4 on 1,000 rewards: {batched * 1e3:.3g} ms")


if __name__ == "__main__":
    for sizes in [(2, 2, 2), (10, 4, 10), (100, 5, 50), (1_000, 4, 50)]:
        against_quantecon(*sizes)
    for sizes in [(10, 4, 10), (30, 4, 20)]:
        both_backends(*sizes)
