"""U* exactly. It is the least Σn over flow-conserving n ≥ c, and ω* = n/U*.

HiGHS suggests a basis, exact pivots finish the job, and `check_allocation` has the last word.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from pacmdp import exact
from pacmdp.certified.allocation_check import check_allocation
from pacmdp.certified.screening import deviations
from pacmdp.errors import AccuracyError
from pacmdp.exact.discounted.relaxed import Demands
from pacmdp.exact.discounted.values import expectation
from pacmdp.fast.discounted.flow_program import flow_matrix, suggest_extra_visits
from pacmdp.model.kernel import Kernel
from pacmdp.model.mdp import uniform_policy
from pacmdp.model.problem import Problem
from pacmdp.numeric.enclosure import Enclosure, Real, TooWideError, enclose, exceeds
from pacmdp.numeric.linear import from_flint, to_flint
from pacmdp.numeric.rational import INF, ONE, ZERO, Infinity, Matrix, Vector, dot
from pacmdp.numeric.simplex import BoxedProgram, Column, Infeasible, Optimum


@dataclass(frozen=True)
class OptimalAllocation:
    """U*, a navigable ω that attains it, and the dual certificate h that nothing does better."""

    value: Real | Infinity
    omega: Matrix
    potential: Vector


def optimal_allocation(problem: Problem) -> OptimalAllocation:
    """U*_ε(M) of Theorem 4.7 and Appendix B.2.5: exact, or an enclosure if some reward set is a ball."""
    return allocate(problem.transitions, exact.demands(problem, deviations(problem)))


def allocate(kernel: Kernel, demands: Demands) -> OptimalAllocation:
    """The least max c/ω over navigable ω, for any demands c."""
    boxes = [enclose(need) for row in demands for need in row]
    upper = tuple(box.upper if exceeds(box, 0) else ZERO for box in boxes)
    outcome = _least_extra_visits(kernel, upper)
    if isinstance(outcome, Infeasible):
        result = OptimalAllocation(INF, _some_navigable(kernel), (ZERO, *outcome.ray))
    else:
        potential, time = (ZERO, *outcome.duals), outcome.value + sum(upper)
        value: Real = time
        if isinstance(demands[0][0], Enclosure):
            slack = [1 - drop for drop in _drops(kernel, potential)]
            value = Enclosure(dot(slack, (box.lower for box in boxes)), time)
        visits = [need + extra for need, extra in zip(upper, outcome.x, strict=True)]
        pairs = range(0, len(visits), kernel.actions)
        omega = tuple(tuple(n / time for n in visits[i : i + kernel.actions]) for i in pairs) if time else None
        result = OptimalAllocation(value, omega or _some_navigable(kernel), potential)
    if not check_allocation(kernel, demands, result.value, result.omega, result.potential):
        raise AccuracyError("the optimal allocation failed its own certificate; please report this problem file")
    return result


def meets_assumption_5_1(problem: Problem) -> bool:
    """Assumption 5.1: U has one minimiser over navigable allocations, and it is positive at every pair."""
    kernel, demands = problem.transitions, exact.demands(problem, deviations(problem))
    boxes = [enclose(need) for row in demands for need in row]
    best = allocate(kernel, demands)
    if isinstance(best.value, Infinity):
        return False
    if not exceeds(best.value, 0):  # every navigable ω is optimal
        return kernel.actions == 1 and exact.is_communicating(kernel)
    time, omega = enclose(best.value).upper, [weight for row in best.omega for weight in row]
    extra = [weight * time - box.upper for weight, box in zip(omega, boxes, strict=True)]
    if any(box.width for box in boxes):
        _require_stable_basis(kernel, boxes, extra)
    # The optima are the solutions that use only pairs with drop 1. Ours is a vertex, so any other
    # optimum adds visits to a pair where ours adds none.
    room = tuple(time if drop == 1 else ZERO for drop in _drops(kernel, best.potential))
    needs = tuple(box.upper for box in boxes)
    elsewhere = _program(kernel, needs, room).minimise(tuple(-Fraction(x == 0) for x in extra))
    return all(omega) and isinstance(elsewhere, Optimum) and elsewhere.value == 0


def _require_stable_basis(kernel: Kernel, boxes: list[Enclosure], extra: list[Fraction]) -> None:
    """For irrational demands, the verdict at their upper ends stands only if it cannot hang on a tie."""
    needed = sum(box.upper > 0 for box in boxes)
    if needed + kernel.states - 1 < len(boxes) or kernel.actions == 1 == kernel.states:
        return  # a vertex has too few positive entries, whatever the demands are
    basic = [j for j, x in enumerate(extra) if x]
    if len(basic) == kernel.states - 1:
        # Each basic variable is a linear function of c: bound how far the widths can move it.
        columns = [dict(column) for column in _columns(kernel)]
        matrix = [[column.get(i, ZERO) for column in columns] for i in range(len(basic))]
        responses = from_flint(to_flint([[row[j] for j in basic] for row in matrix]).solve(to_flint(matrix)))
        widths = [box.width for box in boxes]
        if all(extra[j] > dot(map(abs, row), widths) for j, row in zip(basic, responses, strict=True)):
            return
    raise TooWideError("Assumption 5.1 hangs on a tie between irrational demands")


def _least_extra_visits(kernel: Kernel, needs: Vector) -> Optimum | Infeasible:
    start = _suggested_basis(kernel, needs)
    headroom = 2**64
    while True:
        # The simplex method wants bounds. An answer that leaned on them fails the tests below.
        ceiling = headroom * (int(max(needs)) + 1)
        outcome = _program(kernel, needs, (Fraction(ceiling),) * len(needs)).minimise((ONE,) * len(needs), start)
        if isinstance(outcome, Optimum):
            if outcome.value < ceiling:
                return outcome
            start = list(outcome.basis)
        elif max(_drops(kernel, (ZERO, *outcome.ray))) <= 0:
            return outcome
        headroom *= headroom


def _suggested_basis(kernel: Kernel, needs: Vector) -> list[int]:
    scale = max(needs) or ONE
    try:
        flows = flow_matrix(kernel.floats)
    except AccuracyError:
        return []
    return suggest_extra_visits(flows, np.array([float(need / scale) for need in needs]))[1].basis()


def _program(kernel: Kernel, needs: Vector, upper: Vector) -> BoxedProgram:
    """Flow conservation for n − c, at every state but 0, whose balance follows."""
    visits = [needs[i : i + kernel.actions] for i in range(0, len(needs), kernel.actions)]
    return BoxedProgram(_columns(kernel), tuple(-x for x in exact.flow_imbalance(kernel, visits)[1:]), upper)


def _columns(kernel: Kernel) -> list[Column]:
    nets = ({s: ONE} | {j: (j == s) - mass for j, mass in row} for s, state in enumerate(kernel.rows) for row in state)
    return [[(j - 1, entry) for j, entry in net.items() if j and entry] for net in nets]


def _drops(kernel: Kernel, potential: Vector) -> list[Fraction]:
    return [potential[s] - expectation(row, potential) for s, state in enumerate(kernel.rows) for row in state]


def _some_navigable(kernel: Kernel) -> Matrix:
    return exact.stationary_allocations(kernel, uniform_policy(kernel.states, kernel.actions))[0]
