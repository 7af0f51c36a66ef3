"""Cutting planes for T*: the rate 1/T(ω) is concave, and each alternative bounds it by ω·KL."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pacmdp.fast.chains import class_laws
from pacmdp.fast.characteristic.alternatives import Alternative, first_alternative, polish
from pacmdp.fast.characteristic.cases import Case
from pacmdp.fast.characteristic.guesses import guesses
from pacmdp.fast.discounted.allocation import allocation_bounds
from pacmdp.fast.discounted.flow_program import flow_matrix
from pacmdp.fast.discounted.navigation import row_laws
from pacmdp.fast.discounted.values import mixed_chain
from pacmdp.fast.divergences import kl_rows
from pacmdp.numeric.floats import Floats, Integers
from pacmdp.numeric.highs import FloatProgram

_MAX_ROUNDS = 300
_SWEEPING_GAP = 0.1
_FAR = 3.0
_STRIDE = 0.3
"""Each query lies this far from the best allocation towards the linear program's."""


class Cut(NamedTuple):
    """An alternative of case number `case`."""

    case: int
    rows: Floats


class Mixture(NamedTuple):
    """No navigable ω has a rate above `rate` = max over pairs of Σ_k share_k·KL_k + P·h − h."""

    rate: float
    shares: list[tuple[float, Cut]]
    potential: Floats


def even_allocation(transitions: Floats) -> Floats:
    """The navigable allocation whose least entry is largest. The model must communicate."""
    return allocation_bounds(transitions, np.ones(transitions.shape[:2])).omega


class Planner:
    """Keeps the best allocation seen, `omega`, and the best bound on every other, `mixture`.

    It knows the rate of `omega` by local search alone, so callers settle that and `add` what they find.
    """

    def __init__(
        self, transitions: Floats, policies: Sequence[Integers], cases_at: Callable[[Floats], Sequence[Case]]
    ) -> None:
        """`policies[i]` is the policy of case i, and `cases_at(ω)` lists the cases with their weights."""
        self._transitions, self._policies, self._cases_at = transitions, policies, cases_at
        self._flows = flow_matrix(transitions)
        self.omega = self._centre = even_allocation(transitions)
        self._cuts: list[Cut] = []
        self._divergences = np.empty((0, self.omega.size))
        self._active: list[Cut] = []
        self.mixture = Mixture(math.inf, [], np.zeros(len(transitions)))

    def add(self, case: int, found: Alternative) -> None:
        table = np.zeros(self.omega.shape)
        table[np.arange(len(table)), self._policies[case]] = kl_rows(found.case.chain.rows, found.rows)
        self._cuts.append(Cut(case, found.rows))
        self._divergences = np.vstack([self._divergences, table.ravel()])

    def refine(self, tolerance: float, deadline: float) -> None:
        """Improves both until the known cuts put their rates within the tolerance, and a full sweep finds no more."""
        self._sweep(self.omega, tolerance)
        swept = True
        for _ in range(_MAX_ROUNDS):
            rate = self.rate(self.omega)
            if not 0 < rate < math.inf:
                return
            proposal = self._solve(rate)
            gap = self.mixture.rate / rate - 1
            if (gap <= tolerance and swept) or time.monotonic() > deadline:
                return
            if gap <= tolerance:
                self._sweep(self.omega, tolerance)
                swept = True
                continue
            proposal += tolerance / 8 * (self._centre - proposal)
            policy = row_laws(self.omega + _STRIDE * (proposal - self.omega))
            query = class_laws(mixed_chain(self._transitions, policy))[0][:, None] * policy
            if gap > _SWEEPING_GAP:
                self._sweep(query, _SWEEPING_GAP)
            else:
                self._revisit(query, gap)
            self.omega, swept = max(self.omega, query, key=self.rate), False

    def rate(self, omega: Floats) -> float:
        """The least cost at ω among the known alternatives."""
        return float((self._divergences @ omega.ravel()).min(initial=math.inf))

    def _sweep(self, omega: Floats, gap: float) -> None:
        """Descends afresh from each guess that is not far above the rate."""
        cases = self._cases_at(omega)
        listed = [(guess, i) for i, case in enumerate(cases) for guess in guesses(case)]
        tried = set()
        for guess, i in sorted(listed, key=lambda entry: entry[0].cost)[: 8 * len(omega)]:
            if guess.cost > _FAR * self.rate(omega):
                break
            if (key := (i, guess.reward.tobytes())) not in tried:
                tried.add(key)
                if found := first_alternative(cases[i], guess.reward, gap / 20):
                    self.add(i, found)

    def _revisit(self, omega: Floats, gap: float) -> None:
        """Descends again from each cut that binds."""
        cases = self._cases_at(omega)
        for cut in self._active:
            self.add(cut.case, polish(cases[cut.case], cut.rows, gap / 10))

    def _solve(self, rate: float) -> Floats:
        """The navigable ω with the best rate under the cuts. The duals give a mixture."""
        # Variables are ω over the even allocation, then the rate over its present value.
        scale, cuts = self._centre.ravel(), len(self._cuts)
        divergences = self._divergences
        sizes = np.maximum(np.abs(self._flows[1:] * scale).max(axis=1), 1e-300)
        matrix = np.vstack([divergences / rate, self._flows[1:] / sizes[:, None], np.ones_like(scale)]) * scale
        matrix = np.column_stack([matrix, np.where(np.arange(len(matrix)) < cuts, -1.0, 0.0)])
        lower = np.append(np.zeros(len(matrix) - 1), 1.0)
        upper = np.append(np.full(cuts, np.inf), lower[cuts:])
        found = FloatProgram(matrix, lower, upper, np.inf).minimise(np.append(np.zeros(len(scale)), -1.0))
        shares = np.maximum(found.duals[:cuts], 0)
        if not shares.any():
            return self._centre.copy()
        potential = np.append(0.0, -rate * found.duals[cuts:-1] / sizes)
        bound = float((shares @ divergences - potential @ self._flows).max() / shares.sum())
        used = [(float(shares[k]), self._cuts[k]) for k in np.argsort(shares) if shares[k] > 0]
        self._active = [cut for _, cut in used]
        if bound < self.mixture.rate:
            self.mixture = Mixture(bound, used, potential)
        return np.asarray(np.maximum(found.x[:-1] * scale, 0).reshape(self.omega.shape))
