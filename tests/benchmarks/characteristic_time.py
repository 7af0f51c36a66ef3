"""CPU seconds to enclose T and T*, search and check together, and a sweep over random sparse models.

    PYTHONPATH=tests python tests/benchmarks/characteristic_time.py

Each random model is also searched by SLSQP from random starts. An enclosure is wrong if that beats it.
"""

import time

import numpy as np

from characteristic_oracles import Oracle, random_problem
from pacmdp import FreeRewards, Problem, Target
from pacmdp.certified.characteristic import characteristic_time, optimal_time
from pacmdp.examples import example


def timed(function, *arguments, **options):
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def dense(size):
    rows = np.random.default_rng(size).dirichlet(np.ones(size), (size, 1))
    targets = [Target([0] * size, FreeRewards())]
    return Problem(transitions=rows, gamma=0.9, epsilon=0.1, targets=targets, omega=[[f"1/{size}"]] * size)


def report(name, found, seconds):
    print(f"{name:40} [{float(found.lower):.7g}, {float(found.upper):.7g}] met={found.width_met} {seconds:.2f} s")


def sweep(count, free):
    seconds, closed, empty, wrong, near = [], 0, 0, 0, 0
    for seed in range(1000, 1000 + count):
        problem = random_problem(seed, free=free)
        found, spent = timed(characteristic_time, problem, problem.omega, tolerance=1e-4, time_limit=10 if free else 5)
        local = 1 / Oracle(problem).from_random_starts(30 if free else 200, seed)
        seconds.append(spent)
        closed, empty = closed + found.width_met, empty + (found.upper == 0)
        wrong, near = wrong + (local > found.upper), near + (found.upper > 0 and local > 0.99 * float(found.lower))
    print(
        f"{count} random, free={free}: {closed} closed ({empty} with T = 0), {wrong} wrong, SLSQP within 1% on {near};"
        f" median {np.median(seconds):.3f} s, worst {max(seconds):.2f} s",
        flush=True,
    )


if __name__ == "__main__":
    optimal_time(example("riverswim"))  # loads the compiled code
    for size, rewards, tolerance in [(30, "one", 1e-6), (100, "one", 1e-6), (15, "free", 1e-4), (30, "free", 1e-4)]:
        river = example("riverswim", size=size, rewards=rewards)
        report(f"T RiverSwim {size} {rewards}", *timed(characteristic_time, river, river.omega, tolerance=tolerance))
    for size in (8, 12):
        report(f"T dense {size} free", *timed(characteristic_time, dense(size), dense(size).omega, tolerance=1e-4))
    for size, rewards in [(15, "one"), (30, "one"), (15, "free")]:
        report(f"T* RiverSwim {size} {rewards}", *timed(optimal_time, example("riverswim", size=size, rewards=rewards)))
    sweep(500, free=False)
    sweep(100, free=True)
