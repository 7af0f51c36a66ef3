"""When each rule stops on the paper's environments, and how often a stop is wrong on small models.

python tests/benchmarks/stopping_times.py
"""

import time
from statistics import median

from scipy.stats import binomtest

from pacmdp import example
from pacmdp.agents.evaluation import evaluate
from pacmdp_claims.mrpe import runs_models as models
from pacmdp_claims.mrpe.runs_theorem_5_2 import PRINTED, fixed_point

MODELS = [
    ("riverswim", 15, "one"),
    ("riverswim", 15, "free"),
    ("riverswim", 30, "one"),
    ("riverswim", 30, "free"),
    ("forked-riverswim", 8, "free"),
    ("double-chain", 8, "free"),
    ("narms", 10, "free"),
    ("narms", 30, "free"),
]
RULES = {
    "printed, stepwise": (models.COARSE, None, PRINTED),
    "sharp": (models.RARE, None, {}),
    "printed with β/2000": (models.COARSE, models.lower_threshold, PRINTED),
    "sharp with k/100": (models.RARE, models.shrink_radii, {}),
    "sharp without k·R": (models.RARE, models.ignore_unseen, {}),
}


def steps_and_seconds(problem, stop):
    runs = []
    for seed in range(3):
        started = time.process_time()
        result = evaluate(problem, stop=stop, seed=seed)
        assert result.stopped
        runs.append((result.steps, time.process_time() - started))
    return [median(column) for column in zip(*runs, strict=True)]


def main():
    print(f"{'model':28}{'printed':>10}{'/fixed':>8}{'CPU s':>7}{'sharp':>10}{'CPU s':>7}{'ratio':>9}")
    for name, size, rewards in MODELS:
        problem = example(name, size=size, rewards=rewards)
        (printed, slow), (sharp, quick) = (steps_and_seconds(problem, stop) for stop in ("printed", "sharp"))
        print(
            f"{f'{name} {size} {rewards}':28}{printed:10.3g}{printed / fixed_point(problem):8.3f}{slow:7.2f}"
            f"{sharp:10.3g}{quick:7.2f}{printed / sharp:9.0f}",
            flush=True,
        )
    print("\nWrong stops at δ = 0.1, in 250 runs on each of four models, and the 99.9% interval for their rate")
    for name, (problems, change, settings) in RULES.items():
        runs = [models.wrong_stops(p, models.simulations(p, 250, 0, change, **settings), 10**12) for p in problems]
        wrong, stopped = map(sum, zip(*runs, strict=True))
        low, high = binomtest(wrong, stopped).proportion_ci(0.999)
        print(
            f"{name:22}{[count for count, _ in runs]!s:24}{wrong:4} of {stopped}  {low:.4f} to {high:.4f}", flush=True
        )


if __name__ == "__main__":
    main()
