"""The typed doorway to cvxpy. Whatever comes through it is approximate."""

import warnings
from typing import Any

import cvxpy

from pacmdp.errors import AccuracyError

cp: Any = cvxpy
"""cvxpy itself, whose atoms are not exported in a way that type checkers accept."""


def optimal_value(program: Any) -> float:
    """Solve with Clarabel. An infeasible program gives ±inf, as in cvxpy; any doubtful status raises."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            program.solve(solver=cp.CLARABEL)
    except cp.SolverError:
        raise AccuracyError("the convex solver gave up: the program may be infeasible or ill-conditioned") from None
    if program.status not in (cp.OPTIMAL, cp.INFEASIBLE):
        raise AccuracyError(f"the convex solver ended with status {program.status!r}")
    return float(program.value)
