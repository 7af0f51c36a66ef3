"""U* by the paper's own method: the minimax program of Appendix B.2.5, in CVXPY."""

import numpy as np

from pacmdp.fast.discounted.flow_program import flow_matrix
from pacmdp.fast.discounted.relaxed import demands
from pacmdp.model.problem import Problem
from pacmdp.numeric.convex import cp, optimal_value


def minimax_program(problem: Problem) -> float:
    """The solver's value of min over navigable ω of max_i max_s A_i(s)·γ²/(2ε²(1−γ)²·ω(s,π_i(s))).

    Nothing checks it: on ill-conditioned models it can be far off. It is here for comparison with `U-star`.
    """
    needs = demands(problem).ravel()
    needed = np.flatnonzero(needs)
    if not len(needed):
        return 0.0
    omega = cp.Variable(len(needs), nonneg=True)
    worst = cp.max(cp.multiply(needs[needed] / needs.max(), cp.inv_pos(omega[needed])))
    constraints = [cp.sum(omega) == 1, flow_matrix(problem.transitions.floats) @ omega == 0]
    return float(needs.max()) * optimal_value(cp.Problem(cp.Minimize(worst), constraints))
