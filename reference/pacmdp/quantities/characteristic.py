"""The characteristic times T_ε and T*."""

from typing import Any

from pacmdp.certified import characteristic
from pacmdp.model.problem import Problem
from pacmdp.quantities.table import Answer, Options, Quantity


def _limits(options: Options) -> dict[str, Any]:
    asked = {"tolerance": options.tolerance, "time_limit": options.time_limit}
    return {name: value for name, value in asked.items() if value is not None}


def _time(problem: Problem, options: Options) -> Answer:
    found = characteristic.characteristic_time(problem, problem.omega, **_limits(options))
    return Answer(found.value, {"width_met": found.width_met, "certificate": found.certificate})


def _optimal_time(problem: Problem, options: Options) -> Answer:
    found = characteristic.optimal_time(problem, **_limits(options))
    return Answer(found.value, {"width_met": found.width_met, "omega": found.omega, "certificate": found.certificate})


def _float_time(problem: Problem, options: Options) -> Answer:
    return Answer(characteristic.float_characteristic_time(problem, problem.omega, **_limits(options)).value)


def _float_optimal_time(problem: Problem, options: Options) -> Answer:
    found = characteristic.float_optimal_time(problem, **_limits(options))
    return Answer(found.value, {"omega": found.omega})


QUANTITIES = [
    Quantity("T", "discounted", "T_ε at omega, with a certificate", _time, _float_time, searches=True),
    Quantity(
        "T-star",
        "discounted",
        "The least T_ε over navigable allocations, with omega and a certificate",
        _optimal_time,
        _float_optimal_time,
        searches=True,
    ),
]
