"""A running Gymnasium environment with discrete spaces, in the numbering that the agents use."""

import math
import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pacmdp.errors import InputError
from pacmdp.importing.checks import check_size
from pacmdp.importing.gym_tables import make
from pacmdp.importing.model import END, numbered
from pacmdp.model import arrays

if TYPE_CHECKING:
    from pacmdp.agents.evaluation import Agent


class LiveEnvironment:
    """An environment, or the id of one, whose spaces are `Discrete`, `MultiDiscrete` or tuples of `Discrete`.

    By default the states are the observations, and one more, "end", to which terminated steps lead. `states` lists
    the ones to keep, by number or by `Model.labels`; without "end" among them, a terminated step stays in the state
    that it observed. `seed` seeds the first reset.
    """

    def __init__(self, environment: Any, *, states: Sequence[int | str] | None = None, seed: int = 0) -> None:
        self._environment = make(environment, {}) if isinstance(environment, str) else environment
        self._observations = _Space(getattr(self._environment, "observation_space", None), "observation_space")
        self._moves = _Space(getattr(self._environment, "action_space", None), "action_space")
        self.actions = self._moves.size
        if states is None:
            check_size(self._observations.size + 1, self.actions, "environment")
            states = [*range(self._observations.size), END]
        listed = arrays.items(states, "states")
        self.labels = arrays.names([s if isinstance(s, str) else numbered("state", s) for s in listed], "states")
        self.states = len(self.labels)
        self._index = {label: s for s, label in enumerate(self.labels)}
        self._ends: dict[int, bool] = {}
        self._seed: int | None = arrays.whole(seed, "seed")

    def reset(self) -> tuple[int, dict[str, Any]]:
        observation, info = self._environment.reset(seed=self._seed)
        self._seed = None
        return self._state(observation, False), info

    def step(self, action: int) -> tuple[int, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self._environment.step(self._moves.element(action))
        return self._state(observation, bool(terminated)), reward, bool(terminated), bool(truncated), info

    def drive(self, agent: "Agent", max_steps: int, *, restart: bool = False) -> None:
        """Let an evaluation agent act until its rule fires, or for `max_steps` more steps.

        A terminal state absorbs, or with `restart` leads to a new start, as in `Model.restarting`. Either way the
        environment is then reset, as it is at a time limit.
        """
        if agent.problem.shape != (self.states, self.actions):
            sizes = f"has (S, A) = {agent.problem.shape}, but the environment has {(self.states, self.actions)}"
            raise InputError("agent", f"{sizes}; for an imported model's states, pass states=model.labels")
        state, ended = self.reset()[0], False
        for _ in range(arrays.whole(max_steps, "max_steps")):
            if agent.should_stop():
                return
            action = agent.act(state)
            if ended:
                following, ended = self.reset()[0], False
                agent.observe(state, action, following if restart else state)
            else:
                following, _, ended, truncated, _ = self.step(action)
                agent.observe(state, action, following)
                if truncated and not ended:
                    following = self.reset()[0]
            state = following

    def __repr__(self) -> str:
        return f"LiveEnvironment({self.states} states, {self.actions} actions)"

    def _state(self, observation: Any, terminated: bool) -> int:
        if terminated and END in self._index:
            return self._index[END]
        state = self._index.get(numbered("state", self._observations.number(observation)))
        if state is None:
            raise InputError("states", f"lack the observation {reprlib.repr(observation)}")
        if self._ends.setdefault(state, terminated) != terminated:
            raise InputError("states", f"need {END!r}: {self.labels[state]} was seen both terminal and not")
        return state


class _Space:
    """Counts the elements of a discrete space from 0, in row-major order."""

    def __init__(self, space: Any, place: str) -> None:
        self._space, self._place = space, place
        if hasattr(space, "nvec"):
            sizes, firsts = space.nvec.ravel(), space.start.ravel()
        else:
            parts = getattr(space, "spaces", [space])
            if not all(hasattr(part, "n") and hasattr(part, "start") for part in parts):
                raise InputError(place, f"is {space}; expected Discrete, MultiDiscrete or a Tuple of Discrete")
            sizes, firsts = [part.n for part in parts], [part.start for part in parts]
        self._sizes, self._firsts = list(map(int, sizes)), list(map(int, firsts))
        self.size = math.prod(self._sizes)

    def number(self, element: Any) -> int:
        number = 0
        for digit, size, first in zip(np.ravel(element).tolist(), self._sizes, self._firsts, strict=True):
            if not 0 <= digit - first < size:
                raise InputError(self._place, f"does not hold the observation {reprlib.repr(element)}")
            number = number * size + int(digit - first)
        return number

    def element(self, number: int) -> Any:
        rest, digits = arrays.index(int(number), "action", self.size, "action"), list[int]()
        for size, first in zip(reversed(self._sizes), reversed(self._firsts), strict=True):
            rest, digit = divmod(rest, size)
            digits.insert(0, first + digit)
        if hasattr(self._space, "nvec"):
            return np.array(digits, self._space.dtype).reshape(self._space.shape)
        return tuple(digits) if hasattr(self._space, "spaces") else digits[0]
