"""Run again the cells that fail in published_values.py: with other tie-breaks, or with other random streams.

python tests/benchmarks/published_misses.py
"""

import numpy as np
from published_values import SEEDS, published_finals, welch

from pacmdp import FreeRewards, Target
from pacmdp.experiments import value_errors
from pacmdp.experiments.papers import protocol

SWAP = 2
SWAPPING = {"small": (8, range(2, 6)), "medium": (10, range(2, 8)), "large": (15, (2, 4, 7))}
"""n, and the tied states that swap branches: all of them, or at the largest size those that their code chose here."""


def report(label, problems, agent, first_seed, published):
    runs = (value_errors.start(p, agent, "authors", protocol.PERIOD, first_seed + i) for i, p in enumerate(problems))
    errors = np.array([value_errors.measure(run, [protocol.STEPS])[0, 0] for run in runs])
    print(f"{label}, {agent}: {errors.mean():.3g}, p = {welch(errors, published):.2g}")


def main():
    table = published_finals()
    for size, (n, swapping) in SWAPPING.items():
        problem = protocol.Setup("single-policy", "Forked RiverSwim", n)(0)
        policy = [SWAP if s in swapping else action for s, action in enumerate(problem.targets[0].policy)]
        problems = [problem.replace(targets=[Target(policy, FreeRewards())])] * SEEDS
        for agent in ("noisy-uniform", "noisy-visitation"):
            published = table["single-policy", "Forked RiverSwim", size, f"{agent}:authors"]
            report(f"Forked RiverSwim, {size}", problems, agent, 0, published)
    problems = map(protocol.Setup("reward-free", "NArms", 30), range(SEEDS))
    report("NArms, large", problems, "mr-nas", 1000, table["reward-free", "NArms", "large", "mr-nas:authors"])


if __name__ == "__main__":
    main()
