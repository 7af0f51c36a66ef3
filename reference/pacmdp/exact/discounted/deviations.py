"""The one-step value deviation ρ and its relatives (Sections 4.1 and 4.3.1, Appendix B.1.2)."""

from fractions import Fraction

from pacmdp.errors import InputError
from pacmdp.exact.discounted.reward_sets import Differences, largest_responses
from pacmdp.exact.discounted.values import chain, discounted_visits, resolvent, values
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.mdp import MDP, state_reward
from pacmdp.model.problem import Target
from pacmdp.model.rewards import FiniteRewards
from pacmdp.numeric.enclosure import Real
from pacmdp.numeric.linear import product
from pacmdp.numeric.rational import Matrix, Vector, difference, dot, identity, rational, transposed


def deviation(mdp: MDP, policy: Array, reward: Array) -> Matrix:
    """ρ_r^π(s, s') = V(s') − E_{ŝ∼P(s,π(s))} V(ŝ), as `[s][s']` (Eq. 12)."""
    return deviations(mdp, policy, [state_reward(reward, mdp.states)])[0]


def deviations(mdp: MDP, policy: Array, rewards: Array) -> tuple[Matrix, ...]:
    """`deviation` for each of several rewards."""
    matrix = chain(mdp, policy)
    return tuple(
        tuple(tuple(entry - mean for entry in v) for mean in (dot(row, v) for row in matrix))
        for v in values(mdp, policy, rewards)
    )


def span(vector: Array) -> Fraction:
    """sp(V) = max V − min V (Eq. 11)."""
    entries = arrays.each(rational, vector, "vector")
    return max(entries) - min(entries)


def dispersion(mdp: MDP, policy: Array, reward: Array) -> Fraction:
    """λ_r^π = min V / max V (Appendix B.1.2)."""
    return dispersions(mdp, policy, [state_reward(reward, mdp.states)])[0]


def dispersions(mdp: MDP, policy: Array, rewards: Array) -> Vector:
    """`dispersion` for each of several rewards."""
    found = values(mdp, policy, rewards)
    if not all(map(any, found)):
        raise InputError("reward", "the dispersion of the zero reward is 0/0")
    return tuple(min(v) / max(v) for v in found)


def deviation_weights(mdp: MDP, policy: Array, state: int) -> Matrix:
    """K^π(s) = I − 1·P(s,π(s))ᵀ (Section 4.3.1)."""
    row = chain(mdp, policy)[arrays.index(state, "state", mdp.states, "state")]
    return tuple(difference(unit, row) for unit in identity(mdp.states))


def deviation_operator(mdp: MDP, policy: Array, state: int) -> Matrix:
    """Γ^π(s) = K^π(s)·G^π, so that ρ_r^π(s) = Γ^π(s)·r (Section 4.3.1)."""
    return product(deviation_weights(mdp, policy, state), resolvent(mdp, policy))


def operator_rows(mdp: MDP, policy: Array) -> Differences:
    """Every Γ^π(s) at once: its row s' is row s' of G minus row s of P^π·G, which is (G − I)/γ."""
    g, future, scale = discounted_visits(mdp, policy)
    return Differences.between((g, scale), (future * mdp.gamma.denominator, scale * mdp.gamma.numerator))


def gamma_plus(mdp: MDP, policy: Array) -> Matrix:
    """Γ₊^π(s, s'): the sum of the positive entries in row s' of Γ^π(s) (Section 4.3.1)."""
    return operator_rows(mdp, policy).table(lambda row: sum(entry for entry in row if entry > 0))


def gamma_minus(mdp: MDP, policy: Array) -> Matrix:
    """Γ₋^π(s, s'): minus the sum of the negative entries in row s' of Γ^π(s) (Section 4.3.1)."""
    return operator_rows(mdp, policy).table(lambda row: -sum(entry for entry in row if entry < 0))


def max_deviation(mdp: MDP, target: Target) -> tuple[Real, ...]:
    """sup over the target's rewards of ‖ρ_r^π(s)‖∞, for each s: √A_i(s) of Appendix B.2.5."""
    if not isinstance(target.rewards, FiniteRewards):
        return largest_responses(target.rewards, operator_rows(mdp, target.policy))
    matrix = chain(mdp, target.policy)

    def norms(v: Vector) -> Vector:
        highest, lowest = max(v), min(v)
        return tuple(max(highest - mean, mean - lowest) for mean in (dot(row, v) for row in matrix))

    return tuple(map(max, transposed(map(norms, values(mdp, target.policy, target.rewards.vectors)))))
