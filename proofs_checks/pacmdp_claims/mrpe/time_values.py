"""T_ε and T* as the claims use them: enclosures whose upper end never leans on Theorem 4.7."""

from fractions import Fraction
from typing import Final

from hypothesis import strategies as st

from pacmdp import Problem, exact, require
from pacmdp.certified import characteristic
from pacmdp.checking.strategies.discounted import problems
from pacmdp.checking.strategies.numbers import one_of_fractions
from pacmdp.numeric.enclosure import DEFAULT_BITS, Enclosure, TooWideError, enclose, maximum, working_bits
from pacmdp.numeric.rational import ZERO, Infinity, Matrix
from pacmdp_claims.mrpe.tasks import require_small

_SECONDS: Final = 10.0


def time_at(problem: Problem, omega: Matrix) -> Enclosure | Infinity:
    require_small(problem, 30)
    tolerance = _tolerance(Fraction(1, 1000))
    return _proved(characteristic.characteristic_time(problem, omega, tolerance=tolerance, time_limit=_SECONDS))


def rate_at(problem: Problem, omega: Matrix) -> Enclosure:
    """1/T_ε(ω), for a problem that has alternatives."""
    time = time_at(problem, omega)
    return enclose(ZERO) if isinstance(time, Infinity) else 1 / time


def optimum(problem: Problem) -> characteristic.CharacteristicTime:
    require_small(problem, 10)
    require(exact.is_communicating(problem.transitions), "M communicates")
    return characteristic.optimal_time(problem, tolerance=_tolerance(Fraction(1, 100)), time_limit=_SECONDS)


def best_time(problem: Problem) -> Enclosure:
    """T*, which is finite because M communicates."""
    time = _proved(optimum(problem))
    assert isinstance(time, Enclosure)
    return time


def require_alternatives(problem: Problem) -> None:
    found = any(exact.alt_nonempty(problem.mdp, target, problem.epsilon) for target in problem.targets)
    require(found, "Alt is not empty")


@st.composite
def confusing_problems(draw: st.DrawFn, *, min_actions: int = 1, max_targets: int = 1) -> Problem:
    """Problems that meet Assumption 3.1 and, unless every reward is constant, Assumption 4.3."""
    problem = draw(
        problems(min_states=2, max_states=3, min_actions=min_actions, max_targets=max_targets, communicating=True)
    )
    by_state = zip(*(exact.max_deviation(problem.mdp, target) for target in problem.targets), strict=True)
    threshold = problem.gamma * min(enclose(maximum(norms)).lower for norms in by_state) / 2
    return problem.replace(epsilon=threshold * draw(one_of_fractions("1/2", "1/10", "9/10")) or problem.epsilon)


def _tolerance(first: Fraction) -> Fraction:
    """The runner raises the precision when a comparison is undecided; the width follows it."""
    return first if working_bits() == DEFAULT_BITS else first / 100


def _proved(found: characteristic.CharacteristicTime) -> Enclosure | Infinity:
    value = found.value
    if isinstance(value, Infinity) or (isinstance(value, Enclosure) and (found.certificate.proof or not value.upper)):
        return value
    raise TooWideError("the search found no upper bound of its own")
