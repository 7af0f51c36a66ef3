"""Time the authors' code. agent_speed.py and allocation_speed.py run this under their interpreter and checkout.

Reads one JSON request per line: the name of a function below, and its arguments.
"""

import json
import sys
import time

import numpy as np
from multireward_ope.tabular.agents.base_agent import Experience
from multireward_ope.tabular.agents.gvf_explorer import GVFExplorer, GVFExplorerConfig
from multireward_ope.tabular.agents.mr_nas_pe import MRNaSPE, MRNaSPEConfig
from multireward_ope.tabular.agents.noisy_policy import NoisyPolicy, NoisyPolicyParameters
from multireward_ope.tabular.agents.sf_nr import SFNR, SFNRConfig
from multireward_ope.tabular.characteristic_time import CharacteristicTimeSolver
from multireward_ope.tabular.envs.doublechain import DoubleChain, DoubleChainConfig
from multireward_ope.tabular.envs.forked_riverswim import ForkedRiverSwim, ForkedRiverSwimConfig
from multireward_ope.tabular.envs.narms import NArms, NArmsConfig
from multireward_ope.tabular.envs.riverswim import RiverSwim, RiverSwimConfig
from multireward_ope.tabular.reward_set import RewardSetFinite, RewardSetRewardFree
from omegaconf import OmegaConf

ENVIRONMENTS = {
    "riverswim": lambda size: RiverSwim(RiverSwimConfig(size, 0.7)),
    "forked-riverswim": lambda size: ForkedRiverSwim(ForkedRiverSwimConfig(size, 0.7)),
    "double-chain": lambda size: DoubleChain(DoubleChainConfig(size, 0.7)),
    "narms": lambda size: NArms(NArmsConfig(size, 0.7)),
}
AGENTS = {
    "mr-nas": lambda **task: MRNaSPE(configured(MRNaSPEConfig(500, averaged=False)), **task),
    "noisy-uniform": lambda **task: NoisyPolicy(configured(NoisyPolicyParameters("Uniform", 0.3)), **task),
    "noisy-visitation": lambda **task: NoisyPolicy(configured(NoisyPolicyParameters("Visitation based", 0.3)), **task),
    "sf-nr": lambda **task: SFNR(configured(SFNRConfig(0.99, 2)), **task),
    "gvf-explorer": lambda **task: GVFExplorer(configured(GVFExplorerConfig(0.3, 500)), **task),
}


def configured(parameters):
    """As their tabular_sim.py passes them. The look-ups are much of a baseline's time."""
    return OmegaConf.create(vars(parameters))


def steps_per_second(environment, size, agent, policies, goals, steps):
    np.random.seed(0)
    world = ENVIRONMENTS[environment](size)
    shape = world.dim_state, world.dim_action
    assert shape[0] == len(policies[0])

    def rewards(goal):
        if goal is None:
            return RewardSetRewardFree(*shape, RewardSetRewardFree.RewardSetFreeConfig())
        return RewardSetFinite(*shape, RewardSetFinite.RewardSetFiniteConfig(np.eye(shape[0])[[goal]]))

    explorer = AGENTS[agent](
        dim_state=shape[0],
        dim_action=shape[1],
        discount_factor=0.9,
        horizon=steps,
        frequency_evaluation=500,
        delta=0.01,
        epsilon=0.1,
        solver_type="CLARABEL",
        rewards_policies=[(rewards(goal), np.array(p), None) for p, goal in zip(policies, goals, strict=True)],
    )
    state, warm_up = world.reset(), 500  # their first plan also compiles the convex program
    for step in range(warm_up + steps):
        if step == warm_up:
            started = time.process_time()
        action = explorer.forward(state, step)
        reached, _ = world.step(action)
        explorer.backward(Experience(state, action, reached), step)
        state = reached
    return steps / (time.process_time() - started)


def reward_free_allocation(size, policies, repeats):
    """The least CPU time of a solve on RiverSwim, and max A/ω at the optimum."""
    world = ENVIRONMENTS["riverswim"](size)
    free = RewardSetRewardFree(size, 2, RewardSetRewardFree.RewardSetFreeConfig())
    solver, times = CharacteristicTimeSolver(size, 2, len(policies), "CLARABEL"), []
    solver.build_problem([free] * len(policies), np.array(policies))
    for _ in range(repeats):
        started = time.process_time()
        found = solver.solve(0.9, world)
        times.append(time.process_time() - started)
    return min(times), found.value


for request in map(json.loads, sys.stdin):
    print("answer", json.dumps(globals()[request.pop("function")](**request)), flush=True)
