"""Regret (Eq. 6), its split (Eq. 9), and the bounds of Lemmas 4.3 and A.2. Sequences have one entry a round."""

from dataclasses import dataclass
from fractions import Fraction

from pacmdp.exact.episodic.occupancies import induced_policy, inner_product, marginal, occupancy
from pacmdp.exact.episodic.values import optimal_values, policy_values
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic_mdp import EpisodicMDP, Sizes, Table, as_table, as_transition_table
from pacmdp.numeric.enclosure import Enclosure, Real, enclose, log, sqrt
from pacmdp.numeric.rational import ZERO


@dataclass(frozen=True)
class RegretSplit:
    dynamics: Fraction
    """What the iterates promise, less what their policies earn."""
    policy: Fraction
    """What the best fixed policy earns, less what the iterates promise."""


def best_cumulative_reward(mdp: EpisodicMDP, reward_sequence: Array) -> Fraction:
    """max_μ Σ_t ⟨rᵗ, μ⟩ over the real occupancies."""
    rewards = _rewards(reward_sequence, mdp.sizes)
    summed = mdp.sizes.tabulate(lambda h, s, a: sum((r[h][s][a] for r in rewards), ZERO))
    return optimal_values(mdp, summed).expected_return


def regret(mdp: EpisodicMDP, reward_sequence: Array, policies: Array) -> Fraction:
    """Eq. 6. It is negative when changing policies beat every fixed one."""
    rewards = _rewards(reward_sequence, mdp.sizes)
    rounds = zip(rewards, arrays.items(policies, "policies", len(rewards), "round"), strict=True)
    return best_cumulative_reward(mdp, rewards) - sum(policy_values(mdp, r, pi).expected_return for r, pi in rounds)


def regret_split(mdp: EpisodicMDP, reward_sequence: Array, iterates: Array) -> RegretSplit:
    """Eq. 9 for iterates μᵗ as `[t][h][s][a][s']`. Its P̂ᵗ is the iterate's own kernel (Eq. 10)."""
    rewards = _rewards(reward_sequence, mdp.sizes)
    measures = arrays.each(
        lambda raw, at: marginal(as_transition_table(raw, mdp.sizes, at)), iterates, "iterates", len(rewards), "round"
    )
    rounds = list(zip(measures, rewards, strict=True))
    promised = sum((inner_product(mu, r) for mu, r in rounds), ZERO)
    earned = sum((inner_product(occupancy(mdp, induced_policy(mu)), r) for mu, r in rounds), ZERO)
    return RegretSplit(dynamics=promised - earned, policy=best_cumulative_reward(mdp, rewards) - promised)


def policy_regret_bound(sizes: Sizes, largest_reward: Real, cumulative_reward: Real) -> Enclosure:
    """Lemma A.5: 2√(B·H·ln(|S||A|)·G)."""
    return 2 * sqrt(largest_reward * sizes.horizon * log(sizes.states * sizes.actions) * cumulative_reward)


def dynamics_regret_bound(sizes: Sizes, largest_reward: Real, cumulative_reward: Real, logarithm: Real) -> Enclosure:
    """Lemma A.4: √(360·B|S|²|A|H²ℓ₀²·G) + 300·B|S|²|A|H³ℓ₀²."""
    common = enclose(largest_reward) * sizes.states * sizes.triples * sizes.horizon * logarithm**2
    return sqrt(360 * common * cumulative_reward) + 300 * common * sizes.horizon


def regret_bound(sizes: Sizes, largest_reward: Real, cumulative_reward: Real, logarithm: Real) -> Enclosure:
    """Lemma A.2, the sum of the two."""
    dynamics = dynamics_regret_bound(sizes, largest_reward, cumulative_reward, logarithm)
    return policy_regret_bound(sizes, largest_reward, cumulative_reward) + dynamics


def coverage_from_regret(sizes: Sizes, regret: Real, episodes: int) -> Enclosure:
    """Bound_alg1 = 3·Reg + 10·|S||A|H·ln T of Lemma 4.3."""
    return 3 * regret + 10 * sizes.triples * log(episodes)


def _rewards(reward_sequence: Array, sizes: Sizes) -> tuple[Table, ...]:
    return arrays.each(lambda raw, at: as_table(raw, sizes, at), reward_sequence, "reward_sequence")
