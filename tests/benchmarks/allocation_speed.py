"""Reward-free U* beside the authors' solver, and at 1,000 states.

    python tests/benchmarks/allocation_speed.py [THEIR_CHECKOUT THEIR_PYTHON]

Both sides start from a built model with three targets, and each time is the least of 20 solves, or 3 at S = 100.
"""

import sys
import time

import numpy as np
from agent_speed import ask, random_policies, start_theirs

from pacmdp import FreeRewards, Problem, Target, certified, riverswim


def posed(kernel, policies):
    return Problem(
        transitions=kernel, gamma="9/10", epsilon="1/10", targets=[Target(p, FreeRewards()) for p in policies]
    )


def least_time(solve, size, policies, repeats):
    times = []
    for _ in range(repeats):
        problem = posed(riverswim(size), policies)  # a new one, so that no result is cached
        _ = problem.transitions.floats  # their model is built as floats too
        started = time.process_time()
        value = solve(problem).value
        times.append(time.process_time() - started)
    return min(times), float(value)


def main(arguments):
    theirs, rng = start_theirs(*arguments) if arguments else None, np.random.default_rng(0)
    for size, repeats in ((15, 20), (30, 20), (100, 3)):
        policies = random_policies(riverswim(size), rng)
        (rough, _), (certain, value) = (
            least_time(solve, size, policies, repeats)
            for solve in (certified.float_allocation, certified.optimal_allocation)
        )
        line = f"RiverSwim {size}: float {rough * 1e3:.3g} ms, exact {certain * 1e3:.3g} ms"
        if theirs:
            seconds, unscaled = ask(theirs, "reward_free_allocation", size=size, policies=policies, repeats=repeats)
            error = abs(unscaled * 0.9**2 / (2 * 0.1**2 * 0.1**2) / value - 1)
            line += f", theirs {seconds * 1e3:.4g} ms and off by {error:.0e}"
            line += f"; ratios {seconds / rough:.0f} and {seconds / certain:.1f}"
        print(line, flush=True)
    if theirs:
        theirs.communicate()
    dense = rng.random((1000, 2, 1000))
    sparse = dense * (dense > 0.995) + np.roll(np.eye(1000), 1, axis=1)[:, None]
    for name, weights in {"RiverSwim": riverswim(1000).floats, "sparse": sparse, "dense": dense}.items():
        problem = posed(weights / weights.sum(axis=2, keepdims=True), rng.integers(2, size=(3, 1000)))
        started = time.process_time()
        certified.float_allocation(problem)
        print(f"{name}, 1,000 states: float {time.process_time() - started:.1f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
