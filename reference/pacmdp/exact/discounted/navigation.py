"""Which allocations an agent can realise by moving through the MDP (Sections 3.1, 4.2 and 5)."""

from fractions import Fraction
from math import lcm

from flint import fmpq, fmpz

from pacmdp.exact.chains import is_irreducible, periods, stationary_laws
from pacmdp.exact.discounted.values import chain
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import MDP, as_policy, kernel_of, probabilities, uniform_policy
from pacmdp.numeric.linear import to_fmpq, to_fraction
from pacmdp.numeric.rational import Matrix, Vector


def uniform_chain(model: MDP | Kernel) -> Matrix:
    """P_u of Lemma B.10: the chain of the uniform policy."""
    return chain(model, uniform_policy(model.states, model.actions))


def is_communicating(model: MDP | Kernel) -> bool:
    """Whether some policy leads from any state to any other."""
    return is_irreducible(uniform_chain(model))


def is_aperiodic(model: MDP | Kernel) -> bool:
    """Whether every closed class of the uniform policy has period 1."""
    return set(periods(uniform_chain(model))) == {1}


def meets_assumption_3_1(model: MDP | Kernel) -> bool:
    """Assumption 3.1: M is communicating, and aperiodic under the uniform policy."""
    return is_communicating(model) and is_aperiodic(model)


def flow_imbalance(model: MDP | Kernel, visits: Array) -> Vector:
    """Σ_a n(s,a) − Σ_{s',a'} P(s|s',a')·n(s',a') for each s: outflow less inflow (Section 4.2)."""
    kernel = kernel_of(model)
    visits = arrays.table(arrays.non_negative, visits, "visits", kernel.states, kernel.actions)
    # Over one denominator, the long numbers of an optimal allocation are reduced once and not at every term.
    scale = lcm(*{weight.denominator for row in visits for weight in row})
    imbalance = [fmpq(0)] * kernel.states
    for s, state in enumerate(kernel.rows):
        for row, weight in zip(state, visits[s], strict=True):
            departures = fmpz(weight.numerator * (scale // weight.denominator))
            imbalance[s] += departures
            for j, mass in row if weight else ():
                imbalance[j] -= departures * to_fmpq(mass)
    return tuple(to_fraction(entry / scale) for entry in imbalance)


def is_navigable(model: MDP | Kernel, omega: Array) -> bool:
    """Whether ω is in Ω₀(M) of Appendix B.2.1: a law on pairs that conserves flow."""
    return not any(flow_imbalance(model, arrays.joint_law(omega, "omega", model.states, model.actions)))


def in_omega(model: MDP | Kernel, omega: Array) -> bool:
    """Whether ω is in Ω(M) of Section 4.2: navigable, and positive at every pair."""
    omega = arrays.joint_law(omega, "omega", model.states, model.actions)
    return is_navigable(model, omega) and all(map(all, omega))


def induced_policy(omega: Array) -> Matrix:
    """π(a|s) = ω(s,a)/Σ_b ω(s,b) (Section 5). The paper leaves 0/0 open; such a state plays uniformly."""
    omega = arrays.joint_law(omega, "omega", *arrays.table_shape(omega, "omega"))
    return tuple(
        tuple(weight / mass for weight in row) if (mass := sum(row)) else (Fraction(1, len(row)),) * len(row)
        for row in omega
    )


def stationary_allocations(model: MDP | Kernel, policy: Array) -> tuple[Matrix, ...]:
    """d^π(s,a) = d^π(s)·π(a|s) of Table 1, for each closed class of the policy."""
    weights = probabilities(as_policy(policy, model.states, model.actions), model.actions)
    return tuple(
        tuple(tuple(mass * weight for weight in row) for mass, row in zip(law, weights, strict=True))
        for law in stationary_laws(chain(model, policy))
    )
