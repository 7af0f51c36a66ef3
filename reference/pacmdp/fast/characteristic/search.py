"""Branch and bound over the visits d: finds the cheapest alternative and a proof that it is."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pacmdp.fast.characteristic.alternatives import (
    Alternative,
    cost,
    first_alternative,
    outcome,
    polish,
    shorten,
)
from pacmdp.fast.characteristic.cases import Case, Chain
from pacmdp.fast.characteristic.dual import Dual, Evaluation
from pacmdp.fast.characteristic.guesses import guesses
from pacmdp.fast.characteristic.visit_bounds import VisitBounds, visit_bounds
from pacmdp.numeric.floats import Floats

_FIRST_DESCENTS = 3
_USEFUL_TIGHTENING = 0.8
"""Tightening goes on while each round takes F below this share of what it was."""


class Split(NamedTuple):
    """Cuts the box at d_state = at. The steps for the lower part come first."""

    state: int
    at: float


class Close(NamedTuple):
    """A point of the dual with F < 0: the box holds no alternative that cheap."""

    point: Floats
    slacks: Floats


class Tighten(NamedTuple):
    """A point of the dual that moves one end (0 lower, 1 upper) of d_state to `to`."""

    state: int
    end: int
    to: float
    point: Floats
    slacks: Floats


Step = Split | Close | Tighten


class Proof(NamedTuple):
    """Every alternative of every case costs more than `level`."""

    level: float
    visit_bounds: dict[Chain, VisitBounds]
    steps: dict[Case, list[Step]]


class Search:
    """The least cost over cases that each hold an alternative. `best` is the cheapest one so far."""

    def __init__(self, cases: Sequence[Case], tolerance: float) -> None:
        self.best: Alternative | None = None
        self._tolerance, self._accuracy = tolerance, tolerance / 100
        self._guesses = {case: guesses(case)[0] for case in cases}
        self._cases = sorted(cases, key=lambda case: self._guesses[case].cost)
        for rank, case in enumerate(self._cases):
            if rank >= _FIRST_DESCENTS and self.best is not None:
                break
            self._offer(first_alternative(case, self._guesses[case].reward, self._accuracy))

    def prove(self, deadline: float, wanted: float = 0.0) -> Proof | None:
        """A proof within the tolerance of `best`, which it improves on the way; None once that costs under `wanted`.

        If that takes most of the time, the rest goes to the best weaker proof within reach.
        """
        if not 0 < self._least_cost < math.inf:
            return None
        early = deadline - 0.3 * (deadline - time.monotonic())
        proof = self._prove(1 / (1 + 0.9 * self._tolerance), early, wanted=wanted)
        return proof or (None if self._least_cost < wanted else self._prove_less(deadline))

    @property
    def _least_cost(self) -> float:
        return math.inf if self.best is None else self.best.cost

    def _offer(self, found: Alternative | None) -> None:
        if found is not None and found.cost < self._least_cost:
            self.best = found

    def _prove_less(self, deadline: float) -> Proof | None:
        """Finds a fraction of the least cost that needs no branching, then raises it."""
        fraction, proof = 1.0, None
        while proof is None and fraction > 1e-9:
            fraction /= 4
            proof = self._prove(fraction, deadline, branching=False)
        while fraction * (1 + 10 * self._tolerance) < 1:
            fraction = 2 * fraction if fraction < 0.5 else 1 - (1 - fraction) ** 2
            better = self._prove(min(fraction, 1 / (1 + 5 * self._tolerance)), deadline)
            if better is None:
                break
            proof = better
        return proof

    def _prove(self, fraction: float, deadline: float, *, branching: bool = True, wanted: float = 0.0) -> Proof | None:
        """A proof for this fraction of the least cost. Steps stay valid as that cost falls."""
        roots: dict[Chain, VisitBounds] = {}
        steps: dict[Case, list[Step]] = {}
        for case in self._cases:
            if self._least_cost < wanted:
                return None
            root = roots.get(case.chain) or visit_bounds(case.chain, fraction * self._least_cost, deadline)
            found = root and self._refute(case, root.box(case.start), fraction, deadline, branching)
            if not (root and found):
                return None
            roots[case.chain], steps[case] = root, found
        return Proof(fraction * self._least_cost, roots, steps)

    def _refute(self, case: Case, root: Floats, fraction: float, deadline: float, branching: bool) -> list[Step] | None:
        """Depth first. None if time runs out, or if float error hides the answer."""
        steps: list[Step] = []
        # v = V, with the α of the small-ε limit, closes most cases as it stands.
        alpha = case.chain.separation / (2 * fraction * self._least_cost)
        point = np.append(case.chain.visits @ self._guesses[case].reward, [alpha, 1.0])
        pending = [(root, point, case.chain.separation, math.inf)]
        has_split = False
        while pending:
            level = fraction * self._least_cost
            if time.monotonic() > deadline or level <= 0:
                return None
            box, point, scale, before = pending.pop()
            dual = Dual(case, level, box, None)
            answer, losses = _solve(dual, level, point, scale)
            if answer.bound <= 0:
                steps.append(Close(answer.point, answer.slacks))
                continue
            if not (branching and math.isfinite(answer.bound)):
                return None
            self._round(case, box, answer)
            if fraction * self._least_cost < level * (1 - self._accuracy):
                pending.append((box, answer.point, answer.bound, before))
                continue
            losses *= box[1] - box[0] > 1e-10 * box[1].max()
            state = int(losses.argmax())
            if not losses[state] or answer.bound < dual.error(answer.point):
                return None
            # A box of rewards puts a kink at d_s = g_s. Past the root, splitting there beats tightening.
            kinked = case.low[state] < case.high[state] and box[0, state] < case.visits[state] < box[1, state]
            if answer.bound < _USEFUL_TIGHTENING * before and not (kinked and has_split):
                box = box.copy()
                steps += _tighten(case, level, box, answer, losses)
                pending.append((box, answer.point, answer.bound, answer.bound))
                continue
            at = float(case.visits[state] if kinked else box[:, state] @ (0.25 + answer.shares[:, state] / 2))
            steps.append(Split(state, at))
            has_split = True
            for end in (0, 1):
                part = box.copy()
                part[end, state] = at
                pending.append((part, answer.point, answer.bound, math.inf))
        return steps

    def _round(self, case: Case, box: Floats, answer: Evaluation) -> None:
        """Merges the two rows of each state into one, which keeps the relaxed visits."""
        flows = ((answer.shares * box + 1e-200)[:, :, None] * answer.rows).sum(axis=0)
        rows = flows / flows.sum(axis=1, keepdims=True)
        gap = outcome(case, rows).gap
        if gap > 0:
            ratio = case.chain.separation / gap
            if cost(case, rows) * min(ratio, ratio * ratio) < self._least_cost and (found := shorten(case, rows)):
                self._offer(polish(case, found.rows, self._accuracy))


def _solve(dual: Dual, level: float, point: Floats, scale: float) -> tuple[Evaluation, Floats]:
    """Tries to close a box. If that fails, also gives what each state's chord adds to F at the relaxed visits."""
    losses = np.zeros(len(point) - 2)
    # A rough solve will do, unless the chords explain too little of what is left.
    for accuracy in (2.0, 1e-3):
        answer = dual.minimise(point, scale, goal=0.0, accuracy=accuracy)
        if not 0 < answer.bound < math.inf:
            break
        visits = (answer.shares * dual.box).sum(axis=0)
        inside = Dual(dual.case, level, np.array([visits, visits]), None).at(answer.point, 1e-6 * answer.bound)
        losses = np.maximum((answer.shares * answer.terms).sum(axis=0) - inside.terms[0], 1e-300)
        if losses.sum() > answer.bound / 4:
            break
        point, scale = answer.point, answer.bound
    return answer, losses


def _tighten(case: Case, level: float, box: Floats, answer: Evaluation, losses: Floats) -> list[Tighten]:
    """Shrinks the box in place, at the states that carry most of the loss."""
    order = np.argsort(-losses)
    count = 1 + int(np.searchsorted(np.cumsum(losses[order]), 0.9 * losses.sum()))
    steps = []
    for state in order[: min(count, 20)].tolist():
        for end, sign in enumerate((-1, 1)):
            width, opposite = float(box[1, state] - box[0, state]), float(sign * box[1 - end, state])
            point = answer.point * (width / (8 * answer.bound))
            point[:-2] += sign * case.chain.visits[:, state]
            dual = Dual(case, level, box, sign * case.chain.identity[state])
            found = dual.minimise(point, width / 2, goal=opposite, accuracy=0.1)
            bound = max(found.bound, opposite + width / 100)
            if bound < sign * box[end, state] - width / 20:
                box[end, state] = sign * bound
                steps.append(Tighten(state, end, sign * bound, found.point, found.slacks))
    return steps
