"""What `everything.py` times. A job takes a size from 0 to 2, prepares its input, and returns the call to time."""

import json
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

import pacmdp
from pacmdp import EpisodicProblem, FiniteRewards, FreeRewards, Problem, Target, experiments, importing, oracle
from pacmdp.model.episodic_mdp import uniform_episodic_policy
from pacmdp.quantities.table import table

STATES = (3, 30, 300)
EPISODIC_SIZES = ((2, 2, 2), (10, 4, 10), (100, 4, 10))
EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def _counts(rng, *shape):
    """1,000 transitions from each pair: to the next state, so that the model communicates, and to two random ones."""
    states = shape[-2]
    counts = np.zeros((*shape, states), int)
    for index in np.ndindex(shape):
        successors = [(index[-2] + 1) % states, *rng.integers(states, size=2)]
        np.add.at(counts[index], successors, 1 + rng.multinomial(997, rng.dirichlet([2, 2, 2])))
    return counts


@cache
def discounted(size):
    states, rng = STATES[size], np.random.default_rng(size)
    counts = _counts(rng, states, 2)
    sets = [FiniteRewards(rng.random((3, states)).round(2)), FreeRewards()]
    return Problem(
        transitions=counts / 1000,
        alternative=(counts + 3 * (counts > 0)) / (counts + 3 * (counts > 0)).sum(axis=2, keepdims=True),
        counts=counts,
        rewards=rng.random((states, 2)).round(2),
        omega=[[f"1/{2 * states}"] * 2] * states,
        targets=[Target(rng.integers(2, size=states), rewards) for rewards in sets],
        gamma=0.9,
        epsilon=0.1,
        delta=0.01,
    )


@cache
def episodic(size):
    (states, actions, horizon), rng = EPISODIC_SIZES[size], np.random.default_rng(size)
    counts, rewards = _counts(rng, horizon, states, actions), rng.random((horizon, states, actions)).round(2)
    uniform = [[[[f"1/{states * actions * states}"] * states] * actions] * states] * horizon
    problem = EpisodicProblem(transitions=counts / 1000, counts=counts, rewards=rewards, setting="free", epsilon=0.5)
    measures = {"occupancy": uniform, "comparator": uniform, "iterates": [uniform], "reward_sequence": [rewards]}
    return problem.replace(delta=0.1, eta=1, policy=uniform_episodic_policy(problem.sizes), **measures)


def problem_for(kind, name, size):
    if name in ("lower-bound-mdp", "root-events"):
        hard = EpisodicProblem(lower_bound={"leaves": (2, 4, 32)[size], "actions": 3, "horizon": 12})
        return hard.replace(policy=hard.lower_bound.route_policy())
    if name in ("T", "T-star"):
        targets = discounted(size).targets
        return discounted(size).replace(
            targets=[Target(targets[0].policy, FiniteRewards(targets[0].rewards.vectors[:1]))]
        )
    return discounted(size) if kind == "discounted" else episodic(size)


def saved(problem, name="problem.json"):
    pacmdp.save(problem, name, overwrite=True)
    return name


def as_csv(size):
    rows = (f"{s},{a},{j},{p}" for (s, a, j), p in np.ndenumerate(discounted(size).transitions.floats) if p)
    Path("model.csv").write_text("\n".join(["state,action,next_state,probability", *rows]))
    return "model.csv"


def as_npz(size):
    np.savez("model.npz", transitions=discounted(size).transitions.floats)
    return "model.npz"


def saved_result(size):
    problem = discounted(size)
    Path("result.json").write_text(json.dumps(pacmdp.compute("U-star", problem).to_json()))
    return ["result.json", saved(problem)]


def _call(function, *arguments, **options):
    return lambda: function(*arguments, **options)


def _quantity(kind, name, backend):
    return lambda size: _call(pacmdp.compute, name, problem_for(kind, name, size), backend=backend)


def _drive(size):
    problem = discounted(size)
    agent = pacmdp.Agent(*problem.shape, targets=problem.targets, gamma=0.9, epsilon=0.1, delta=0.01)
    for step in range(10_000):
        state = step % problem.states
        agent.observe(state, agent.act(state), (state + 1) % problem.states)


def _sweep(size):
    grid = experiments.Grid({"problem": discounted(size)}, ["mr-nas"], seeds=2, steps=10**5)
    experiments.sweep(grid, mkdtemp(dir="."), jobs=1)


FUNCTIONS = {
    "Problem": lambda size: _call(Problem, transitions=discounted(size).transitions.floats),
    "EpisodicProblem": lambda size: _call(EpisodicProblem, transitions=episodic(size).mdp.floats),
    "example": lambda size: _call(pacmdp.example, "riverswim", size=STATES[size]),
    "save": lambda size: _call(saved, discounted(size)),
    "load": lambda size: _call(pacmdp.load, saved(discounted(size))),
    "evaluate": lambda size: _call(pacmdp.evaluate, discounted(size)),
    "resume": lambda size: _call(pacmdp.resume, discounted(size), pacmdp.evaluate(discounted(size), max_steps=10**4)),
    "estimate": lambda size: _call(pacmdp.estimate, discounted(size)),
    "Agent, 10,000 steps": lambda size: _call(_drive, size),
    "explore": lambda size: _call(pacmdp.explore, episodic(size), episodes=1000, samples=10**9),
    "verify": lambda size: _call(pacmdp.verify, "mrpe.thm-4.7", examples=10 ** (size + 1)),
    "audit": lambda size: _call(pacmdp.audit, {"U": lambda: 1.0}, rounds=(1, 1, 10)[size]),
    "vectors": lambda size: _call(oracle.vectors, only=["value", "U", "beta"]),
    "sweep": lambda size: _call(_sweep, size),
    "from_arrays": lambda size: _call(importing.from_arrays, discounted(size).transitions.floats, layout="S,A,S"),
    "from_csv": lambda size: _call(importing.from_csv, as_csv(size)),
    "from_npz": lambda size: _call(importing.from_npz, as_npz(size), layout="S,A,S"),
    "from_gymnasium": lambda size: _call(
        importing.from_gymnasium, ("FrozenLake-v1", "FrozenLake8x8-v1", "Taxi-v4")[size]
    ),
} | {
    f"{name} ({kind}, {backend})": _quantity(kind, name, backend)
    for (kind, name), quantity in table().items()
    for backend, function in (("exact", quantity.exact), ("float", quantity.fast))
    if function is not None
}

# A command's job returns its arguments.
COMMANDS = {
    "audit": lambda size: ["--rounds", (1, 1, 10)[size], "--", "python", EXAMPLES / "numpy_implementation.py"],
    "check": saved_result,
    "compute": lambda size: ["U-star", saved(discounted(size))],
    "estimate": lambda size: [saved(discounted(size))],
    "evaluate": lambda size: [saved(discounted(size))],
    "example": lambda size: ["riverswim", "--size", STATES[size]],
    "explain": lambda size: ["mrpe.thm-4.7"],
    "explore": lambda size: [saved(episodic(size)), "--episodes", 1000, "--samples", "1e9"],
    "import": lambda size: [as_csv(size)],
    "quantities": lambda size: [],
    "reproduce": lambda size: ["3", "--seeds", 1, "--steps", 10 ** (size + 3), "--jobs", 1],
    "schema": lambda size: [],
    "sweep": lambda size: [
        saved(discounted(size)),
        *["--agent", "mr-nas", "--seeds", "2", "--steps", "1e5", "--jobs", "1", "-o", "out"],
    ],
    "vectors": lambda size: ["--only", "value,U,beta"],
    "verify": lambda size: ["--on", saved(discounted(size)), "--jobs", 1],
}
