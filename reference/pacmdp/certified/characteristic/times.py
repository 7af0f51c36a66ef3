"""T_ε(ω) of Eq. 2 and T* of Eq. 3: the search proposes a certificate, and the checker decides what it proves."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Final

import numpy as np
from pydantic import ValidationError

from pacmdp import exact
from pacmdp.certified.characteristic import check
from pacmdp.certified.characteristic.certificate import FORMAT, Certificate, CertificateError, Proof
from pacmdp.certified.characteristic.evidence import Evidence, at_allocation, over_allocations
from pacmdp.errors import AccuracyError, InputError
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.problem import Problem
from pacmdp.numeric.enclosure import Enclosure, enclose
from pacmdp.numeric.floats import Floats, to_floats
from pacmdp.numeric.rational import INF, ONE, ZERO, Extended, Infinity, Matrix, Scalar, text

MAX_STATES: Final = 200
TIME_TOLERANCE: Final = Fraction(1, 10**6)
OPTIMAL_TOLERANCE: Final = Fraction(1, 10**3)
TIME_LIMIT: Final = 60.0
_DIGITS: Final = 15


@dataclass(frozen=True)
class Unbounded:
    """A number known only to be at least `lower`."""

    lower: Fraction

    def to_json(self) -> dict[str, str]:
        return {"lower": enclose(self.lower).decimals(_DIGITS)[0], "upper": text(INF)}


@dataclass(frozen=True)
class CharacteristicTime:
    """lower ≤ time ≤ upper, as `certificate` proves. T_ε at `omega` is at most `upper` too."""

    lower: Extended
    upper: Extended
    width_met: bool
    """Whether upper − lower is at most the tolerance times lower."""
    omega: Matrix
    certificate: Certificate

    @property
    def value(self) -> Enclosure | Infinity | Unbounded:
        if isinstance(self.lower, Infinity):
            return INF
        return Unbounded(self.lower) if isinstance(self.upper, Infinity) else Enclosure(self.lower, self.upper)


@dataclass(frozen=True)
class FloatTime:
    """The time to the tolerance, from the same global search, but with no check in exact arithmetic."""

    value: float
    omega: Floats


def characteristic_time(
    problem: Problem, omega: Array, *, tolerance: Scalar = TIME_TOLERANCE, time_limit: float = TIME_LIMIT
) -> CharacteristicTime:
    """T_ε(ω; M) of Eq. 2, for any ω in the simplex. `tolerance` is the relative width to aim for.

    After `time_limit` seconds the search gives what it has. The enclosure is valid either way.
    """
    return _checked(problem, _search(problem, _given(problem, omega), tolerance, time_limit), tolerance)


def optimal_time(
    problem: Problem, *, tolerance: Scalar = OPTIMAL_TOLERANCE, time_limit: float = TIME_LIMIT
) -> CharacteristicTime:
    """T*_ε(M) of Eq. 3, with an allocation in Ω(M) that attains the upper end."""
    return _checked(problem, _search(problem, None, tolerance, time_limit), tolerance)


def float_characteristic_time(
    problem: Problem, omega: Array, *, tolerance: Scalar = TIME_TOLERANCE, time_limit: float = TIME_LIMIT
) -> FloatTime:
    """`characteristic_time` without the checker. Raises `AccuracyError` if the tolerance is not met."""
    return _unchecked(_search(problem, _given(problem, omega), tolerance, time_limit), tolerance)


def float_optimal_time(
    problem: Problem, *, tolerance: Scalar = OPTIMAL_TOLERANCE, time_limit: float = TIME_LIMIT
) -> FloatTime:
    """`optimal_time` without the checker. Raises `AccuracyError` if the tolerance is not met."""
    return _unchecked(_search(problem, None, tolerance, time_limit), tolerance)


def _given(problem: Problem, omega: Array) -> Matrix:
    return arrays.joint_law(omega, "omega", *problem.shape)


def _search(problem: Problem, omega: Matrix | None, tolerance: Scalar, time_limit: float) -> Evidence:
    if problem.states > MAX_STATES:
        raise InputError("transitions", f"has {problem.states:,} states; the limit for T is {MAX_STATES}")
    # Below 1e-11 float error hides the answer, and above 1 the search gains nothing.
    width = max(float(min(arrays.positive(tolerance, "tolerance"), ONE)), 1e-11)
    seconds = math.inf if time_limit == math.inf else float(arrays.positive(time_limit, "time_limit"))
    deadline = time.monotonic() + min(seconds, 1e9)
    with np.errstate(all="ignore"):
        if omega is not None:
            return at_allocation(problem, omega, width, deadline)
        if not exact.is_communicating(problem.transitions):
            raise InputError("transitions", "T* needs a communicating MDP (Assumption 3.1)")
        return over_allocations(problem, width, deadline)


def _checked(problem: Problem, evidence: Evidence, tolerance: Scalar) -> CharacteristicTime:
    """Each side that fails its check, as float error can make it, gives way to a weaker one."""
    omega = evidence.omega
    witnesses, potential = evidence.witnesses(), evidence.potential
    try:
        lower = check.lower_bound(problem, omega, witnesses, potential)
    except CertificateError:
        witnesses, lower = [], ZERO
    if not witnesses:
        witnesses, potential = evidence.plain_witnesses(), potential and [0.0] * problem.states
        lower = check.lower_bound(problem, omega, witnesses, potential)
    proof: Proof | None = None
    upper: Extended = INF
    if not isinstance(lower, Infinity):
        with suppress(CertificateError, ValidationError):
            if (found := evidence.proof()) is not None:
                proof, upper = found, check.upper_bound(problem, omega, found)
        if not _is_within(lower, upper, tolerance) and (relaxed := check.upper_bound(problem, omega, None)) < upper:
            proof, upper = None, relaxed
    lower, upper = _shortened(lower, 0), _shortened(upper, 1)
    certificate = Certificate(format=FORMAT, witnesses=witnesses, potential=potential, proof=proof)
    return CharacteristicTime(lower, upper, _is_within(lower, upper, tolerance), omega, certificate)


def _unchecked(evidence: Evidence, tolerance: Scalar) -> FloatTime:
    lower, upper = evidence.lower, evidence.upper
    if not (lower == upper or upper - lower <= lower * float(arrays.positive(tolerance, "tolerance"))):
        raise AccuracyError(
            f"the search only reached {lower:.6g} ≤ T ≤ {upper:.6g}; allow a larger tolerance or more time,"
            " or use the exact backend, which reports a wide enclosure"
        )
    return FloatTime(lower, to_floats(evidence.omega))


def _is_within(lower: Extended, upper: Extended, tolerance: Scalar) -> bool:
    if isinstance(lower, Infinity) or isinstance(upper, Infinity):
        return isinstance(lower, Infinity)
    return upper - lower <= lower * arrays.positive(tolerance, "tolerance")


def _shortened(bound: Extended, end: int) -> Extended:
    """Rounded outward: down for end 0, and up for end 1."""
    return bound if isinstance(bound, Infinity) else Fraction(enclose(bound).decimals(_DIGITS)[end])
