"""Steps until the sharp rule fires: the influence agent beside MR-NaS, simpler allocations and the lower bound.

python tests/benchmarks/influence_agent.py
"""

import math

import numpy as np

from pacmdp import fast
from pacmdp.agents.evaluation import evaluate
from pacmdp.agents.evaluation.navigation import sound_sampler
from pacmdp.agents.evaluation.samplers import agents
from pacmdp.agents.evaluation.samplers.influence import error_bounds
from pacmdp.certified.characteristic import optimal_time
from pacmdp.examples import example

SIZES = {"riverswim": 15, "forked-riverswim": 7, "double-chain": 7, "narms": 14}
SEEDS = range(10, 30)


def closed_form(power):
    """Demands in proportion to a power of each pair's largest influence times its deviation."""

    def demands(evidence, model):
        steps = max(evidence.steps, 1)
        bounds = error_bounds(evidence, model, steps)
        effects = bounds.noise + bounds.reach * np.sqrt(steps / (evidence.visits.ravel() + 1))
        return effects.max(axis=0, initial=0).reshape(evidence.visits.shape) ** power

    return {"sound": sound_sampler(demands)}


if __name__ == "__main__":
    agents().update({"square": closed_form(2), "two-thirds": closed_form(2 / 3)})
    names, shares = ("mr-nas", "influence", "two-thirds", "square"), []
    for rewards in ("one", "free"):
        for name, size in SIZES.items():
            problem = example(name, size=size, rewards=rewards)
            runs = [[evaluate(problem, agent=agent, seed=seed) for seed in SEEDS] for agent in names]
            steps = np.array([[run.steps for run in row] for row in runs])
            means, best = steps.mean(axis=1), optimal_time(problem, tolerance=1e-2)
            floor = float(best.lower) * fast.bernoulli_kl(problem.delta, 1 - problem.delta)
            shares.append(means / means[0])
            print(
                f"{name} {rewards}: steps {means[0]:.3g} {means[1]:.3g} (largest standard error"
                f" {(steps.std(axis=1, ddof=1) / means)[:2].max() / math.sqrt(len(SEEDS)):.1%}), shares"
                f" {shares[-1][1:].round(2)}, T*·kl {floor:.3g} (met={best.width_met}),"
                f" over it {(means[:2] / floor).round()}",
                flush=True,
            )
    print("geometric means", dict(zip(names, np.exp(np.log(shares).mean(axis=0)).round(3).tolist(), strict=True)))
