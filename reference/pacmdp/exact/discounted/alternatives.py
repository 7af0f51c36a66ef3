"""The set Alt of alternative models (Section 4.1), and what it costs to tell one from the truth (Eq. 2)."""

from dataclasses import dataclass
from fractions import Fraction

from pacmdp.exact.discounted.reward_sets import Differences, largest_responses, maximiser
from pacmdp.exact.discounted.values import bellman_matrix, discounted_visits, value, values
from pacmdp.exact.divergences import kl_divergence
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP, as_policy, deterministic, kernel_of, two_kernels
from pacmdp.model.problem import Target
from pacmdp.model.rewards import FiniteRewards
from pacmdp.numeric.enclosure import Enclosure, Real, TooWideError, enclose, exceeds, maximum
from pacmdp.numeric.linear import flint_identity, scaled_inverse, to_fmpq
from pacmdp.numeric.rational import INF, Infinity, Scalar, Vector, difference, mixture, sup_norm, unit_vector


@dataclass(frozen=True)
class Alternative:
    """A member of Alt: a kernel, and a reward of the target for which it is confusing."""

    transitions: Kernel
    reward: Vector


def is_absolutely_continuous(model: MDP | Kernel, alternative: Kernel | Array) -> bool:
    """M ≪ M′: every transition possible under M is possible under M′, at every pair."""
    kernel, other = two_kernels(model, alternative)
    return all(
        dict(row).keys() <= dict(other.rows[s][a]).keys()
        for s, state in enumerate(kernel.rows)
        for a, row in enumerate(state)
    )


def value_gap(mdp: MDP, target: Target, alternative: Kernel | Array) -> Real:
    """sup over the target's rewards of ‖V_M − V_M′‖∞. The reward is the same in both models."""
    other = MDP(two_kernels(mdp, alternative)[1], mdp.gamma)
    if isinstance(target.rewards, FiniteRewards):
        ours, theirs = (values(model, target.policy, target.rewards.vectors) for model in (mdp, other))
        return max(sup_norm(difference(v, w)) for v, w in zip(ours, theirs, strict=True))
    rows = Differences.between(*(scaled_inverse(bellman_matrix(model, target.policy)) for model in (mdp, other)))
    maximise = maximiser(target.rewards, mdp.states)
    responses = (maximise(rows.direction(s, s, sign)).value for s in range(mdp.states) for sign in (1, -1))
    return maximum(responses) / rows.denominator


def in_alt(mdp: MDP, target: Target, epsilon: Scalar, alternative: Kernel | Array) -> bool:
    """Whether M′ is in Alt for some reward of the target: M ≪ M′ and ‖V_M − V_M′‖∞ > 2ε."""
    threshold = 2 * arrays.positive(epsilon, "epsilon")
    return is_absolutely_continuous(mdp, alternative) and exceeds(value_gap(mdp, target, alternative), threshold)


def extreme_gaps(mdp: MDP, policy: Array) -> Differences:
    """Vector (s, k) maps r to the change in V(s) when every row is sent to state k.

    V(s) then becomes r(s) + γ·r(k)/(1−γ), and no model goes beyond the best or the worst k.
    """
    _, future, scale = discounted_visits(mdp, policy)
    extreme = flint_identity(mdp.states) * to_fmpq(mdp.gamma / (1 - mdp.gamma))
    return Differences.between(extreme.numer_denom(), (future, scale))


def largest_gap(mdp: MDP, target: Target) -> Real:
    """sup of `value_gap` over all models."""
    if not isinstance(target.rewards, FiniteRewards):
        return maximum(largest_responses(target.rewards, extreme_gaps(mdp, target.policy)))
    rewards, horizon = target.rewards.vectors, mdp.gamma / (1 - mdp.gamma)
    return max(
        max(horizon * max(r) - min(future), max(future) - horizon * min(r))
        for r, future in zip(rewards, map(difference, values(mdp, target.policy, rewards), rewards), strict=True)
    )


def alt_nonempty(mdp: MDP, target: Target, epsilon: Scalar) -> bool:
    """Whether some reward of the target has an alternative model. The test is exact, unlike Proposition 4.1."""
    return exceeds(largest_gap(mdp, target), 2 * arrays.positive(epsilon, "epsilon"))


def alternative_model(mdp: MDP, target: Target, epsilon: Scalar) -> Alternative | None:
    """A member of Alt, or None if Alt is empty."""
    threshold, states = 2 * arrays.positive(epsilon, "epsilon"), range(mdp.states)
    gaps, maximise = extreme_gaps(mdp, target.policy), maximiser(target.rewards, mdp.states)
    actions, v = target.actions, None
    for k, s, sign in ((k, s, sign) for k in states for s in states for sign in (1, -1)):
        best = maximise(gaps.direction(s, k, sign))
        if exceeds(best.value / gaps.denominator, threshold):
            v = value(mdp, actions, best.reward)
            break
    if v is None:
        return None
    if abs(best.reward[s] + mdp.gamma * best.reward[k] / (1 - mdp.gamma) - v[s]) <= threshold:
        raise TooWideError("the ball's best reward is not known closely enough")
    # The extreme model itself lacks M's support, so approach it until the gap is wide enough.
    kept = Fraction(1, 2)
    while True:
        kernel = tilted(mdp, dict.fromkeys(enumerate(actions), k), 1 - kept)
        if in_alt(mdp, Target(actions, FiniteRewards([best.reward])), epsilon, kernel):
            return Alternative(kernel, best.reward)
        kept *= kept


def tilt(model: MDP | Kernel, policy: Array, state: int, towards: int, weight: Scalar) -> Kernel:
    """The model of Appendix B.1.1: row (s₀, π(s₀)) becomes (1−weight)·P(s₀,π(s₀)) + weight·e_towards."""
    kernel = kernel_of(model)
    actions = deterministic(as_policy(policy, kernel.states, kernel.actions))
    state = arrays.index(state, "state", kernel.states, "state")
    towards = arrays.index(towards, "towards", kernel.states, "state")
    return tilted(kernel, {(state, actions[state]): towards}, arrays.in_unit_interval(weight, "weight"))


def tilted(model: MDP | Kernel, towards: dict[tuple[int, int], int], weight: Fraction) -> Kernel:
    """`tilt` for several pairs at once."""
    rows = [list(state) for state in kernel_of(model).dense]
    for (s, a), k in towards.items():
        rows[s][a] = mixture(rows[s][a], unit_vector(len(rows), k), weight)
    return Kernel(rows)


def information_rate(model: MDP | Kernel, alternative: Kernel | Array, omega: Array) -> Enclosure | Infinity:
    """E_ω[KL_{P|P′}(s,a)], the objective of Eq. 2. A pair with ω = 0 adds nothing, whatever its KL."""
    kernel, other = two_kernels(model, alternative)
    rate = enclose(0)
    for s, weights in enumerate(arrays.joint_law(omega, "omega", kernel.states, kernel.actions)):
        for a, weight in enumerate(weights):
            if weight and kernel.rows[s][a] != other.rows[s][a]:
                divergence = kl_divergence(kernel.dense[s][a], other.dense[s][a])
                if isinstance(divergence, Infinity):
                    return INF
                rate += weight * divergence
    return rate
