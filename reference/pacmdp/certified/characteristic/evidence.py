"""Runs the float search for T_ε or T*, and holds what it found until someone checks it."""

import math
import time
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from pacmdp import exact
from pacmdp.certified.characteristic.certificate import Proof, Witness
from pacmdp.certified.characteristic.translation import Translation, exact_witness
from pacmdp.certified.characteristic.unsampled import free_witness
from pacmdp.fast.characteristic import search
from pacmdp.fast.characteristic.allocation import Planner, even_allocation
from pacmdp.fast.characteristic.alternatives import Alternative
from pacmdp.fast.characteristic.cases import ROUNDING, Case
from pacmdp.fast.discounted.navigation import row_laws
from pacmdp.model.mdp import uniform_policy
from pacmdp.model.problem import Problem
from pacmdp.model.rewards import ConvexRewards
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.rational import Matrix

_MAX_SETTLINGS = 100


@dataclass
class Evidence:
    """`lower` and `upper` are what the floats suggest. `potential` is None for T_ε."""

    problem: Problem
    omega: Matrix
    lower: float = 0.0
    upper: float = math.inf
    potential: list[float] | None = None
    translation: Translation | None = None
    costless: Witness | None = None
    alternatives: list[tuple[int, Floats, float]] = field(default_factory=list)
    """The target, the rows and the share of each."""
    found: tuple[list[Case], search.Proof] | None = None

    def witnesses(self) -> list[Witness]:
        if self.translation is None:
            return [self.costless] if self.costless else []
        return [self.translation.witness(*alternative) for alternative in self.alternatives]

    def plain_witnesses(self) -> list[Witness]:
        """Some member of Alt, found exactly, for when the search has none."""
        for number, target in enumerate(self.problem.targets):
            if not isinstance(target.rewards, ConvexRewards) and (
                member := exact.alternative_model(self.problem.mdp, target, self.problem.epsilon)
            ):
                return [exact_witness(number, exact.chain(member.transitions, target.actions))]
        return []

    def proof(self) -> Proof | None:
        return self.translation.proof(*self.found) if self.translation and self.found else None


def at_allocation(problem: Problem, omega: Matrix, tolerance: float, deadline: float) -> Evidence:
    if witness := free_witness(problem, omega):
        return Evidence(problem, omega, math.inf, costless=witness)
    if not _floats_can_tell(problem):
        return Evidence(problem, omega)
    return _bracket(Translation(problem, to_floats(omega)), omega, tolerance, deadline)[0]


def over_allocations(problem: Problem, tolerance: float, deadline: float) -> Evidence:
    """Plans on local search, then settles the plan's time globally; a surprise there becomes one more cut."""
    flat = [0.0] * problem.states
    if not _floats_can_tell(problem):
        uniform = exact.stationary_allocations(problem.transitions, uniform_policy(*problem.shape))[0]
        return Evidence(problem, uniform, potential=flat)
    transitions = to_floats(problem.transitions.dense)
    translation = Translation(problem, even_allocation(transitions))
    inner = translation.inner
    planner = Planner(transitions, translation.policies_of(inner), lambda omega: translation.cases(inner, omega))
    planning_ends = (time.monotonic() + deadline) / 2
    for remaining in reversed(range(_MAX_SETTLINGS)):
        planner.refine(0.5 * tolerance, planning_ends)
        # While there is time to plan again, a proof is abandoned as soon as the plan's rate turns out lower.
        may_replan = remaining and time.monotonic() < planning_ends
        wanted = planner.rate(planner.omega) / (1 + 0.1 * tolerance) if may_replan else 0.0
        best, cheapest = _bracket(translation, _realised(problem, planner.omega), 0.35 * tolerance, deadline, wanted)
        if cheapest is None or cheapest[1].cost >= wanted:
            break
        planner.add(*cheapest)
    mixture = planner.mixture
    best.lower, best.potential = 1 / mixture.rate, mixture.potential.tolist()
    best.alternatives = [(inner[cut.case].target, cut.rows, share) for share, cut in mixture.shares]
    return best


def _bracket(
    translation: Translation, omega: Matrix, tolerance: float, deadline: float, wanted: float = 0.0
) -> tuple[Evidence, tuple[int, Alternative] | None]:
    """The evidence on T_ε(ω), and the cheapest alternative with its place in `translation.inner`."""
    evidence = Evidence(translation.problem, omega, translation=translation)
    if not translation.outer:
        evidence.upper = 0.0
        return evidence, None
    inner = outer = translation.cases(translation.outer, to_floats(omega))
    truthful = covering = search.Search(outer, tolerance)
    if translation.inner != translation.outer:
        inner = translation.cases(translation.inner, to_floats(omega))
        truthful = search.Search(inner, tolerance)
        truthful.prove(deadline - 0.75 * (deadline - time.monotonic()), wanted)
        if truthful.best is None or truthful.best.cost >= wanted:
            wanted = 0.0
    if proof := covering.prove(deadline, wanted):
        evidence.found, evidence.upper = (outer, proof), 1 / proof.level
    best = truthful.best
    if best is None or not best.cost > 0:
        return evidence, None
    place = inner.index(best.case)
    evidence.lower, evidence.alternatives = 1 / best.cost, [(translation.inner[place].target, best.rows, 1.0)]
    return evidence, (place, best)


def _floats_can_tell(problem: Problem) -> bool:
    """Whether a gap of 2ε stands clear of the float error in a value, and of overflow."""
    return 100 * Fraction(ROUNDING) < problem.epsilon * (1 - problem.gamma) ** 2 and problem.epsilon < 10**100


def _realised(problem: Problem, omega: Floats) -> Matrix:
    """The exact stationary allocation of a positive policy with short digits, near the one that ω induces."""
    policy = []
    for chances in np.maximum(row_laws(np.nan_to_num(omega)), 1e-100).tolist():
        row = [Fraction(f"{chance:.7e}") for chance in chances]
        row[row.index(max(row))] += 1 - sum(row)
        policy.append(row)
    return exact.stationary_allocations(problem.transitions, policy)[0]
