"""When is T_ε(ω) infinite? Exactly when the rows that ω never samples can confuse on their own."""

from fractions import Fraction

import numpy as np

from pacmdp import exact
from pacmdp.certified.characteristic.certificate import CertificateError, Witness
from pacmdp.certified.characteristic.check import witness_bound, witness_kernel
from pacmdp.certified.characteristic.translation import exact_witness
from pacmdp.errors import AccuracyError
from pacmdp.fast.discounted.alternatives import value_gap
from pacmdp.model.problem import Problem
from pacmdp.model.rewards import ConvexRewards
from pacmdp.numeric.enclosure import enclose
from pacmdp.numeric.rational import Matrix, mixture, unit_vector


def free_witness(problem: Problem, omega: Matrix) -> Witness | None:
    """A witness that costs nothing under ω, if there is one.

    The unsampled rows move a value most when they all lead to one state, so each state is tried.
    """
    for number, target in enumerate(problem.targets):
        unsampled = {s for s, a in enumerate(target.actions) if not omega[s][a]}
        if unsampled and not isinstance(target.rewards, ConvexRewards):
            for sink in range(problem.states):
                if found := _sent_to(problem, omega, number, unsampled, sink):
                    return found
    return None


def _sent_to(problem: Problem, omega: Matrix, number: int, unsampled: set[int], sink: int) -> Witness | None:
    target, threshold = problem.targets[number], 2 * problem.epsilon
    chain, point = exact.chain(problem.transitions, target.actions), unit_vector(problem.states, sink)

    def witness(kept: Fraction) -> Witness:
        rows = (mixture(point, row, kept) if s in unsampled else row for s, row in enumerate(chain))
        return exact_witness(number, rows, limit=not kept)

    extreme = witness(Fraction(0))
    kernel = witness_kernel(problem, extreme)
    try:
        with np.errstate(all="ignore"):
            if value_gap(problem.mdp, target, kernel) < threshold - 1e-9 / (1 - problem.gamma) ** 2:
                return None
    except AccuracyError:  # floats only save time here
        pass
    gap = enclose(exact.value_gap(problem.mdp, target, kernel))
    if gap.lower > threshold:
        # A value moves by at most kept/(1−γ)² when the rows keep that much of the model.
        room = (gap.lower - threshold) * (1 - problem.gamma) ** 2
        return witness(Fraction(1, 2 ** (int(1 / room).bit_length() + 1)))
    if gap.upper < threshold:
        return None
    try:
        witness_bound(problem, omega, extreme)
    except CertificateError:
        return None
    return extreme
