"""Judges of answers that are not unique. Each goes by feasibility and value, and returns its complaint or None.

A malformed answer raises `InputError`.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Final, TypeAlias

import numpy as np

from pacmdp import exact
from pacmdp.errors import InputError
from pacmdp.exact import episodic
from pacmdp.model import arrays
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.mdp import state_reward
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import FiniteRewards, PolytopeRewards, RewardSet
from pacmdp.numeric.enclosure import enclose
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.rational import Infinity, rational
from pacmdp.quantities.table import Answer, compute

Judge: TypeAlias = Callable[[Any, Answer, Any, float], str | None]
"""Takes the problem, the reference's answer, the one to judge, and a relative tolerance."""

_SLACK: Final = 1e-6
"""By how much a solver may miss a constraint."""


def discounted_policy(p: Problem, _: Answer, policy: Any, rtol: float) -> str | None:
    laws = _action_laws(policy, (p.states,), p.actions)
    earned = (to_floats(exact.action_value(p.mdp, laws, p.rewards)) * laws).sum(axis=1)
    best = to_floats(exact.optimal_value(p.mdp, p.rewards))
    s = int(np.argmax(best - earned))
    if best[s] - earned[s] > rtol * max(best.max(), 1):
        return f"the policy earns {earned[s]:.10g} from state {s}, where the optimum is {best[s]:.10g}"
    return None


def episodic_policy(p: EpisodicProblem, _: Answer, policy: Any, rtol: float) -> str | None:
    gap = float(episodic.suboptimality(p.mdp, p.rewards, _action_laws(policy, (p.horizon, p.states), p.actions)))
    return f"the policy earns {gap:.6g} less than the optimum" if gap > rtol * p.horizon else None


def greedy_policy(p: EpisodicProblem, reference: Answer, policy: Any, rtol: float) -> str | None:
    q = np.array(reference.value, dtype=float)
    losses = q.max(axis=2) - (q * _action_laws(policy, (p.horizon, p.states), p.actions)).sum(axis=2)
    h, s = np.unravel_index(losses.argmax(), losses.shape)
    return f"the policy is not greedy at stage {h}, state {s}" if losses[h, s] > 2 * rtol * p.horizon else None


def relaxed_allocation(p: Problem, reference: Answer, omega: Any, rtol: float) -> str | None:
    weights, least = _allocation(p, omega, rtol), float(reference.value)
    needs = np.array(exact.demands(p), dtype=float)
    short = needs - least * (1 + rtol) * (weights + _SLACK)
    s, a = np.unravel_index(short.argmax(), short.shape)
    if short[s, a] > 0:
        attained = needs[s, a] / weights[s, a] if weights[s, a] else np.inf
        return f"omega is not optimal: the pair ({s}, {a}) makes its U {attained:.10g}, and U* is {least:.10g}"
    return None


def characteristic_allocation(p: Problem, reference: Answer, omega: Any, rtol: float) -> str | None:
    weights = _allocation(p, omega, rtol) + _SLACK
    time = compute("T", p.replace(omega=weights / weights.sum()), tolerance=Fraction(1, 10**4)).value
    attained, least = float(getattr(time, "lower", time)), float(getattr(reference.value, "upper", np.inf))
    if attained > least * (1 + rtol):
        return f"omega is not optimal: its T is at least {attained:.6g}, and T* is at most {least:.6g}"
    return None


def barrier_policy(p: EpisodicProblem, reference: Answer, policy: Any, rtol: float) -> str | None:
    laws = _action_laws(policy, (p.horizon, p.states), p.actions)
    barrier, least = episodic.log_barrier(p.mdp, episodic.occupancy(p.mdp, laws)), float(reference.value)
    if isinstance(barrier, Infinity) or float(enclose(barrier)) > least + rtol * max(least, 1):
        return f"the policy's barrier is {float(barrier):.10g}, and the minimum is {least:.10g}"
    return None


def barrier_occupancy(p: EpisodicProblem, reference: Answer, measure: Any, rtol: float) -> str | None:
    mu = _masses(measure, (p.horizon, p.states, p.actions), "occupancy")
    mass = mu.sum(axis=2, keepdims=True)
    laws = np.where(mass > 0, mu / np.where(mass > 0, mass, 1), 1 / p.actions)
    if np.abs(to_floats(episodic.occupancy(p.mdp, laws)) - mu).max() > rtol + _SLACK:
        return "no policy has this occupancy"
    return barrier_policy(p, reference, laws.tolist(), rtol)


def alternatives(p: Problem, reference: Answer, members: Any, rtol: float) -> str | None:
    listed = arrays.items(members, "value", len(p.targets), "target")
    for i, (target, known, member) in enumerate(zip(p.targets, reference.value, listed, strict=True)):
        if (known is None) != (member is None):
            return f"Alt is {'empty' if known is None else 'not empty'} for target {i}"
        if member is None:
            continue
        if not isinstance(member, dict) or not {"transitions", "reward"} <= member.keys():
            raise InputError(f"value[{i}]", 'expected null, or an object with "transitions" and "reward"')
        reward = state_reward(member["reward"], p.states, f"value[{i}].reward")
        if not _contains(target.rewards, to_floats(reward)):
            return f"the reward is not in the set of target {i}"
        lenient = p.epsilon / (1 + Fraction(rtol))
        if not exact.in_alt(p.mdp, Target(target.policy, FiniteRewards([reward])), lenient, member["transitions"]):
            return f"the model is not in Alt for target {i}"
    return None


def _contains(rewards: RewardSet, reward: Floats) -> bool:
    if isinstance(rewards, FiniteRewards):
        return bool(np.abs(to_floats(rewards.vectors) - reward).max(axis=1).min() <= _SLACK)
    if isinstance(rewards, PolytopeRewards):
        return bool((to_floats(rewards.A) @ reward <= to_floats(rewards.b) + _SLACK).all())
    return True


def _allocation(p: Problem, omega: Any, rtol: float) -> Floats:
    weights = _masses(omega, p.shape, "omega")
    if abs(weights.sum() - 1) > rtol + _SLACK:
        raise InputError("omega", f"sums to {weights.sum():.10g}")
    imbalance = np.abs(weights.sum(axis=1) - np.einsum("sa,sat->t", weights, p.transitions.floats))
    if imbalance.max() > rtol + _SLACK:
        raise InputError(
            "omega", f"is not navigable: flow is off by {imbalance.max():.3g} at state {imbalance.argmax()}"
        )
    return weights


def _action_laws(policy: Any, places: tuple[int, ...], actions: int) -> Floats:
    """From an action, or a law on actions, at each place."""
    if np.array(policy, dtype=object).shape == places:
        picked = [arrays.index(a, "policy", actions, "action") for a in np.array(policy, dtype=object).flat]
        return np.eye(actions)[picked].reshape(*places, actions)
    laws = _masses(policy, (*places, actions), "policy")
    if np.abs(laws.sum(axis=-1) - 1).max() > _SLACK:
        raise InputError("policy", "has a row that does not sum to 1")
    normalised: Floats = laws / laws.sum(axis=-1, keepdims=True)
    return normalised


def _masses(raw: Any, shape: tuple[int, ...], place: str) -> Floats:
    entries = np.array(raw, dtype=object)
    if entries.shape != shape:
        raise InputError(place, f"has shape {list(entries.shape)}; expected {list(shape)}")
    numbers = [rational(entry, place) for entry in entries.flat]
    if min(numbers) < -_SLACK or max(numbers) > 2:
        raise InputError(place, "has an entry outside [0, 1]")
    return np.array([max(float(number), 0.0) for number in numbers]).reshape(shape)
