"""Steps per CPU second of each agent, beside the authors' code if it is given.

    python tests/benchmarks/agent_speed.py [THEIR_CHECKOUT THEIR_PYTHON]

Both sides get the same three targets, re-plan every 500 steps, take every step singly, and neither evaluate
nor stop. Ours runs the paper's 10⁶ steps; theirs runs 3,000.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from pacmdp import MDP, FiniteRewards, FreeRewards, Problem, Target, fast
from pacmdp.agents.evaluation import Simulation
from pacmdp.model import environments

SIZES = {"riverswim": (15, 30), "forked-riverswim": (8, 15), "double-chain": (8, 15), "narms": (10, 30)}
KERNELS = {
    "riverswim": environments.riverswim,
    "forked-riverswim": lambda size: environments.forked_riverswim(size, variant="authors"),
    "double-chain": environments.double_chain,
    "narms": lambda size: environments.n_arms(size, variant="authors"),
}
RUNS = [("mr-nas", "finite"), ("mr-nas", "free")] + [
    (baseline, "finite") for baseline in ("noisy-uniform", "noisy-visitation", "sf-nr", "gvf-explorer")
]


def random_policies(kernel, rng):
    """Appendix C.4: optimal for three random one-hot rewards."""
    pairs = kernel.states * kernel.actions
    goals = np.eye(pairs)[rng.choice(pairs, 3, replace=False)].reshape(3, kernel.states, kernel.actions)
    return fast.optimal_policy(MDP(kernel, "9/10"), goals).tolist()


def our_speed(problem, agent, variant, steps=10**6):
    for length in (1000, steps):  # the first run loads the compiled code
        started = time.process_time()
        run = Simulation(problem, agent=agent, variant=variant, stop="never", replan_every=500, blocks=False)
        run.advance(length)
    return steps / (time.process_time() - started)


def start_theirs(checkout, python):
    script, environment = Path(__file__).with_name("code_of_the_authors.py"), os.environ | {"PYTHONPATH": checkout}
    pipe = subprocess.PIPE
    return subprocess.Popen([python, "-B", script], stdin=pipe, stdout=pipe, text=True, env=environment)


def ask(process, function, **arguments):
    print(json.dumps(arguments | {"function": function}), file=process.stdin, flush=True)
    return next(json.loads(line.removeprefix("answer")) for line in process.stdout if line.startswith("answer"))


def main(arguments):
    theirs, rng = start_theirs(*arguments) if arguments else None, np.random.default_rng(0)
    print(f"{'model':20}{'agent':18}{'rewards':8}{'sound':>10}{'authors':>10}{'their code':>12}{'ratios':>14}")
    for name, size in ((name, size) for name, sizes in SIZES.items() for size in sizes):
        kernel = KERNELS[name](size)
        policies, one_hot = random_policies(kernel, rng), rng.choice(kernel.states, 3, replace=False).tolist()
        for agent, kind in RUNS:
            goals = one_hot if kind == "finite" else [None] * 3
            sets = [FreeRewards() if g is None else FiniteRewards(np.eye(kernel.states)[[g]]) for g in goals]
            problem = Problem(
                transitions=kernel, gamma="9/10", delta="1/100", targets=list(map(Target, policies, sets))
            )
            ours = [our_speed(problem, agent, variant) for variant in ("sound", "authors")]
            line = f"{name + ' ' + str(size):20}{agent:18}{kind:8}{ours[0]:10.2g}{ours[1]:10.2g}"
            if theirs:
                task = {"environment": name, "size": size, "agent": agent, "policies": policies, "goals": goals}
                speed = ask(theirs, "steps_per_second", **task, steps=3000)
                line += f"{speed:12.0f}{ours[0] / speed:7.0f}{ours[1] / speed:7.0f}"
            print(line, flush=True)
    if theirs:
        theirs.communicate()


if __name__ == "__main__":
    main(sys.argv[1:])
