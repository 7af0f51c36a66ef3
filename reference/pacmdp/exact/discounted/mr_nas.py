"""One pass through the loop of MR-NaS (Algorithm 1), as printed."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from pacmdp.exact.discounted.navigation import induced_policy, is_communicating
from pacmdp.exact.discounted.stopping import empirical_problem, forcing_policy, should_stop
from pacmdp.model import arrays
from pacmdp.model.mdp import uniform_policy
from pacmdp.model.problem import Problem
from pacmdp.numeric.enclosure import Enclosure, enclose, exp, log
from pacmdp.numeric.rational import Matrix, Scalar


@dataclass(frozen=True)
class MRNaSStep:
    """Line 1's verdict, line 2's ω*_t (None if Ω(M_t) is empty), and line 3's π_t as `[s][a]`."""

    stop: bool
    omega: Matrix | None
    policy: tuple[tuple[Enclosure, ...], ...]


def mr_nas_step(
    problem: Problem, minimiser: Callable[[Problem], Matrix], alpha: Scalar = 1, beta: Scalar = 0
) -> MRNaSStep:
    """Lines 1 to 3 at the problem's `counts`. Its transitions are not read.

    U may have many minimisers, so the caller chooses one: `minimiser` receives M_t at accuracy ε/2. While M_t
    does not communicate, the paper gives no π*_t, and it is uniform here. `alpha` and `beta` are the exponents
    of Appendix C.1; the defaults are Section 5's, and Appendix C.3 has 0.99 and 0.01. The paper needs
    α + β ≤ 1 for its guarantee; the step is defined without that.
    """
    empirical = empirical_problem(problem)
    omega = minimiser(empirical) if is_communicating(empirical.transitions) else None
    planned = uniform_policy(*problem.shape) if omega is None else induced_policy(omega)
    policy = []
    for state, plan in zip(problem.counts, planned, strict=True):
        visits = [sum(row) for row in state]
        mixing, forcing = mixing_factor(sum(visits), alpha), forcing_policy(visits, beta)
        policy.append(tuple((1 - mixing) * p + mixing * f for p, f in zip(plan, forcing, strict=True)))
    return MRNaSStep(should_stop(problem), omega, tuple(policy))


def mixing_factor(visits: int, alpha: Scalar = 1) -> Enclosure:
    """ε_t = 1/max(1, N_t(s))^α (Appendix C.1), where N_t(s) counts the completed transitions from s."""
    visits, alpha = max(1, arrays.whole(visits, "visits")), arrays.in_unit_interval(alpha, "alpha")
    return enclose(Fraction(1, visits)) if alpha == 1 or visits == 1 else exp(-alpha * log(visits))
