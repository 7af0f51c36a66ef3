"""The audit's cases with their answers, as one file for projects that cannot run Python."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Final, Literal

from pydantic import Field, JsonValue

from pacmdp import exact
from pacmdp.model.files.common import Strict
from pacmdp.model.problem import Problem
from pacmdp.numeric.encoding import to_json
from pacmdp.oracle.cases import Case, cases, straddles
from pacmdp.oracle.comparing import approximate
from pacmdp.oracle.contracts import chosen, contracts

FORMAT: Final = "pacmdp-vectors/1"


class Vector(Strict):
    """One case. Passing it proves nothing about any other."""

    id: str = Field(description="kind/quantity/family, unique in the file")
    quantity: str
    aim: str = Field(description="The mistake that this family of problems aims at")
    problem: dict[str, JsonValue] = Field(description="A pacmdp/1 problem, whose numbers are exact in float64")
    expected: JsonValue = Field(description='Exact strings, {"lower", "upper"} enclosures, counts and booleans')
    expected_float: JsonValue = Field(description='The same in JSON numbers, with "inf" for infinity')
    acceptable: list[list[int]] | None = Field(None, description="For optimal-policy: every optimal action, by state")
    rtol: float = Field(description="An entry may be off by rtol * max(unit, the array's largest finite magnitude)")
    unit: float
    ill_conditioned: bool = Field(description="Whether a right formula may miss the tolerance in float64")


class VectorFile(Strict):
    """Test vectors for the quantities of `pacmdp compute`."""

    format: Literal["pacmdp-vectors/1"]
    seed: int
    cases: list[Vector]


def vectors(
    only: Iterable[str] | str | None = None,
    *,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """The file, as JSON. It leaves out answers that a reader could not judge by comparison."""
    names, written = chosen(only), []
    for done, name in enumerate(names):
        progress(done, len(names))
        written += [_vector(case) for case in _comparable(name, seed)]
    return VectorFile(format=FORMAT, seed=seed, cases=written).model_dump(exclude_unset=True)


def vectors_schema() -> dict[str, Any]:
    return (
        {"$schema": "https://json-schema.org/draft/2020-12/schema"} | VectorFile.model_json_schema() | {"title": FORMAT}
    )


def _comparable(name: str, seed: int) -> Iterator[Case]:
    for contract in contracts()[name]:
        if contract.terms.judge is None or name == "optimal-policy":
            fair = [case for case in cases(contract, seed) if case.reference is not None]
            for case in [*fair, *straddles(fair)]:
                is_open = contract.terms.open_rows is not None and contract.terms.open_rows(case.problem).any()
                if case.reference is not None and not is_open:
                    yield case


def _vector(case: Case) -> Vector:
    contract, problem, ties = case.contract, case.problem, {}
    if contract.terms.judge is not None:
        assert isinstance(problem, Problem)
        q = exact.action_value(problem.mdp, case.expected, problem.rewards)
        ties["acceptable"] = [[a for a, x in enumerate(row) if x == max(row)] for row in q]
    return Vector(
        id=f"{contract.kind}/{contract.name}/{case.label}",
        quantity=contract.name,
        aim=case.recipe.aim,
        problem=case.document,
        expected=case.expected,
        expected_float=to_json(approximate(case.expected)),
        rtol=float(f"{case.tolerance(None):.2g}"),
        unit=contract.terms.unit(problem),
        ill_conditioned=case.ill_conditioned,
        **ties,
    )
