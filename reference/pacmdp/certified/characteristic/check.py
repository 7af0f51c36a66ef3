"""What a certificate proves about T_ε or T*, from the exact definitions and `replay` alone."""

from fractions import Fraction
from typing import NamedTuple

from pacmdp import exact
from pacmdp.certified.characteristic.certificate import Certificate, CertificateError, Proof, Witness, require
from pacmdp.certified.characteristic.replay import replay
from pacmdp.errors import InputError
from pacmdp.exact.discounted.alternatives import tilted
from pacmdp.exact.discounted.reward_sets import maximiser
from pacmdp.exact.discounted.values import expectation
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import ConvexRewards, FiniteRewards
from pacmdp.numeric.enclosure import Enclosure, TooWideError, enclose
from pacmdp.numeric.rational import INF, ZERO, Extended, Infinity, Matrix, difference


class Bounds(NamedTuple):
    lower: Extended
    upper: Extended


def check_certificate(problem: Problem, omega: Array, certificate: Certificate) -> Bounds:
    """The bounds that the certificate proves on T_ε(ω), or on T* with ω attaining the upper one.

    Raises `CertificateError` if any part of it fails.
    """
    omega = arrays.joint_law(omega, "omega", *problem.shape)
    lower = lower_bound(problem, omega, certificate.witnesses, certificate.potential)
    return Bounds(lower, INF if isinstance(lower, Infinity) else upper_bound(problem, omega, certificate.proof))


def lower_bound(problem: Problem, omega: Matrix, witnesses: list[Witness], potential: list[float] | None) -> Extended:
    """On T* if there is a potential, and else on T_ε(ω)."""
    if potential is None:
        return max((witness_bound(problem, omega, witness) for witness in witnesses), default=ZERO)
    require(exact.in_omega(problem.transitions, omega), "omega is not a positive navigable allocation")
    return mixture_bound(problem, witnesses, potential)


def witness_bound(problem: Problem, omega: Matrix, witness: Witness) -> Extended:
    """T_ε(ω) is at least the reciprocal of what any alternative costs."""
    kernel = witness_kernel(problem, witness)
    rate = exact.information_rate(problem.transitions, kernel, omega)
    if witness.limit:
        require(rate == enclose(0), "the limit of alternatives changes a row that omega samples")
        require(_is_limit(problem, problem.targets[witness.target], kernel), "the rows are no limit of alternatives")
    else:
        _require_member(problem, witness, kernel)
    assert isinstance(rate, Enclosure), "a member of Alt has a finite KL"
    return 1 / rate.upper if rate.upper else INF


def mixture_bound(problem: Problem, witnesses: list[Witness], potential: list[float]) -> Fraction:
    """A navigable ω has Σ ω·(P·h − h) = 0, so its rate is at most the largest mean KL + P·h − h of any pair."""
    require(len(potential) == problem.states, "the potential has another size")
    if not witnesses:
        return ZERO
    h, model = tuple(map(Fraction, potential)), problem.transitions
    rates = [[expectation(row, h) - h[s] for row in state] for s, state in enumerate(model.rows)]
    for witness in witnesses:
        kernel = witness_kernel(problem, witness)
        _require_member(problem, witness, kernel)
        for s, a in enumerate(problem.targets[witness.target].actions):
            divergence = exact.kl_divergence(model.dense[s][a], kernel.dense[s][a])
            assert isinstance(divergence, Enclosure), "a member of Alt has a finite KL"
            rates[s][a] += Fraction(witness.share) * divergence.upper
    return sum(Fraction(witness.share) for witness in witnesses) / max(map(max, rates))


def upper_bound(problem: Problem, omega: Matrix, proof: Proof | None) -> Extended:
    """Without a proof, all that is known is T = 0 if Alt is empty, and T ≤ U (Theorem 4.7)."""
    if proof is not None:
        replay(problem, omega, proof)
        return 1 / Fraction(proof.level)
    if any(isinstance(target.rewards, ConvexRewards) for target in problem.targets):
        return INF
    confusable = [target for target in problem.targets if exact.alt_nonempty(problem.mdp, target, problem.epsilon)]
    if not confusable:
        return ZERO
    relaxed = exact.relaxed_time(problem.replace(targets=confusable), omega)
    return relaxed if isinstance(relaxed, Infinity) else enclose(relaxed).upper


def witness_kernel(problem: Problem, witness: Witness) -> Kernel:
    """The whole alternative model that a witness stands for."""
    require(witness.target < len(problem.targets), "a witness names a target that the problem lacks")
    require(len(witness.rows) == problem.states, "a witness has another number of states")
    table: list[list[object]] = [[dict(row) for row in state] for state in problem.transitions.rows]
    for s, a in enumerate(problem.targets[witness.target].actions):
        table[s][a] = witness.rows[s]
    try:
        return Kernel(table, "witness")
    except InputError as error:
        raise CertificateError(f"a witness is no model: {error}") from None


def _require_member(problem: Problem, witness: Witness, kernel: Kernel) -> None:
    try:
        member = exact.in_alt(problem.mdp, problem.targets[witness.target], problem.epsilon, kernel)
    except TooWideError:
        member = False
    require(member, "a witness is not in Alt")


def _is_limit(problem: Problem, target: Target, kernel: Kernel) -> bool:
    """Whether the kernel moves some value by at least 2ε, and a tilt towards an extreme of V moves it further.

    That gain has the sign of G_t·(max V − Q·V), which is the same for every weight t in (0, 1). So the tilts
    are confusing however slight, and stay so when mixed with a little of the model.
    """
    other, policy, size = MDP(kernel, problem.gamma), target.actions, problem.states
    if isinstance(target.rewards, FiniteRewards):
        rewards = target.rewards.vectors
    else:
        maximise = maximiser(target.rewards, size)
        changes = map(difference, exact.resolvent(other, policy), exact.resolvent(problem.mdp, policy))
        rewards = tuple(maximise([sign * x for x in change]).reward for change in changes for sign in (1, -1))
    for reward in set(rewards):
        before, after = (exact.value(mdp, policy, reward) for mdp in (problem.mdp, other))
        for sign, extreme in ((1, max), (-1, min)):
            starts = [s for s in range(size) if sign * (after[s] - before[s]) >= 2 * problem.epsilon]
            if starts:
                nudged = tilted(kernel, dict.fromkeys(enumerate(policy), after.index(extreme(after))), Fraction(1, 2))
                further = exact.value(MDP(nudged, problem.gamma), policy, reward)
                if any(sign * (further[s] - after[s]) > 0 for s in starts):
                    return True
    return False
