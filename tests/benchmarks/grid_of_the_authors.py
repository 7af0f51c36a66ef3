"""Extrapolate the CPU time of the paper's 4,320 runs under the authors' code, from short runs of all 144 cells.

    cd THEIR_CHECKOUT; PYTHONPATH=. THEIR_PYTHON -B .../tests/benchmarks/grid_of_the_authors.py

Each cell runs their own loop, with one seed. Its first 500 steps, which compile a convex program, are left out.
"""

import contextlib
import io
import itertools
import time
from collections import Counter

import tabular_sim
from omegaconf import OmegaConf

ENVIRONMENTS = {
    ("riverswim", "num_states"): (15, 20, 30),
    ("forked_riverswim", "river_length"): (8, 10, 15),
    ("doublechain", "length"): (8, 10, 15),
    ("narms", "num_arms"): (15, 20, 30),
}
ALWAYS = ("mr_nas_pe", "noisy_policy_uniform", "noisy_policy_visitation")
SCENARIOS = {
    ("Finite", False): (*ALWAYS, "sf_nr", "gvf_explorer"),
    ("RewardFree", False): (*ALWAYS, "sf_nr"),
    ("RewardFree", True): ALWAYS,
}
PERIOD, PERIODS_IN_A_CELL = 500, 30 * 2000


def period_seconds(settings):
    """The CPU time of the second period of 500 steps, with and without the evaluation that ends it."""
    make_agent, started, stepped = tabular_sim.make_agent, {}, {}

    def timed_agent(**arguments):
        agent = make_agent(**arguments)
        forward, backward = agent.forward, agent.backward

        def timed_forward(state, step):
            if step == PERIOD:
                started["at"], agent.forward = time.process_time(), forward
            return forward(state, step)

        def timed_backward(experience, step):
            backward(experience, step)
            if step == 2 * PERIOD - 1:
                stepped["at"] = time.process_time()

        agent.forward, agent.backward = timed_forward, timed_backward
        return agent

    tabular_sim.make_agent = timed_agent
    with contextlib.redirect_stdout(io.StringIO()):
        tabular_sim.run_single_experiment(0, settings)
    tabular_sim.make_agent = make_agent
    return {"all": time.process_time() - started["at"], "agents alone": stepped["at"] - started["at"]}


def main():
    def load(name):
        return OmegaConf.load(f"config/tabular/{name}.yaml")

    seconds = Counter()
    for ((name, key), sizes), ((rewards, single), agents) in itertools.product(ENVIRONMENTS.items(), SCENARIOS.items()):
        for size, agent in itertools.product(sizes, agents):
            settings = load("config")
            settings.experiment.update(horizon=2 * PERIOD, reward_set=rewards, single_policy=single)
            settings.environment, settings.agent = load(f"environment/{name}"), load(f"agent/{agent}")
            settings.environment.parameters[key] = size
            seconds.update(period_seconds(settings))
    for part, total in seconds.items():
        print(f"{part}: {total:.1f} s measured, {total * PERIODS_IN_A_CELL / 3600:.0f} CPU hours extrapolated")


if __name__ == "__main__":
    main()
