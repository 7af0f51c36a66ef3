"""The main quantities of both papers in plain NumPy and SciPy. It does not import pacmdp.

Audit it as a program:  pacmdp audit -- python numpy_implementation.py
or as functions:        pacmdp.oracle.audit(numpy_implementation)
"""

import inspect
import json
import math
import sys

import numpy as np
from scipy.optimize import linprog


def _chain(transitions, target):
    return transitions[np.arange(len(transitions)), target["policy"]]


def _resolvent(transitions, gamma, target):
    return np.linalg.inv(np.eye(len(transitions)) - gamma * _chain(transitions, target))


def _listed(target, states):
    return np.array(target["rewards"].get("vectors", np.eye(states)))


def _operator(transitions, gamma, target):
    """Γ as [s][s'][j]."""
    resolvent = _resolvent(transitions, gamma, target)
    return resolvent[None] - (_chain(transitions, target) @ resolvent)[:, None]


def _supremum(rows, target):
    """The largest |row·r| over the target's rewards."""
    if target["rewards"]["kind"] == "finite":
        return np.abs(rows @ _listed(target, rows.shape[-1]).T).max(axis=-1)
    if target["rewards"]["kind"] == "free":
        return np.maximum(rows.clip(min=0).sum(axis=-1), -rows.clip(max=0).sum(axis=-1))
    raise NotImplementedError


def value(transitions, gamma, targets):
    return [_listed(t, len(transitions)) @ _resolvent(transitions, gamma, t).T for t in targets]


def deviation(transitions, gamma, targets):
    return [np.einsum("stj,rj->rst", _operator(transitions, gamma, t), _listed(t, len(transitions))) for t in targets]


def gamma_plus(transitions, gamma, targets):
    return [_operator(transitions, gamma, t).clip(min=0).sum(axis=-1) for t in targets]


def gamma_minus(transitions, gamma, targets):
    return [-_operator(transitions, gamma, t).clip(max=0).sum(axis=-1) for t in targets]


def max_deviation(transitions, gamma, targets):
    return [_supremum(_operator(transitions, gamma, t), t).max(axis=-1) for t in targets]


def in_alt(transitions, gamma, epsilon, targets, alternative):
    continuous = not ((transitions > 0) & (alternative == 0)).any()
    gaps = [_supremum(_resolvent(transitions, gamma, t) - _resolvent(alternative, gamma, t), t).max() for t in targets]
    return [continuous and gap > 2 * epsilon for gap in gaps]


def alt_nonempty(transitions, gamma, epsilon, targets):
    eye = np.eye(len(transitions))
    extreme = eye[:, None] + gamma / (1 - gamma) * eye[None]  # every row leads to one state
    return [_supremum(extreme - _resolvent(transitions, gamma, t)[:, None], t).max() > 2 * epsilon for t in targets]


def demands(transitions, gamma, epsilon, targets):
    squares, states = np.zeros(transitions.shape[:2]), np.arange(len(transitions))
    for target, norms in zip(targets, max_deviation(transitions, gamma, targets), strict=True):
        np.maximum.at(squares, (states, target["policy"]), norms**2)
    return squares * gamma**2 / (2 * epsilon**2 * (1 - gamma) ** 2)


def U(transitions, gamma, epsilon, targets, omega):
    needs = demands(transitions, gamma, epsilon, targets)
    with np.errstate(divide="ignore"):
        return (needs[needs > 0] / omega[needs > 0]).max(initial=0)


def U_star(transitions, gamma, epsilon, targets):
    """The least total of visits that conserve flow and meet the demands."""
    states, actions, _ = transitions.shape
    needs = demands(transitions, gamma, epsilon, targets).ravel()
    if not needs.any():
        return 0.0
    flow = np.repeat(np.eye(states), actions, axis=1) - transitions.reshape(-1, states).T
    bounds = [(need, None) for need in needs / needs.max()]
    best = linprog(np.ones(needs.size), A_eq=flow, b_eq=np.zeros(states), bounds=bounds)
    if not best.success:
        return math.nan
    return {"value": best.fun * needs.max(), "omega": best.x.reshape(states, actions) / best.fun}


def beta(counts, delta):
    freedom = len(counts) - 1
    return math.log(1 / delta) + freedom * (1 + np.log1p(counts.sum(axis=2) / freedom)).sum()


def should_stop(counts, gamma, epsilon, delta, targets):
    visits = counts.sum(axis=2, keepdims=True)
    empirical = np.where(visits > 0, counts / np.maximum(visits, 1), 1 / len(counts))
    time = U(empirical, gamma, epsilon / 2, targets, visits[..., 0] / visits.sum())
    return visits.sum() >= time * beta(counts, delta)


def optimal_value(transitions, rewards, gamma=None):
    if gamma is None:  # episodic
        values = [np.zeros(transitions.shape[1])]
        for kernel, reward in zip(transitions[::-1], rewards[::-1], strict=True):
            values.insert(0, (reward + kernel @ values[0]).max(axis=1))
        return values[:-1]
    states, policy = np.arange(len(transitions)), rewards.argmax(axis=1)
    while True:
        v = _resolvent(transitions, gamma, {"policy": policy}) @ rewards[states, policy]
        q = rewards + gamma * transitions @ v
        better = q.max(axis=1) > q[states, policy] + 1e-12 * v.max()
        if not better.any():
            return {"value": v, "policy": policy}
        policy = np.where(better, q.argmax(axis=1), policy)


def pessimistic_q(counts, rewards, setting, epsilon, delta):
    horizon, states, actions = rewards.shape
    scale = (48 if setting == "agnostic" else 64 * states) * math.log(states * actions * horizon / (delta * epsilon))
    q, v = np.zeros(rewards.shape), np.zeros(states)
    for h in reversed(range(horizon)):
        visits = np.maximum(counts[h].sum(axis=2), 1)
        estimate = counts[h] / visits[..., None]
        mean = estimate @ v
        variance = (estimate * (v - mean[..., None]) ** 2).sum(axis=2)
        penalty = np.minimum(np.sqrt(scale * variance / visits) + scale * horizon / visits, horizon)
        q[h] = np.maximum(rewards[h] + mean - penalty, 0)
        v = q[h].max(axis=1)
    return {"value": q, "policy": q.argmax(axis=2)}


def constants(transitions, setting, epsilon, delta):
    horizon, states, actions, _ = transitions.shape
    triples = states * actions * horizon
    l0 = math.log(triples / (delta * epsilon))
    c, significance = 4 * states * horizon**2 * l0, epsilon / (885 * triples * horizon * l0**2)
    episodes = math.ceil(2 * c / significance)
    eta = math.sqrt(horizon * math.log(states * actions) * c / (triples * math.log(episodes)))
    factor = 9440 * 48 if setting == "agnostic" else 28320 * 64 * states
    samples = math.ceil(81 * factor * triples * horizon**2 * l0**3 / epsilon**2)
    return {"l0": l0, "c": c, "significance": significance, "eta": eta, "episodes": episodes, "samples": samples}


def _answer(quantity, problem):
    function = globals().get(quantity.replace("-", "_"))
    if function is None:
        return {"unsupported": True}
    given = {key: problem[key] for key in inspect.signature(function).parameters if key in problem}
    try:
        result = function(**{k: np.array(x) if isinstance(x, list) and k != "targets" else x for k, x in given.items()})
    except NotImplementedError:
        return {"unsupported": True}
    return result if isinstance(result, dict) and "value" in result else {"value": result}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        reply = {"id": request["id"], **_answer(request["quantity"], request["problem"])}
        print(json.dumps(reply, default=lambda array: array.tolist()), flush=True)
