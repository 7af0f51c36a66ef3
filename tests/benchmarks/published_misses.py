"""Run again the cells that fail in published_values.py: with other tie-breaks, or with other random streams.

python tests/benchmarks/published_misses.py PUBLISHED.json
"""

import json
import sys
from pathlib import Path

import numpy as np
from published_values import SEEDS, welch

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


def main(path):
    table = json.loads(Path(path).read_text(encoding="utf-8"))["figures_10_12"]
    for size, (n, swapping) in SWAPPING.items():
        problem = protocol.Setup("single-policy", "Forked RiverSwim", n)(0)
        policy = [SWAP if s in swapping else action for s, action in enumerate(problem.targets[0].policy)]
        problems = [problem.replace(targets=[Target(policy, FreeRewards())])] * SEEDS
        for agent in ("noisy-uniform", "noisy-visitation"):
            report(f"Forked RiverSwim, {size}", problems, agent, 0, table["free1"]["Forked"][size][agent])
    problems = map(protocol.Setup("reward-free", "NArms", 30), range(SEEDS))
    report("NArms, large", problems, "mr-nas", 1000, table["free3"]["NArms"]["large"]["MR-NaS"])


if __name__ == "__main__":
    main(*sys.argv[1:])
