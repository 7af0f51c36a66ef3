"""The saved form of the evidence for an enclosure of T_ε or T*. docs/characteristic-time.md explains each field."""

from typing import Annotated, Any, Final, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, ValidationError

from pacmdp.errors import InputError, PacmdpError
from pacmdp.model.files.common import Strict

FORMAT: Final = "pacmdp-time/1"


class CertificateError(PacmdpError):
    """A well-formed certificate does not prove what it claims about this problem."""


class _Part(Strict):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)


class Split(_Part):
    """Cuts the box at d_state = at. The steps for the lower part come first."""

    step: Literal["split"] = "split"
    state: NonNegativeInt
    at: NonNegativeFloat


class DualPoint(_Part):
    """The multipliers v, α and λ, and each row's own multiplier at the two ends of the box."""

    v: list[float]
    alpha: NonNegativeFloat
    lam: NonNegativeFloat
    slacks: tuple[list[PositiveFloat], list[PositiveFloat]]


class Close(DualPoint):
    """Shows that the box holds no alternative within the level."""

    step: Literal["close"] = "close"


class Tighten(DualPoint):
    """Moves one end (0 lower, 1 upper) of d_state."""

    step: Literal["tighten"] = "tighten"
    state: NonNegativeInt
    end: Literal[0, 1]
    to: NonNegativeFloat


Step = Annotated[Split | Close | Tighten, Field(discriminator="step")]


class CaseProof(_Part):
    """The steps for one box of rewards, by start state. `high` is left out where it equals `low`."""

    low: list[str]
    high: list[str] | None = None
    steps: dict[int, list[Step]]


class TargetProof(_Part):
    """`visits[end][j][s]` bounds ∓ the visits to j from s, as `slacks` of the same shape show."""

    visits: tuple[list[list[float]], list[list[float]]]
    slacks: tuple[list[list[PositiveFloat]], list[list[PositiveFloat]]]
    cases: list[CaseProof]


class Proof(_Part):
    """Every alternative costs more than `level`. A target with no alternative needs no entry."""

    level: PositiveFloat
    targets: dict[int, TargetProof]


class Witness(_Part):
    """A member of Alt: the model with new rows, from next state to probability, for one target's actions.

    With `limit`, the rows cost nothing and move a value by exactly 2ε, so members of Alt come as near as one likes.
    """

    target: NonNegativeInt
    rows: list[dict[str, str]]
    share: PositiveFloat = 1.0
    limit: bool = False


class Certificate(_Part):
    """Witnesses bound the time below, and a proof bounds it above. Only T* has a potential."""

    format: Literal["pacmdp-time/1"]
    witnesses: list[Witness] = Field(repr=False)
    potential: list[float] | None = Field(None, repr=False)
    proof: Proof | None = Field(None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def read_certificate(document: object) -> Certificate:
    """The certificate in parsed JSON."""
    try:
        return Certificate.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
        raise InputError(f"certificate{place}", fault["msg"][0].lower() + fault["msg"][1:]) from None


def require(holds: bool, failure: str) -> None:
    if not holds:
        raise CertificateError(failure)
