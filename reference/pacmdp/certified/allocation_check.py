"""The checker of a claimed U*. It shares no code with the search."""

from pacmdp import exact
from pacmdp.exact.discounted.relaxed import Demands, largest_ratio
from pacmdp.exact.discounted.values import expectation
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.kernel import Kernel
from pacmdp.numeric.enclosure import Real, enclose
from pacmdp.numeric.rational import Infinity, rational


def check_allocation(kernel: Kernel, demands: Demands, value: Real | Infinity, omega: Array, potential: Array) -> bool:
    """Whether `omega` and `potential` prove that U* is `value`, or lies in it if it is an enclosure.

    A navigable ω shows U* ≤ U(ω). For the other side, let drop(s,a) = h(s) − P(s,a)·h. Every flow-conserving
    n has Σ n·drop = 0. So if no drop exceeds 1, each n ≥ c has Σn = Σ n·(1 − drop) ≥ Σ c·(1 − drop). And if no
    drop is positive while one with c > 0 is negative, no such n exists, and U* = ∞.
    """
    omega = arrays.joint_law(omega, "omega", kernel.states, kernel.actions)
    h = arrays.each(rational, potential, "potential", kernel.states, "state")
    if not exact.is_navigable(kernel, omega):
        return False
    pairs = [
        (enclose(demands[s][a]).lower, h[s] - expectation(row, h))
        for s, state in enumerate(kernel.rows)
        for a, row in enumerate(state)
    ]
    if isinstance(value, Infinity):
        return all(drop <= 0 for _, drop in pairs) and any(need > 0 and drop < 0 for need, drop in pairs)
    claimed = enclose(value)
    attained = largest_ratio(tuple(tuple(enclose(need).upper for need in row) for row in demands), omega)
    return (
        not isinstance(attained, Infinity)
        and enclose(attained).upper <= claimed.upper
        and all(drop <= 1 for _, drop in pairs)
        and sum(need * (1 - drop) for need, drop in pairs) >= claimed.lower
    )
