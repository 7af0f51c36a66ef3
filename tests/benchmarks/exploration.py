"""Coverage on combination locks, and how often gap_bound fails.

Run as `python tests/benchmarks/exploration.py [coverage] [agents] [gap-bound]`; by default all three.
"""

import sys
import time
from fractions import Fraction

import numpy as np

from pacmdp import EpisodicProblem
from pacmdp.agents.exploration import explore
from pacmdp.exact import episodic as exact
from pacmdp.model.episodic_environments import combination_lock

AGENTS = ("algorithm-2", "uniform", "rf-ucrl", "rf-express")


def coverage_ratio(sizes, episodes, slip="1/10", **options):
    problem = combination_lock(*sizes, slip).replace(delta="1/10", epsilon="1/2")
    return explore(problem, episodes=episodes, samples=0, **options).mixture.coverage / exact.reachable_count(
        problem.mdp
    )


def coverage():
    """The default variant at T = 10⁶, as a multiple of the best possible coverage."""
    locks = [((n, 2, n), "1/10") for n in (2, 4, 6)] + [((6, 3, 3), "1/10"), ((3, 3, 6), "1/10")]
    locks += [((6, 3, 6), slip) for slip in ("0", "1/10", "1/2")] + [((6, 4, 6), "1/10"), ((6, 6, 6), "1/10")]
    ratios = []
    for sizes, slip in locks:
        started = time.process_time()
        ratios.append(coverage_ratio(sizes, 10**6, slip))
        print(f"lock {sizes}, slip {slip}: {ratios[-1]:.3f} times the optimum, {time.process_time() - started:.1f} s")
    return max(ratios) <= 1.5


def agents():
    """The same ratio for each agent on the (6, 3, 6) lock."""
    for options in [{"agent": agent} for agent in AGENTS] + [{"variant": "printed"}]:
        print(*options.values(), [round(coverage_ratio((6, 3, 6), 10**k, **options), 2) for k in (4, 5, 6)])
    return True


def gap_bound(runs=1000):
    """Random small models, budgets, agents and variants; the true values are exact."""
    rng, failures, misses, ratios = np.random.default_rng(0), 0, 0, []
    for seed in range(runs):
        states, actions, horizon = rng.integers((2, 2, 1), 5).tolist()
        problem = EpisodicProblem(
            transitions=rng.multinomial(20, rng.dirichlet([0.4] * states, (horizon, states, actions))) / 20,
            start=rng.multinomial(4, [1 / states] * states) / 4,
            rewards=rng.integers(0, 11, (horizon, states, actions)) / 10,
            setting=("agnostic", "free")[rng.integers(2)],
            epsilon="1/2",
            delta="1/10",
        )
        budget = {"episodes": int(10 ** rng.uniform(0, 3)), "samples": int(10 ** rng.uniform(0, 8))}
        options = {"agent": AGENTS[rng.integers(4)], "variant": ("sound", "printed")[rng.integers(2)]}
        plan = explore(problem, seed=seed, **budget, **options).plan
        best = exact.optimal_values(problem.mdp, problem.rewards).expected_return
        gap = exact.suboptimality(problem.mdp, problem.rewards, plan.policy.tolist())
        failures += gap > Fraction(plan.gap_bound)
        misses += best > Fraction(plan.optimum_upper) or best - gap < Fraction(plan.value_lower)
        ratios += [float(gap) / plan.gap_bound] * bool(gap)
    print(
        f"{runs} runs at δ = 1/10: gap_bound failed in {failures}, a value bound in {misses}. The gap was positive "
        f"in {len(ratios)}, with median {np.median(ratios):.2f} and at most {max(ratios):.3f} of the bound"
    )
    return max(failures, misses) <= runs / 10


if __name__ == "__main__":
    parts = {"coverage": coverage, "agents": agents, "gap-bound": gap_bound}
    met = [parts[name]() for name in sys.argv[1:] or parts]
    raise SystemExit(not all(met))
