"""Checks a saved result of `compute` for T, T-star or U-star against a problem."""

import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from pacmdp import exact
from pacmdp.certified.allocation_check import check_allocation
from pacmdp.certified.characteristic.certificate import CertificateError, read_certificate, require
from pacmdp.certified.characteristic.check import Bounds, check_certificate
from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.problem import Problem
from pacmdp.numeric.enclosure import DEFAULT_BITS, Enclosure, precision
from pacmdp.numeric.rational import INF, Extended, Infinity, Matrix, brief, rational, text


class Verdict(NamedTuple):
    """`reason` says why the result is not proved, and is None if it is."""

    quantity: str
    value: Any
    reason: str | None

    @property
    def valid(self) -> bool:
        return self.reason is None

    def __bool__(self) -> bool:
        return self.valid


def check_result(problem: Problem, result: object) -> Verdict:
    """Whether the evidence in `result`, the parsed JSON of an exact `compute`, proves its value for this problem."""
    if not isinstance(result, Mapping) or "value" not in result:
        raise InputError("result", 'expected the JSON object that `compute` writes, with its "value"')
    if not result.keys() & {"certificate", "potential"}:
        raise InputError("result", "has no certificate; T, T-star and U-star give one with the exact backend")
    claimed = _claimed(result["value"])
    value = dict(sorted(result["value"].items())) if isinstance(result["value"], Mapping) else result["value"]
    certificate = read_certificate(result["certificate"]) if "certificate" in result else None
    quantity = "U-star" if certificate is None else "T" if certificate.potential is None else "T-star"
    try:
        if certificate is None:
            _check_u_star(problem, result, claimed)
        else:
            proved = check_certificate(
                problem, problem.omega if quantity == "T" else _omega(problem, result), certificate
            )
            require(
                claimed.lower <= proved.lower and proved.upper <= claimed.upper,
                f"the certificate only places it between {brief(proved.lower)} and {brief(proved.upper)}",
            )
    except CertificateError as error:
        return Verdict(quantity, value, str(error))
    return Verdict(quantity, value, None)


def _claimed(value: object) -> Bounds:
    def number(raw: object, place: str) -> Extended:
        return INF if raw == text(INF) else rational(raw, place)

    if not isinstance(value, Mapping):
        return Bounds(*[number(value, "value")] * 2)
    if value.keys() != {"lower", "upper"}:
        raise InputError("value", f'expected a number, or "lower" and "upper", got {reprlib.repr(value)}')
    ends = Bounds(number(value["lower"], "value.lower"), number(value["upper"], "value.upper"))
    if ends.lower > ends.upper:
        raise InputError("value", "its lower end exceeds its upper end")
    return ends


def _omega(problem: Problem, result: Mapping[str, Any]) -> Matrix:
    shape = arrays.table_shape(result.get("omega"), "omega")
    require(shape == problem.shape, "omega has other numbers of states and actions than the problem")
    return arrays.joint_law(result["omega"], "omega", *shape)


def _check_u_star(problem: Problem, result: Mapping[str, Any], claimed: Bounds) -> None:
    lower, upper = claimed
    if isinstance(lower, Infinity):
        value: Enclosure | Infinity = INF
    elif isinstance(upper, Infinity):
        raise InputError("value", "an enclosure of U* has two finite ends")
    else:
        value = Enclosure(lower, upper)
    # Balls make the demands enclosures, which must be narrower than the claim.
    digits = value.width.denominator.bit_length() + int(upper).bit_length() if isinstance(value, Enclosure) else 0
    with precision(DEFAULT_BITS + 2 * digits):
        holds = check_allocation(
            problem.transitions, exact.demands(problem), value, _omega(problem, result), result["potential"]
        )
    require(holds, "omega and the potential do not prove this value")
