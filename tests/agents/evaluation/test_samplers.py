"""Every agent against a plain transcription of its definition, through both interfaces."""

import numpy as np
import pytest

from pacmdp import FiniteRewards, Problem, Target, riverswim
from pacmdp.agents.evaluation import Agent, Simulation, evaluate, samplers
from pacmdp.agents.evaluation.stepping import CHOOSE, World
from pacmdp.model.environments import forked_riverswim

POLICIES = np.array([[1, 1, 1, 1, 1], [1, 2, 0, 1, 1], [1, 1, 0, 2, 0]])
REWARDS = np.eye(5)[[2, 4, 0]]
PROBLEM = Problem(
    transitions=forked_riverswim(2),
    gamma=0.9,
    epsilon=1,
    delta=0.1,
    targets=[Target(policy, FiniteRewards([reward])) for policy, reward in zip(POLICIES, REWARDS, strict=True)],
)
MIXTURE = np.eye(3)[POLICIES].mean(axis=0)
EVERY = [(agent, variant) for agent, variants in samplers.agents().items() for variant in variants]


def after(steps, **settings):
    run = Simulation(PROBLEM, stop="never", blocks=False, **settings)
    run.advance(steps)
    return run.agent


def laws(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize(("agent", "variant"), EVERY)
def test_step_by_step_agent_repeats_the_simulator(agent, variant):
    settings = {"agent": agent, "variant": variant, "seed": 3}
    driven = Agent(5, 3, targets=PROBLEM.targets, gamma=0.9, delta=0.1, epsilon=1, **settings)
    world, state = World.of(PROBLEM.transitions.floats), 0
    for _, chance in np.random.default_rng(3).random((1500, 2)):
        action = driven.act(state)
        reached = world.successors[state, action, np.argmax(chance < world.thresholds[state, action])]
        driven.observe(state, action, reached)
        state = reached
    simulated = evaluate(PROBLEM, max_steps=1500, blocks=False, **settings)
    assert np.array_equal(driven.counts, simulated.counts)
    assert driven.guarantee() == simulated.guarantee


@pytest.mark.parametrize(("agent", "variant"), EVERY)
def test_actions_follow_the_stated_policy(agent, variant):
    """Evenly spaced uniforms turn frequencies into probabilities, to within one spacing at each threshold."""
    explorer, world = after(30, agent=agent, variant=variant), World.of(PROBLEM.transitions.floats)
    grid = np.repeat((np.arange(1000) + 0.5) / 1000, 2).reshape(-1, 1, 2)
    for state, law in enumerate(explorer.policy()):
        chosen = [explorer.run(world, CHOOSE, (state, 0, 0), uniforms)[0] for uniforms in grid]
        np.testing.assert_allclose(np.bincount(chosen, minlength=3) / 1000, law, atol=0.002)


def test_moves_follow_the_kernel():
    counts = after(300_000, agent="noisy-uniform").counts
    visits, kernel = counts.sum(axis=2, keepdims=True), PROBLEM.transitions.floats
    assert np.all(np.abs(counts - visits * kernel) <= 5 * np.sqrt(visits * kernel * (1 - kernel)))


def test_noisy_policies():
    np.testing.assert_allclose(after(100, agent="noisy-uniform").policy(), 0.7 * MIXTURE + 0.1)
    printed = after(100, agent="noisy-visitation")
    noise = 1 / np.maximum(printed.counts.sum(axis=(1, 2)), 1)[:, None]
    np.testing.assert_allclose(printed.policy(), (1 - noise) * MIXTURE + noise / 3)
    authors = after(100, agent="noisy-visitation", variant="authors")
    visits = np.maximum(authors.counts.sum(axis=2), 1)
    deficits = visits.max(axis=1, keepdims=True) - visits + 1
    np.testing.assert_allclose(authors.policy(), 0.7 * MIXTURE + 0.3 * laws(deficits))


def test_sf_nr_is_algorithm_2():
    agent = Agent(5, 3, targets=PROBLEM.targets, gamma=0.9, delta=0.1, agent="sf-nr", stop="never")
    psi, preferences, visits = np.ones((3, 5, 3)), np.full((5, 3), 1 / 3), np.zeros((5, 3))
    rng, state = np.random.default_rng(0), 0
    for step in range(8000):
        action = agent.act(state)
        reached = rng.choice(5, p=PROBLEM.transitions.floats[state, action])
        agent.observe(state, action, reached)
        visits[state, action] += 1
        rate = 1 / visits[state, action]
        change = rate * (1 + 0.99 * psi[range(3), reached, POLICIES[:, reached]] - psi[:, state, action])
        psi[:, state, action] += change
        target = np.abs(change).mean() + 0.9 * preferences[reached].max()
        preferences[state, action] += rate * (target - preferences[state, action])
        state = reached
        if step % 100 == 0:
            noise = 1 / np.maximum(visits.sum(axis=1, keepdims=True), 1)
            expected = (1 - noise) * laws(np.exp(preferences / 2)) + noise / 3
            np.testing.assert_allclose(agent.policy(), expected, rtol=1e-10)


@pytest.mark.parametrize(("variant", "pseudo_count"), [("printed", 0), ("authors", 1)])
def test_gvf_explorer_is_algorithm_3(variant, pseudo_count):
    np.testing.assert_allclose(after(0, agent="gvf-explorer").policy(), 0.7 * laws(np.sqrt(MIXTURE)) + 0.1)
    agent, variances = after(5000, agent="gvf-explorer", variant=variant, replan_every=500), np.zeros((5, 3))
    for policy, reward in zip(POLICIES, REWARDS, strict=True):
        chain = laws(agent.counts + pseudo_count)[range(5), policy]
        value = np.linalg.solve(np.eye(5) - 0.9 * chain, reward)
        # The second moment of the return has a Bellman equation of its own.
        square = np.linalg.solve(np.eye(5) - 0.81 * chain, reward**2 + 1.8 * reward * (chain @ value))
        variances[range(5), policy] += np.maximum(square - value**2, 0)
    np.testing.assert_allclose(agent.policy(), 0.7 * laws(np.sqrt(variances)) + 0.1, atol=1e-6)


def test_authors_mr_nas_mixes_forcing_with_the_joint_allocation():
    from pacmdp import certified, fast

    agent = after(20_000, variant="authors", replan_every=500)
    smoothed = PROBLEM.replace(transitions=laws(agent.counts + 1.0))
    omega, visits = np.array(certified.optimal_allocation(smoothed).omega, float), agent.counts.sum(axis=2)
    noise = np.maximum(visits.sum(axis=1, keepdims=True) ** -0.99, 0.001)
    forcing = np.array([fast.forcing_policy(row, 0.01) for row in visits])
    np.testing.assert_allclose(agent.policy(), laws((1 - noise) * omega + noise * forcing), atol=1e-9)
    np.testing.assert_allclose(agent.values()[0], fast.value(smoothed.mdp, POLICIES[0], REWARDS[:1]))


def test_a_new_file_adds_an_agent(tmp_path, monkeypatch):
    (tmp_path / "even.py").write_text(
        "import numpy as np\n"
        "from pacmdp.agents.evaluation.navigation import sound_sampler\n"
        "AGENTS = {'even': {'sound': sound_sampler(lambda evidence, model: np.ones(evidence.tasks.shape))}}\n"
    )
    monkeypatch.setattr(samplers, "__path__", [*samplers.__path__, str(tmp_path)])
    monkeypatch.setattr(samplers, "agents", samplers.agents.__wrapped__)
    river = PROBLEM.replace(transitions=riverswim(5), targets=[Target([0] * 5, FiniteRewards(REWARDS))])
    visits = evaluate(river, agent="even", stop="never", max_steps=10**6).counts.sum(axis=2)
    assert visits[:, 0].max() < 1.1 * visits[:, 0].min()
