import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from pacmdp import InputError, compute
from pacmdp.agents.evaluation import Agent
from pacmdp.agents.exploration import explore_environment, schedule
from pacmdp.importing import LiveEnvironment, from_gymnasium


class Echo(gymnasium.Env):
    """Observes the action that it was given."""

    def __init__(self, space):
        self.observation_space = self.action_space = space

    def step(self, action):
        assert action in self.action_space
        return action, 0, False, False, {}


@pytest.mark.parametrize("restart", [False, True])
def test_the_evaluation_agent_stops_with_a_bound_that_holds(restart):
    model = from_gymnasium("FrozenLake-v1", options={"desc": ["SF", "HG"]})
    problem = (model.restarting() if restart else model).discounted("1/2", policy="optimal", epsilon="1/10")
    # The short time limit would show as false transitions if it were taken for an ending.
    lake = gymnasium.make("FrozenLake-v1", desc=["SF", "HG"], max_episode_steps=3)
    agent = Agent(4, 4, targets=problem.targets, gamma=problem.gamma, delta=problem.delta, epsilon=problem.epsilon)
    LiveEnvironment(lake, states=model.labels).drive(agent, 100_000, restart=restart)
    assert agent.should_stop()
    assert not agent.counts[problem.transitions.floats == 0].any()
    error = np.abs(agent.values()[0] - np.array(compute("value", problem).value[0], float)).max()
    assert 0 < error <= agent.guarantee().error_bound <= 0.1


@pytest.mark.parametrize("states", [None, range(4)])
def test_the_explorer_earns_bounds_that_hold(states):
    lake = gymnasium.make("FrozenLake-v1", desc=["SF", "HG"])
    table = lake.unwrapped.P
    if states is None:  # an ending that leads back to the start makes the import add "end", as the adapter does
        table = {s: {a: [(p, 0 if t else j, r, t) for p, j, r, t in table[s][a]] for a in table[s]} for s in table}
    problem = from_gymnasium(table).episodic(2)
    data = explore_environment(
        LiveEnvironment(lake, states=states), schedule(problem.sizes, delta=0.01, episodes=50, samples=4000)
    )
    assert not data.counts[problem.mdp.floats == 0].any()
    plan, best = data.plan(problem.rewards), compute("optimal-value", problem).details["return"]
    assert 0 < plan.value_lower <= best <= plan.optimum_upper < 0.5


def test_steps_agree_with_the_imported_table():
    model = from_gymnasium("Taxi-v4").restarting()
    policy = compute("optimal-policy", model.discounted(0.9, rescale_rewards=True), backend="float").value
    live = LiveEnvironment("Taxi-v4", states=model.labels)
    (state, _), ended = live.reset(), False
    assert model.start[state]
    while not ended:
        following, _, ended, truncated, _ = live.step(policy[state])
        assert (model.transitions.rows[state][policy[state]], truncated) == (((following, 1),), False)
        state = following
    assert live.labels[state] == "end"


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(6, start=-2),
        spaces.MultiDiscrete([2, 3], start=[1, -1]),
        spaces.Tuple([spaces.Discrete(3, start=5), spaces.Discrete(2)]),
    ],
)
def test_discrete_spaces_are_counted_from_0(space):
    live = LiveEnvironment(Echo(space))
    assert (live.states, [live.step(action)[0] for action in range(live.actions)]) == (7, list(range(6)))


def test_the_seed_decides_the_episodes():
    def starts(seed):
        live = LiveEnvironment("Blackjack-v1", seed=seed)
        return [live.reset()[0] for _ in range(8)]

    assert starts(1) == starts(1) != starts(2)
    assert len(set(starts(1))) > 1


def test_refusals():
    with pytest.raises(InputError, match="expected Discrete"):
        LiveEnvironment("CartPole-v1")
    with pytest.raises(InputError, match="limit is 5,000"):
        LiveEnvironment(Echo(spaces.Discrete(10**12)))
    with pytest.raises(InputError, match="lack the observation 36"):
        LiveEnvironment("CliffWalking-v1", states=[0, 1]).reset()
    cards = LiveEnvironment("Blackjack-v1", states=range(704))
    cards.reset()
    with pytest.raises(InputError, match="both terminal and not"):
        cards.step(0)
    problem = from_gymnasium("FrozenLake-v1").discounted(0.9, policy="optimal")
    agent = Agent(16, 4, targets=problem.targets, gamma=0.9, delta=0.1, stop="never")
    with pytest.raises(InputError, match=r"states=model\.labels"):
        LiveEnvironment("FrozenLake-v1").drive(agent, 10)
