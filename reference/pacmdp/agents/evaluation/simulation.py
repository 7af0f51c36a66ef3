"""An agent in a known model, advanced by compiled steps or by whole blocks."""

from typing import Final

import numpy as np

from pacmdp.agents.evaluation.agent import Agent
from pacmdp.agents.evaluation.blocks import add_block, shortest_block
from pacmdp.agents.evaluation.estimates import MOST_STEPS
from pacmdp.agents.evaluation.navigation import communicates
from pacmdp.agents.evaluation.stepping import CHOOSE, LEARN, MOVE, World
from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.problem import Problem

_LONGEST_WALK: Final = 2**15


class Simulation:
    """The true model stays here; `agent` receives transitions only.

    With `blocks`, a long stretch is drawn at once under the behaviour policy of its first step. Without, the
    run is the agent's to the letter, and does not depend on how it is cut into calls of `advance`.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        agent: str = "mr-nas",
        variant: str = "sound",
        stop: str = "sharp",
        replan_every: int | None = None,
        seed: int = 0,
        blocks: bool = True,
    ) -> None:
        self.problem, self._transitions = problem, Problem.expected(problem).transitions.floats
        if stop != "never":
            _require_communicating(problem)
        self.agent = Agent(
            *problem.shape,
            targets=problem.targets,
            gamma=problem.gamma,
            delta=problem.delta,
            epsilon=None if stop == "never" else problem.epsilon,
            agent=agent,
            variant=variant,
            stop=stop,
            replan_every=replan_every,
            seed=seed,
        )
        self.seed, self.blocks = arrays.whole(seed, "seed"), blocks
        self.state = problem.start_state
        self.blocked_steps = 0
        self._world = World.of(self._transitions)

    def advance(self, steps: int = MOST_STEPS) -> bool:
        """Take `steps` more steps, or fewer if the stopping rule fires. Returns whether it has."""
        clock = self.agent.clock
        end = min(clock.steps + arrays.whole(steps, "steps"), MOST_STEPS)
        while clock.steps < end and not clock.stopped:
            self.stretch(end)
        return clock.stopped

    def stretch(self, end: int) -> None:
        """One block or one short walk, which passes neither step `end` nor the agent's next review."""
        agent, clock, memory = self.agent, self.agent.clock, self.agent.memory
        steps = min(end, clock.next_review) - clock.steps
        block = min(steps, clock.steps // 4, agent.settings.replan_every or steps)
        if self.blocks and block >= shortest_block(len(memory.counts)) and not agent.sampler.successor_features:
            steps = block
            self.state = add_block(agent.rng, self._transitions, agent.policy(), self.state, steps, memory.counts)
            memory.recount()
            self.blocked_steps += steps
        else:
            steps = min(steps, _LONGEST_WALK)
            uniforms = agent.rng.random((steps, 2))
            self.state = agent.run(self._world, CHOOSE | MOVE | LEARN, (self.state, 0, 0), uniforms)[1]
        agent.tick(steps)


def _require_communicating(problem: Problem) -> None:
    """Every state has a target pair, so a rule can fire only if every state can be revisited."""
    possible = problem.transitions.floats > 0
    if communicates(possible.astype(np.int64)):
        return
    from pacmdp.fast.chains import class_members  # loads SciPy's graph routines

    trap = class_members(problem.transitions.floats.sum(axis=1))[0].tolist()
    outside = sorted(set(range(problem.states)).difference(trap))

    def named(states: list[int]) -> str:
        names = [repr(problem.state_names[s]) if problem.state_names else str(s) for s in states[:12]]
        more = f" and {len(states) - 12} more" if len(states) > 12 else ""
        return ("state " if len(states) == 1 else "states ") + ", ".join(names) + more

    raise InputError(
        "transitions",
        f"no policy leads from {named(trap)} to {named(outside)}, so the target pairs there cannot be revisited "
        "and the run would never stop. Add an action that returns (`pacmdp import --restart` does), or run a fixed "
        "number of steps with stop 'never'",
    )
