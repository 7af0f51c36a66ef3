"""The hard MDPs of Appendix C: wait at a root, walk down a binary tree, fall from a leaf into a sink."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Literal, TypeAlias

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP, Sizes, Table, TransitionTable
from pacmdp.model.mdp import Actions, state_reward
from pacmdp.numeric.rational import ONE, ZERO, Scalar, Vector, brief, rational

Move: TypeAlias = Literal["stay", "up", "down"]


def single_state(tilts: Array, amplitude: Scalar) -> EpisodicMDP:
    """Section C.2: state 0 and 2n sinks, over two stages.

    Action a leads to sink x, which is state x+1, with probability (1 + amplitude·tilts[a][x]) / 2n.
    """
    sinks = len(arrays.items(arrays.items(tilts, "tilts")[0], "tilts[0]"))
    if sinks % 2:
        raise InputError("tilts[0]", f"has {sinks} entries; expected an even number, one per sink")
    size = arrays.in_unit_interval(amplitude, "amplitude")
    rows = [_fall(tilt, size, 1) for tilt in arrays.each(lambda raw, at: _tilt(raw, at, sinks), tilts, "tilts")]
    return EpisodicMDP([[rows] + [[{sink: ONE}] * len(rows) for sink in range(1, sinks + 1)]] * 2)


@dataclass(frozen=True, init=False)
class LowerBoundInstance:
    """One kernel of Definition C.5 with one reward of Definition C.4. Stages and leaves count from 0.

    States are numbered layer by layer from the root, 0. The root needs three kinds of action (Definition
    C.3), so with two actions it is a gate above the tree: stay, or enter. Below the root, the actions that
    would stay go up. At stage h, a leaf's action a leads to sink x with probability
    (1 + amplitude·tilts[h][leaf][a][x]) / 2n. By default each row of tilts is ±1, drawn from `seed`.
    """

    leaves: int
    actions: int
    horizon: int
    exit_stage: int
    leaf: int
    sink_rewards: Vector
    amplitude: Fraction
    tilts: TransitionTable

    def __init__(
        self,
        leaves: int,
        actions: int,
        horizon: int,
        exit_stage: int = 0,
        leaf: int = 0,
        sink_rewards: Array | None = None,
        amplitude: Scalar | None = None,
        tilts: Array | None = None,
        seed: int = 0,
    ) -> None:
        leaves, actions = arrays.whole(leaves, "leaves"), arrays.whole(actions, "actions")
        if leaves < 2 or leaves.bit_count() != 1:
            raise InputError("leaves", f"must be a power of 2, at least 2; got {brief(Fraction(leaves))}")
        if actions < 2:
            raise InputError("actions", f"must be at least 2, got {actions}")
        self.__dict__.update(leaves=leaves, actions=actions, horizon=arrays.whole(horizon, "horizon"))
        if self.horizon < self.depth + 2:
            raise InputError("horizon", f"must be at least {self.depth + 2} to reach a sink, got {horizon}")
        self.sizes.within_limits("horizon")
        by_leaf = Sizes(leaves, actions, self.horizon)
        if tilts is None:
            shuffler, signs = Random(arrays.whole(seed, "seed")), [ONE, -ONE] * leaves
            rows = by_leaf.tabulate(lambda h, x, a: tuple(sorted(signs, key=lambda _: shuffler.random())))
        else:
            rows = by_leaf.read(lambda raw, at: _tilt(raw, at, 2 * leaves), tilts, "tilts")
        if sink_rewards is None:
            sink_rewards = [ONE] * leaves + [ZERO] * leaves
        if amplitude is None:
            amplitude = Fraction(1, 8 * self.horizon)
        self.__dict__.update(
            exit_stage=arrays.index(exit_stage, "exit_stage", self.horizon - self.depth - 1, "exit stage"),
            leaf=arrays.index(leaf, "leaf", leaves, "leaf"),
            sink_rewards=state_reward(sink_rewards, 2 * leaves, "sink_rewards"),
            amplitude=arrays.in_unit_interval(amplitude, "amplitude"),
            tilts=rows,
        )

    @property
    def depth(self) -> int:
        """The steps from the root to a leaf: l_end = log₂ n, and one more through a gate."""
        return self.leaves.bit_length() - 1 + self._gates

    @property
    def sizes(self) -> Sizes:
        """Definition C.2: 4n − 1 states, and one more for a gate."""
        return Sizes(self.sink_states.stop, self.actions, self.horizon)

    @property
    def leaf_states(self) -> range:
        return range(self._gates + self.leaves - 1, self._gates + 2 * self.leaves - 1)

    @property
    def sink_states(self) -> range:
        return range(self.leaf_states.stop, self.leaf_states.stop + 2 * self.leaves)

    def move(self, state: int, action: int) -> Move:
        """The class of an action in a state above the leaves (Definition C.3)."""
        if state == 0 and action % 3 == 0:
            return "stay"
        return "down" if state >= self._gates and action % 3 == 2 - self._gates else "up"

    def successor(self, state: int, action: int) -> int:
        """Where an action leads from a state above the leaves."""
        move = self.move(state, action)
        if move == "stay":
            return state
        return 1 if state < self._gates else 2 * state + 1 - self._gates + (move == "down")

    @cached_property
    def mdp(self) -> EpisodicMDP:
        """Definition C.5."""

        def row(h: int, s: int, a: int) -> dict[int, Fraction]:
            if s in self.leaf_states:
                return _fall(self.tilts[h][self.leaf_states.index(s)][a], self.amplitude, self.sink_states[0])
            return {s if s in self.sink_states else self.successor(s, a): ONE}

        return EpisodicMDP(self.sizes.tabulate(row))

    @cached_property
    def route(self) -> tuple[int, ...]:
        """The state at each stage on the way to the rewarded leaf, which comes last."""
        upward = [self.leaf_states[self.leaf]]
        while upward[-1]:
            upward.append((upward[-1] - 1 + self._gates) // 2)
        return (0,) * self.exit_stage + tuple(reversed(upward))

    def correct_actions(self, stage: int) -> tuple[int, ...]:
        """A*_h of Definition C.3: the actions that keep to the route, at a stage before its end."""
        here, there = self.route[stage : stage + 2]
        return tuple(a for a in range(self.actions) if self.successor(here, a) == there)

    def route_policy(self, leaf_action: int = 0) -> tuple[Actions, ...]:
        """The policy that keeps to the route, then plays `leaf_action`."""
        walk = [self.correct_actions(h)[0] for h in range(len(self.route) - 1)]
        return tuple((a,) * self.sizes.states for a in walk + [leaf_action] * (self.horizon - len(walk)))

    @cached_property
    def rewards(self) -> Table:
        """Definition C.4."""
        arrival = len(self.route) - 1

        def reward(h: int, s: int, a: int) -> Fraction:
            if h > arrival:
                return self.sink_rewards[self.sink_states.index(s)] if s in self.sink_states else ZERO
            paid = s == self.route[h] and (h == arrival or (s == 0 and a in self.correct_actions(h)))
            return ONE if paid else ZERO

        return self.sizes.tabulate(reward)

    @property
    def _gates(self) -> int:
        return int(self.actions == 2)


def _tilt(raw: object, place: str, sinks: int) -> Vector:
    tilt = arrays.each(rational, raw, place, sinks, "sink")
    if sum(tilt) or max(map(abs, tilt)) > 1:
        raise InputError(place, "must lie in [−1, 1] and sum to 0")
    return tilt


def _fall(tilt: Vector, amplitude: Fraction, first_sink: int) -> dict[int, Fraction]:
    return {first_sink + x: (1 + amplitude * lean) / len(tilt) for x, lean in enumerate(tilt)}
