"""One problem for one quantity, with its reference answer and its tolerance."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import Any, Final

import numpy as np

from pacmdp.errors import AccuracyError, InputError
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.fields import FORMAT
from pacmdp.model.files.problems import AnyProblem, from_json
from pacmdp.numeric.encoding import to_json
from pacmdp.numeric.floats import Floats
from pacmdp.numeric.rational import rational
from pacmdp.oracle.contracts import SOLVER_RTOL, Contract
from pacmdp.oracle.dice import Dice
from pacmdp.oracle.recipes import RECIPES, Document, Recipe
from pacmdp.quantities.table import Answer, compute

ILL_CONDITIONED: Final = 2**11
_ROUNDING: Final = 2.0**-44
"""512 units of float64's rounding."""
_MOST_ROUNDING: Final = 1e-3
_NUDGE: Final = 2.0**-12
_EXPONENTS: Final = {"epsilon": (-15, -5), "significance": (-15, -8), "logarithm": (-14, 34)}


@dataclass(frozen=True, eq=False)
class Case:
    contract: Contract
    recipe: Recipe
    document: Document
    problem: AnyProblem
    label: str

    @cached_property
    def reference(self) -> Answer | None:
        """None if the case is no fair test: the answer is undefined, or jumps within rounding of these numbers."""
        try:
            answer = self._answer(self.problem)
            return None if self.jumps_within(_NUDGE, answer) else answer
        except (InputError, AccuracyError):
            return None

    def jumps_within(self, share: float, answer: Answer) -> bool:
        """Whether moving the threshold by that share of itself changes the answer."""
        key = self.contract.terms.threshold
        return key is not None and any(
            self.decision_at(getattr(self.problem, key) * (1 + Fraction(step))) != self._decision(answer)
            for step in (share, -share)
        )

    def decision_at(self, threshold: Fraction) -> Any:
        return self._decision(self._answer(self.problem.replace(**{str(self.contract.terms.threshold): threshold})))

    @cached_property
    def expected(self) -> Any:
        """The reference's value, as `pacmdp compute` writes it."""
        assert self.reference is not None
        value = self.reference.value
        if isinstance(value, EpisodicProblem):  # a file may hold sparse rows, and a reply may not
            value = {"transitions": [layer.dense for layer in value.transitions], "rewards": value.rewards}
        return to_json(value)

    @cached_property
    def condition(self) -> float:
        """1/(1−γ), or 1/(the chance of the likeliest path between two states) where undiscounted flows count."""
        horizon = 1 / (1 - self.document["gamma"]) if "gamma" in self.contract.reads else 1.0
        return float(max([horizon, *map(_longest_wait, self.contract.terms.graphs(self.problem))]))

    @property
    def ill_conditioned(self) -> bool:
        return self.condition > ILL_CONDITIONED

    def tolerance(self, rtol: float | None) -> float:
        """`rtol` or the quantity's own, plus what rounding may cost a stable method on this case."""
        if rtol is None:
            kinds = {target["rewards"]["kind"] for target in self.document.get("targets", ())}
            needs_solver = self.contract.quantity.over_reward_sets and kinds & {"polytope", "ball"}
            rtol = max(self.contract.terms.rtol, SOLVER_RTOL if needs_solver else 0)
        return rtol + min(_ROUNDING * self.condition**2, _MOST_ROUNDING)

    def _answer(self, problem: AnyProblem) -> Answer:
        quantity = self.contract.quantity
        width = Fraction(self.contract.terms.rtol) / 4 if quantity.searches else None
        return compute(quantity.name, problem, tolerance=width)

    def _decision(self, answer: Answer) -> Any:
        return [member is None for member in answer.value] if self.contract.terms.judge else answer.value


def make_case(contract: Contract, recipe: Recipe, fields: Document, label: str = "") -> Case | None:
    """None unless the fields make a problem that can be sent, and that the quantity is defined for."""
    document = {"format": FORMAT, "kind": contract.kind} | {key: fields[key] for key in contract.keys}
    problem = _problem(json.dumps(document))
    if problem is None or problem.states > contract.terms.most_states or not contract.terms.applies(problem):
        return None
    return Case(contract, recipe, document, problem, label or recipe.name)


def cases(contract: Contract, seed: int, rounds: int = 1) -> Iterator[Case]:
    """One case per recipe and round, where the quantity applies."""
    for round in range(rounds):
        made = (_generated(contract, recipe, seed, round) for recipe in RECIPES[contract.kind])
        yield from islice(filter(None, made), contract.terms.most_cases)


def straddles(found: list[Case]) -> Iterator[Case]:
    """Pairs of cases within 0.5%, on either side, of the point where a yes-or-no answer turns."""
    return (twin for case in found if not case.ill_conditioned for twin in _straddle(case))


@lru_cache(maxsize=512)
def _straddle(case: Case) -> tuple[Case, ...]:
    key = case.contract.terms.threshold
    if key is None:
        return ()

    def threshold(index: int) -> Fraction:
        exponent, mantissa = divmod(index, 256)
        return (256 + mantissa) * Fraction(2) ** exponent

    low, high = (256 * exponent for exponent in _EXPONENTS[key])
    try:
        first = case.decision_at(threshold(low))
        if first == case.decision_at(threshold(high)):
            return ()
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if case.decision_at(threshold(middle)) == first else (low, middle)
    except (InputError, AccuracyError):
        return ()

    def nearest_fair(side: str, *indices: int) -> Case | None:
        """The nearest point may lie too close to the turn; then the next one out serves."""
        documents = (case.document | {key: float(threshold(index))} for index in indices)
        twins = (make_case(case.contract, case.recipe, document, f"{case.label}-{side}") for document in documents)
        return next((twin for twin in twins if twin and twin.reference is not None), None)

    return tuple(filter(None, (nearest_fair("below", low, low - 1), nearest_fair("above", high, high + 1))))


@lru_cache(maxsize=4096)
def _generated(contract: Contract, recipe: Recipe, seed: int, round: int) -> Case | None:
    return make_case(contract, recipe, _fields(recipe, seed, round), f"{recipe.name}-{round + 1}" if round else "")


@lru_cache(maxsize=256)
def _fields(recipe: Recipe, seed: int, round: int) -> Document:
    return recipe.build(Dice(f"{seed}/{recipe.name}/{round}"))


@lru_cache(maxsize=1024)
def _problem(text: str) -> AnyProblem | None:
    try:
        return from_json(json.loads(text, parse_float=_unambiguous))
    except InputError:
        return None


@cache
def _unambiguous(literal: str) -> Fraction:
    """A number must mean the same as a float64, as a decimal, and under our own rule for reading floats."""
    number = Fraction(literal)
    if not number == Fraction(float(literal)) == rational(float(literal)):
        raise InputError(literal, "is not exact in float64")
    return number


def _longest_wait(chain: Floats) -> float:
    likeliest = np.maximum(chain, np.eye(len(chain)))
    for via in range(len(chain)):
        likeliest = np.maximum(likeliest, np.outer(likeliest[:, via], likeliest[via]))
    return float(1 / likeliest[likeliest > 0].min())
