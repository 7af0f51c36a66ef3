"""Between the exact problem and the float search: cases on the way in, witnesses and proofs on the way out."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from pacmdp import exact
from pacmdp.certified.characteristic.certificate import Proof, Witness
from pacmdp.certified.characteristic.cover import Box, Visits, cover, signed
from pacmdp.exact.discounted.reward_sets import maximiser
from pacmdp.fast.characteristic import search
from pacmdp.fast.characteristic.cases import Case, Chain
from pacmdp.fast.characteristic.guesses import guesses, spread_gradients
from pacmdp.model.problem import Problem
from pacmdp.model.rewards import ConvexRewards
from pacmdp.numeric.encoding import to_json
from pacmdp.numeric.floats import Floats, Integers, to_floats
from pacmdp.numeric.rational import ZERO, Vector, text

_ASCENTS = 4
_NEGLIGIBLE_MASS = 1e-30


class Label(NamedTuple):
    """What a case stands for."""

    target: int
    box: Box
    start: int


class Translation:
    """The cases of a problem that hold an alternative. `outer` covers every reward, and `inner` only true ones."""

    def __init__(self, problem: Problem, omega: Floats) -> None:
        """`omega` only steers the choice of `inner` rewards, for sets that have no tight cover."""
        self.problem = problem
        self.policies = [np.array(target.actions) for target in problem.targets]
        self._chains = [exact.chain(problem.transitions, target.actions) for target in problem.targets]
        self._rows = [to_floats(chain) for chain in self._chains]
        self.outer: list[Label] = []
        self.inner: list[Label] = []
        for number, target in enumerate(problem.targets):
            visits, boxes = Visits(problem.mdp, target.actions), cover(target.rewards, problem.states)
            labels = self._labels(number, visits, boxes.boxes)
            self.outer += labels
            if boxes.tight:
                self.inner += labels
            elif labels and not isinstance(target.rewards, ConvexRewards):
                members = self._promising_members(number, self.cases(labels, omega))
                self.inner += self._labels(number, visits, signed(Box(r, r) for r in members))

    def cases(self, labels: Sequence[Label], omega: Floats) -> list[Case]:
        gamma, separation = float(self.problem.gamma), float(2 * self.problem.epsilon)
        chains = [
            Chain(rows, omega[np.arange(len(rows)), policy], gamma, separation)
            for rows, policy in zip(self._rows, self.policies, strict=True)
        ]
        cases, last, ends = [], None, np.empty(0)
        for target, box, start in labels:
            if box is not last:
                last, ends = box, to_floats(box)
            cases.append(Case(chains[target], start, ends[0], ends[1]))
        return cases

    def policies_of(self, labels: Sequence[Label]) -> list[Integers]:
        return [self.policies[label.target] for label in labels]

    def witness(self, target: int, rows: Floats, share: float = 1.0) -> Witness:
        """Exact rows within rounding of the given ones, on at least the model's support."""
        exact_rows = []
        for given, own, model in zip(rows, self._rows[target], self._chains[target], strict=True):
            row = list(model)
            if not np.array_equal(given, own):
                floor = np.where(own > 0, 0, _NEGLIGIBLE_MASS)
                row = [
                    Fraction(q) if q > least else p for q, p, least in zip(given.tolist(), model, floor, strict=True)
                ]
                row[int(given.argmax())] += 1 - sum(row, ZERO)
            exact_rows.append(tuple(row))
        return exact_witness(target, exact_rows, share=share)

    def proof(self, cases: Sequence[Case], found: search.Proof) -> Proof:
        """The saved form of a proof for `cases`, which are those of `outer`."""
        targets: dict[int, dict[str, Any]] = {}
        last = None
        for (target, box, start), case in zip(self.outer, cases, strict=True):
            if target not in targets:
                values, slacks = found.visit_bounds[case.chain]
                targets[target], last = {"visits": values.tolist(), "slacks": slacks.tolist(), "cases": []}, None
            if box is not last:
                high = None if box.low == box.high else to_json(box.high)
                targets[target]["cases"].append({"low": to_json(box.low), "high": high, "steps": {}})
                last = box
            targets[target]["cases"][-1]["steps"][start] = list(map(_saved_step, found.steps[case]))
        return Proof.model_validate({"level": found.level, "targets": targets})

    def _labels(self, target: int, visits: Visits, boxes: Iterable[Box]) -> list[Label]:
        epsilon = self.problem.epsilon
        return [Label(target, box, start) for box in boxes for start in visits.confusable_starts(box, epsilon)]

    def _promising_members(self, number: int, cases: Sequence[Case]) -> set[Vector]:
        """Rewards of the set whose small-ε spread is locally largest, and one that is sure to be confusable."""
        target = self.problem.targets[number]
        maximise = maximiser(target.rewards, self.problem.states)
        sure = exact.alternative_model(self.problem.mdp, target, self.problem.epsilon)
        members = set() if sure is None else {sure.reward}
        ranked = sorted(((*guesses(case)[0], case) for case in cases), key=lambda entry: entry[0])
        for _, corner, case in ranked[:6]:
            for reward in (corner, -corner):
                for _ in range(_ASCENTS):
                    gradient = np.nan_to_num(spread_gradients(case, reward[None])[0])
                    member = maximise(list(map(Fraction, gradient.tolist()))).reward
                    reward = to_floats(member)
                members.add(member)
        return members


def exact_witness(target: int, rows: Iterable[Vector], *, share: float = 1.0, limit: bool = False) -> Witness:
    sparse = [{str(j): text(mass) for j, mass in enumerate(row) if mass} for row in rows]
    return Witness(target=target, rows=sparse, share=share, limit=limit)


def _saved_step(step: search.Step) -> dict[str, Any]:
    if isinstance(step, search.Split):
        return {"step": "split", **step._asdict()}
    *v, alpha, lam = step.point.tolist()
    point = {"v": v, "alpha": alpha, "lam": lam, "slacks": step.slacks.tolist()}
    if isinstance(step, search.Close):
        return {"step": "close", **point}
    return {"step": "tighten", "state": step.state, "end": step.end, "to": step.to, **point}
