"""Values of policies (Section 3.1)."""

from fractions import Fraction

from flint import fmpq_mat, fmpz, fmpz_mat

from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import (
    MDP,
    Actions,
    as_policy,
    kernel_of,
    pair_reward,
    probabilities,
    state_reward,
    uniform_policy,
)
from pacmdp.numeric.linear import flint_identity, flint_solve, from_flint, scaled_inverse, to_flint, to_fmpq
from pacmdp.numeric.rational import ZERO, Matrix, Vector, dot, transposed


def chain(model: MDP | Kernel, policy: Array) -> Matrix:
    """P^π of Table 1: P^π(s, s') = Σ_a π(a|s)·P(s'|s,a)."""
    kernel = kernel_of(model)

    def row(s: int, choice: int | Vector) -> Vector:
        if isinstance(choice, int):
            return arrays.densified(kernel.rows[s][choice], kernel.states)
        masses = [ZERO] * kernel.states
        for weight, outcomes in zip(choice, kernel.rows[s], strict=True):
            for j, mass in outcomes:
                masses[j] += weight * mass
        return tuple(masses)

    choices: tuple[int | Vector, ...] = as_policy(policy, kernel.states, kernel.actions)
    return tuple(row(s, choice) for s, choice in enumerate(choices))


def bellman_matrix(mdp: MDP, policy: Array) -> fmpq_mat:
    """I − γ·P^π."""
    return flint_identity(mdp.states) - to_flint(chain(mdp, policy)) * to_fmpq(mdp.gamma)


def resolvent(mdp: MDP, policy: Array) -> Matrix:
    """G^π = (I − γ·P^π)⁻¹ (Section 4.3.1)."""
    return from_flint(flint_solve(bellman_matrix(mdp, policy), flint_identity(mdp.states)))


def discounted_visits(mdp: MDP, policy: Array) -> tuple[fmpz_mat, fmpz_mat, fmpz]:
    """G and G − I as integers, and their common denominator."""
    g, scale = scaled_inverse(bellman_matrix(mdp, policy))
    return g, g - flint_identity(mdp.states).numer_denom()[0] * scale, scale


def values(mdp: MDP, policy: Array, rewards: Array) -> Matrix:
    """V_r^π as `[reward][s]`, for rewards over states: the solution of V = r + γ·P^π·V."""
    rewards = arrays.each(lambda reward, at: state_reward(reward, mdp.states, at), rewards, "rewards")
    return transposed(from_flint(flint_solve(bellman_matrix(mdp, policy), to_flint(rewards).transpose())))


def value(mdp: MDP, policy: Array, reward: Array) -> Vector:
    """V_r^π for one reward over states."""
    return values(mdp, policy, [state_reward(reward, mdp.states)])[0]


def action_value(mdp: MDP, policy: Array, rewards: Array) -> Matrix:
    """Q_r^π(s,a) = r(s,a) + γ·E_{s'∼P(s,a)} V_r^π(s'), for `rewards` as `[s][a]`."""
    rewards = pair_reward(rewards, mdp.states, mdp.actions)
    weights = probabilities(as_policy(policy, mdp.states, mdp.actions), mdp.actions)
    v = value(mdp, policy, tuple(map(dot, weights, rewards)))
    return tuple(
        tuple(rewards[s][a] + mdp.gamma * expectation(row, v) for a, row in enumerate(state))
        for s, state in enumerate(mdp.transitions.rows)
    )


def optimal_policy(mdp: MDP, rewards: Array) -> Actions:
    """An optimal policy, with ties going to the lowest action.

    Policy iteration ends as soon as no action is strictly better, so equal actions cannot make it cycle.
    """

    def greedy(q: Matrix) -> Actions:
        return tuple(row.index(max(row)) for row in q)

    # The uniform policy feels every reward from everywhere, which saves one round per state on long chains.
    policy = greedy(action_value(mdp, uniform_policy(mdp.states, mdp.actions), rewards))
    while True:
        q = action_value(mdp, policy, rewards)
        if all(row[action] == max(row) for row, action in zip(q, policy, strict=True)):
            return greedy(q)
        policy = greedy(q)


def optimal_value(mdp: MDP, rewards: Array) -> Vector:
    """V_r^*(s) = max_π V_r^π(s)."""
    return tuple(map(max, action_value(mdp, optimal_policy(mdp, rewards), rewards)))


def discounted_occupancy(mdp: MDP, policy: Array) -> Matrix:
    """d^π of Lemma B.1, as `[start][s]`: (1−γ)·Σ_t γ^t·P(s_t = s)."""
    return tuple(tuple((1 - mdp.gamma) * visits for visits in row) for row in resolvent(mdp, policy))


def expectation(row: arrays.SparseRow, function: Vector) -> Fraction:
    return sum((mass * function[j] for j, mass in row), ZERO)
