"""The schema of a discounted problem file."""

from typing import Annotated, Literal

from pydantic import Field, SkipValidation

from pacmdp.model.files.common import CommonFile, Given, Index, Number, Row, Strict


class FreeSet(Strict):
    """Every reward in [0, 1]^S."""

    kind: Literal["free"]


class FiniteSet(Strict):
    """The listed rewards, each a vector over states in [0, 1]."""

    kind: Literal["finite"]
    vectors: SkipValidation[list[list[Number]]]


class PolytopeSet(Strict):
    """The rewards r in [0, 1]^S with A r <= b."""

    kind: Literal["polytope"]
    A: SkipValidation[list[list[Number]]]
    b: SkipValidation[list[Number]]


class BallSet(Strict):
    """The rewards in [0, 1]^S within `radius` of `center`."""

    kind: Literal["ball"]
    center: SkipValidation[list[Number]]
    radius: SkipValidation[Number]
    norm: SkipValidation[Literal[1, 2, "inf"]] = 2


class TargetEntry(Strict):
    """A policy, and the rewards to evaluate it on."""

    policy: SkipValidation[list[Index] | list[Row]] = Field(description="An action per state, or [s][a]")
    rewards: Annotated[FreeSet | FiniteSet | PolytopeSet | BallSet, Field(discriminator="kind")] | None = None


class DiscountedFile(CommonFile):
    """A discounted policy-evaluation problem. A key is required only by the quantities that use it."""

    kind: Literal["discounted"] = "discounted"
    transitions: Given[list[list[Row]]] = Field(None, description="P(s'|s,a) as [s][a][s']")
    gamma: Given[Number] = Field(None, description="The discount, strictly between 0 and 1")
    targets: list[TargetEntry] | None = None
    omega: Given[list[list[Number]]] = Field(None, description="An allocation as [s][a], summing to 1")
    counts: Given[list[list[Row]]] = Field(None, description="Observed transitions as [s][a][s']")
    rewards: Given[list[list[Number]]] = Field(None, description="r(s,a) in [0, 1] as [s][a]")
    alternative: Given[list[list[Row]]] = Field(None, description="A second kernel, shaped like transitions")
