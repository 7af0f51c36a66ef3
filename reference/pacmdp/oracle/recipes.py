"""Families of problems, each aimed at a mistake. A recipe fills every key; a quantity takes those that it reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Final, TypeAlias

import numpy as np

from pacmdp.oracle.dice import Dice, filled

Document: TypeAlias = dict[str, Any]
"""A problem file, with dense arrays of JSON numbers."""
Rows: TypeAlias = Callable[[Dice, int, int, int], list[float]]
"""From (dice, S, s, a) to P(·|s,a)."""

_MANY: Final = (10**5, 10**6, 10**7)
_RARE: Final = 2.0**-14


@dataclass(frozen=True)
class Recipe:
    name: str
    aim: str
    build: Callable[[Dice], Document]


def _dense(dice: Dice, states: int, s: int, a: int) -> list[float]:
    return dice.law(states)


def _sparse(dice: Dice, states: int, s: int, a: int) -> list[float]:
    """Action 0 may always move on, so the MDP communicates."""
    return _row(states, ((s + 1) % states, 1 / 4), (dice.below(states), 3 / 4)) if a == 0 else dice.law(states, 8, 2)


def _cycle(dice: Dice, states: int, s: int, a: int) -> list[float]:
    return _row(states, ((s + (-1) ** a) % states, 1.0))


def _split(dice: Dice, states: int, s: int, a: int) -> list[float]:
    """Two transient states, a closed pair and an absorbing state."""
    return dice.law(states) if s < 2 else [0, 0, *dice.law(2), 0] if s < 4 else _row(states, (s, 1.0))


def _one_way(dice: Dice, states: int, s: int, a: int) -> list[float]:
    return [0.0] * s + dice.law(states - s)


def _conserving(dice: Dice, states: int, tokens: Sequence[int]) -> tuple[Any, list[float]]:
    """A kernel and a navigable ω. Each pair holds a power of two of tokens, and a step permutes them all."""
    held, actions = dice.shuffled(tokens), len(tokens) // states
    arrivals = iter(dice.shuffled([pair // actions for pair, n in enumerate(held) for _ in range(n)]))
    rows = [_row(states, *((next(arrivals), 1 / n) for _ in range(n))) if n else dice.law(states) for n in held]
    return np.reshape(rows, (states, actions, states)).tolist(), [n / sum(held) for n in held]


def _river(forward: float, back: float, dice: Dice, states: int, s: int, a: int) -> list[float]:
    left, right = max(s - 1, 0), min(s + 1, states - 1)
    return _row(states, (left, back), (right, forward), (s, 1 - forward - back)) if a else _row(states, (left, 1.0))


def _leaky(dice: Dice, states: int, s: int, a: int) -> list[float]:
    return _row(states, (s ^ 1, 1 / 2), (s, 1 / 2 - _RARE * (s + 1)), (s ^ 2, _RARE * (s + 1)))


def _paired(dice: Dice, states: int, s: int, a: int) -> list[float]:
    """Two pairs of states, so that the hardest reward pays in a whole pair."""
    leak = dice.pick((1 / 16, 1 / 8))
    return [leak if s // 2 != j // 2 else 1 / 2 - leak for j in range(states)]


def _crowded(dice: Dice, states: int, s: int, a: int) -> list[float]:
    """Flow piles up in state 0, whose actions are alike, so the surplus may take either."""
    return [3 / 4, 1 / 4] if (s, a) == (1, 1) else [7 / 8, 1 / 8]


def _row(states: int, *masses: tuple[int, float]) -> list[float]:
    return [sum(mass for j, mass in masses if j == k) for k in range(states)]


def _reward_set(dice: Dice, kind: str, states: int) -> Document:
    def vector() -> list[float]:
        shares = [dice.share() for _ in range(states)]
        return shares if len(set(shares)) > 1 else dice.shuffled([7 / 8] + [1 / 8] * (states - 1))

    if kind == "free":
        return {"kind": kind}

    def faint() -> list[float]:
        return [share / 16 for share in vector()]

    if kind == "faint":
        return {"kind": "finite", "vectors": [faint()]}
    if kind == "many":
        return {
            "kind": "finite",
            "vectors": [faint(), faint(), faint(), faint(), dice.shuffled([1.0] + [0.0] * (states - 1))],
        }
    if kind == "many-rows":  # only the last row binds
        return {"kind": "polytope", "A": [*(vector() for _ in range(4)), [1.0] * states], "b": [states] * 4 + [0.5]}
    if kind == "polytope":
        rows = [[1.0] * states, [dice.pick((-1.0, 0.5, 1.0)) for _ in range(states)]]
        return {"kind": kind, "A": rows, "b": [dice.pick((0.75, 1.25)), 0.25]}
    if kind.startswith("ball"):
        norm = {"ball-1": 1, "ball-2": 2, "ball-inf": "inf"}[kind]
        return {"kind": "ball", "center": vector(), "radius": dice.pick((0.25, 0.375)), "norm": norm}
    vectors = {"flat": [[0.0] * states, [0.5] * states], "one": [vector()], "finite": [vector(), vector()]}
    return {"kind": "finite", "vectors": vectors[kind]}


def _discounted(
    dice: Dice,
    states: int = 3,
    actions: int = 2,
    *,
    rows: Rows = _dense,
    gammas: Sequence[float] = (3 / 8, 3 / 4, 7 / 8),
    sets: Sequence[str] = ("finite",),
    visits: Sequence[int] = _MANY,
    omega: str = "positive",
    tokens: Sequence[int] = (),
    quirk: str = "",
) -> Document:
    pairs, gamma, levels = (states, actions), dice.pick(gammas), dice.dealt(visits)
    kernel, weights = filled(pairs, partial(rows, dice, states)), dice.law(states * actions, 256)
    if tokens:
        kernel, weights = _conserving(dice, states, tokens)
    rewards = filled(pairs, lambda s, a: dice.share())
    policy = [actions - 1 if quirk in ("upstream", "last-action") else dice.below(actions) for _ in range(states)]
    if quirk == "ties":
        for s in range(states):
            kernel[s][-1], rewards[s][-1] = kernel[s][0], rewards[s][0]
    if quirk == "upstream":
        rewards = filled(pairs, lambda s, a: 1.0 if (s, a) == (states - 1, 1) else (s == a == 0) / 64)
    if quirk == "patience":  # leaving state 0 is best at γ, and would not be at γ²
        rewards = [[(gamma + gamma**2) / 2, 0.0], [0.0, 1.0]]

    def blended(s: int, a: int) -> list[float]:
        return [(p + q) / 2 for p, q in zip(kernel[s][a], dice.law(states), strict=True)]

    alternative = filled(pairs, blended)
    if quirk == "support":
        alternative[0][(policy[0] + 1) % actions] = dice.law(states, support=1)
    if omega == "on-policy":
        weights = [w * (a == policy[s]) for s, w in enumerate(dice.law(states)) for a in range(actions)]
    if omega == "starved":
        weights = [0.0] * actions + dice.law((states - 1) * actions, 256)
    return {
        "transitions": kernel,
        "gamma": gamma,
        "epsilon": 1 / 1024 if quirk == "support" else dice.pick((1 / 64, 3 / 64, 1 / 16)),
        "delta": dice.pick((1 / 128, 3 / 64, 1 / 8)),
        "targets": [
            {
                "policy": [(a + i * (quirk != "shared")) % actions for a in policy],
                "rewards": _reward_set(dice, kind, states),
            }
            for i, kind in enumerate(sets)
        ],
        "omega": np.reshape(weights, pairs).tolist(),
        "counts": filled(pairs, lambda s, a: dice.tally(kernel[s][a], next(levels))),
        "rewards": rewards,
        "alternative": alternative,
    }


def _episodic(
    dice: Dice,
    states: int = 3,
    actions: int = 2,
    horizon: int = 4,
    *,
    support: int | None = None,
    choices: int | None = None,
    visits: Sequence[int] = _MANY,
    setting: str | None = None,
    quirk: str = "",
) -> Document:
    triples, measured = (horizon, states, actions), quirk.startswith("measure")
    grid = 4 if measured else 16  # a product of coarse laws stays short enough to send
    levels = dice.dealt(visits)
    kernel = filled(triples, lambda *_: dice.law(states, grid, support))
    policy = filled(triples[:2], lambda *_: dice.law(actions, grid, choices))
    start = dice.law(states, grid, support)
    if quirk == "ladder":
        kernel, start = filled(triples, lambda h, s, a: _row(states, ((s + a) % states, 1.0))), _row(states, (0, 1.0))

    def reward() -> Any:
        return filled(triples, lambda *_: dice.share())

    def measure() -> Any:
        return [np.reshape(dice.law(states**2 * actions, 512), (states, actions, states)).tolist() for _ in kernel]

    rewards, occupancy = reward(), measure()
    if quirk == "ties":
        for h, s in np.ndindex(horizon, states):
            kernel[h][s][-1], rewards[h][s][-1] = kernel[h][s][0], rewards[h][s][0]
    if measured:
        here = np.eye(states)[0] if quirk == "measure-start" else np.array(start)
        for h in range(horizon):
            layer = np.einsum("s,sa,sat->sat", here, policy[h], kernel[h])
            occupancy[h], here = layer.tolist(), layer.sum(axis=(0, 1))
            if quirk == "measure-flow":
                here = np.eye(states)[0]
    sinks = [1.0, -1.0, 0.5, -0.5]
    return {
        "transitions": kernel,
        "start": start,
        "rewards": rewards,
        "counts": filled(triples, lambda h, s, a: dice.tally(kernel[h][s][a], next(levels))),
        "setting": setting or dice.pick(("agnostic", "free")),
        "reward_count": dice.pick((3, 100)),
        "epsilon": dice.pick((1 / 16, 3 / 16, 1 / 4)),
        "delta": dice.pick((1 / 128, 3 / 64, 1 / 8)),
        "policy": policy,
        "occupancy": occupancy,
        "comparator": measure(),
        "reward_sequence": [rewards, reward()],
        "iterates": [measure(), measure()],
        "eta": dice.pick((3 / 8, 3 / 4, 2.0)),
        "significance": dice.pick((3 / 64, 7 / 64, 13 / 64)),
        "logarithm": dice.pick((1.5, 6.0)),
        "lower_bound": {
            "leaves": 2,
            "actions": actions + 1,
            "horizon": 5,
            "exit_stage": dice.below(2),
            "leaf": dice.below(2),
            "sink_rewards": [dice.share() for _ in sinks],
            "amplitude": dice.pick((1 / 64, 1 / 4)),
            "tilts": filled((5, 2, actions + 1), lambda *_: dice.shuffled(sinks)),
        },
    }


def _recipe(build: Callable[..., Document], name: str, aim: str, *sizes: int, **traits: Any) -> Recipe:
    return Recipe(name, aim, lambda dice: build(dice, *sizes, **traits))


_d, _e = partial(_recipe, _discounted), partial(_recipe, _episodic)

RECIPES: Final = {
    "discounted": (
        _d("square", "With S = A, swapped axes keep their shape", 2, 2, sets=("one",)),
        _d("reward-free", "The cube [0, 1]^S taken for its one-hot corners", 6, 2, sets=("free",)),
        _d("sparse-free", "The cube taken for its corners, in a sparse model", 5, 2, rows=_sparse, sets=("free",)),
        _d("small-free", "A reward-free target is mishandled", 2, 2, sets=("free",)),
        _d("two-targets", "Only one target is used", 2, 2, sets=("finite", "finite")),
        _d("paired-free", "The cube taken for its corners", 4, 1, rows=_paired, gammas=(7 / 8,), sets=("free",)),
        _d("more-actions", "S and A confused, with A > S", 2, 3),
        _d("more-states", "S and A confused, with S > A; only one reward is used", 4, 2),
        _d("square-3", "Transitions read as [a][s][s']", 3, 3),
        _d("one-state", "An axis of length 1 is squeezed away", 1, 2, sets=("one",)),
        _d("one-action", "An axis of length 1 is squeezed away", 3, 1, sets=("free",)),
        _d("zeros", "0·log 0, and zeros of ω off the policy", 4, 2, rows=_sparse, omega="on-policy"),
        _d("starved", "A state that ω never visits", 3, 2, rows=_sparse, omega="starved", sets=("free",)),
        _d("ties", "Equal actions make an iteration cycle", 3, 3, quirk="ties"),
        _d("tied-allocations", "One optimal ω is taken for the only one", 2, 2, rows=_crowded, sets=("one", "one")),
        _d("flat-rewards", "A division by a deviation of zero", sets=("flat",)),
        _d("mixed-sets", "One kind of set is assumed for all targets", sets=("one", "free", "finite")),
        _d("shared-pairs", "Demands on one pair are added", sets=("free", "finite", "free"), quirk="shared"),
        _d(
            "strong-middle",
            "A shared pair gets its first or last demand",
            sets=("faint", "free", "faint"),
            quirk="shared",
        ),
        _d("many-rewards", "Only the first few rewards are used", sets=("many",)),
        _d("many-rows", "Only the first few constraints are used", sets=("many-rows",)),
        _d("polytope", "The bounds [0, 1], or one sign of ρ, are forgotten", sets=("polytope",)),
        _d("ball", "The ball is not cut to [0, 1]^S", sets=("ball-2",)),
        _d("other-norms", "Every ball is taken for Euclidean", sets=("ball-1", "ball-inf")),
        _d("lost-support", "M ≪ M′ is not checked off the policy", sets=("free",), quirk="support"),
        _d("periodic", "Power iteration never settles; periods are ignored", 4, 2, rows=_cycle),
        _d("odd-cycle", "Aperiodicity is read from self-loops", 3, 2, rows=_cycle, sets=("free",)),
        _d("reducible", "One closed class is assumed", 5, 2, rows=_split, quirk="last-action"),
        _d("one-way", "Reachability is checked in one direction", 3, 2, rows=_one_way),
        _d("balanced", "Flow conservation is transposed", 3, 2, tokens=(16, 16, 16, 8, 4, 4)),
        _d("balanced-square", "Flow conservation mixes up the actions", 3, 3, tokens=(64, 32, 8, 8, 4, 4, 4, 2, 2)),
        _d("balanced-wide", "Flow conservation takes S for A", 4, 2, tokens=(32, 32, 32, 16, 8, 4, 2, 2)),
        _d("balanced-zeros", "Ω₀ is taken for Ω", 2, 3, tokens=(16, 8, 4, 2, 2, 0)),
        _d("few-counts", "Unvisited pairs, and pseudo-counts", visits=(0, 1, 3, 20)),
        _d("some-counts", "Pseudo-counts, where a run can stop", 2, 2, gammas=(3 / 8,), visits=(40, 100)),
        _d("patience", "A wrong discount changes the best action", 2, 2, rows=partial(_river, 1, 0), quirk="patience"),
        _d("huge-counts", "Counts overflow 32 bits", visits=(2**39, 2**42)),
        _d("gamma-0.99", "Iteration stops on the span, or at a cap", gammas=(127 / 128,)),
        _d("gamma-0.998", "Iteration stops at a cap", 3, 2, rows=_sparse, gammas=(511 / 512,), sets=("free",)),
        _d("river", "A far reward is never felt", 6, rows=partial(_river, 5 / 8, 1 / 16), quirk="upstream"),
        _d("gamma-near-1", "Differences of values cancel", gammas=(1 - 2.0**-15,)),
        _d("rare-transitions", "Small probabilities are rounded to zero", 4, rows=_leaky, sets=("free",)),
        _d(
            "upstream",
            "A solver fails where allocations span many orders of magnitude",
            16,
            rows=partial(_river, 1 / 16, 1 / 8),
            gammas=(7 / 8,),
            sets=("free",),
            quirk="upstream",
        ),
    ),
    "episodic": (
        _e("cube", "With H = S = A, swapped axes keep their shape", 2, 2, 2, setting="agnostic"),
        _e("distinct-sizes", "H, S and A confused; one kernel for all stages", 3, 2, 4, setting="free"),
        _e("more-actions", "S and A confused, with A > S", 2, 4, 3, setting="agnostic"),
        _e("few-counts", "Unvisited pairs; the cap on the penalty; the floor on Q̂", 2, 2, 3, visits=(0, 1, 3, 20)),
        _e("huge-counts", "Counts overflow 32 bits; a variance cancels", 2, 2, 3, visits=(2**39, 2**42)),
        _e("some-counts", "A wrong radius, where it binds", 2, 1, 2, visits=(600, 1200)),
        _e("zero-counts", "Pseudo-counts widen a binding radius", 2, 1, 2, support=1, visits=(150, 300)),
        _e("ladder", "Only some actions lead on", 4, 2, 4, quirk="ladder"),
        _e("one-stage", "Stages are off by one", 3, 2, 1),
        _e("one-state", "An axis of length 1 is squeezed away", 1, 3, 2),
        _e("one-action", "An axis of length 1 is squeezed away", 3, 1, 2),
        _e("unreachable", "States that no policy visits", 4, 2, 3, support=1),
        _e("deterministic", "Triples that the policy never visits", 3, 2, 2, support=2, choices=1),
        _e("ties", "Only one of several best actions is accepted", 2, 3, 2, quirk="ties"),
        _e("true-measure", "A valid occupancy is refused", 2, 2, 2, quirk="measure"),
        _e("near-measure", "Pseudo-counts move the confidence set", 2, 2, 2, visits=(30, 60), quirk="measure"),
        _e("rough-measure", "Pseudo-counts, where they outweigh the data", 2, 2, 2, visits=(3, 7), quirk="measure"),
        _e("sure-measure", "Counts overflow 32 bits", 2, 2, 2, visits=(2**39,), quirk="measure"),
        _e("sparse-measure", "0·log 0, and rows without mass", 3, 2, 2, support=2, choices=1, quirk="measure"),
        _e("wrong-start", "The start law is ignored, or wrongly imposed", 2, 2, 2, quirk="measure-start"),
        _e("broken-flow", "Flow between stages is not checked", 2, 2, 2, quirk="measure-flow"),
        _e("mixed-counts", "The penalty's two terms, at comparable sizes", 3, 2, 3, visits=(0, 3000, 10**4, 10**5)),
        _e("long", "A wrong power of H", 2, 2, 7),
    ),
}
