"""The parts of the file schema that both kinds of problem share.

Pydantic checks the keys and supplies the JSON Schema. Values pass through it untouched: the model's
constructors validate them, for files and for Python alike.
"""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, SkipValidation
from typing_extensions import TypeAliasType

Value = TypeVar("Value")
Given = Annotated[Value | None, SkipValidation]

Number = TypeAliasType(
    "Number", Annotated[float | str, Field(description='A JSON number, or an exact string such as "7/10"')]
)
Index = TypeAliasType("Index", Annotated[int | str, Field(description="A number counted from 0, or a name")])
Row = TypeAliasType(
    "Row",
    Annotated[list[Number] | dict[str, Number], Field(description="Every entry, or the non-zero ones by key")],
)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class CommonFile(Strict):
    format: Literal["pacmdp/1"] = "pacmdp/1"
    states: Given[list[str]] = Field(None, description="A name for each state")
    actions: Given[list[str]] = Field(None, description="A name for each action")
    start_state: Given[Index] = Field(None, description="The first state; 0 by default")
    epsilon: Given[Number] = Field(None, description="The accuracy, above 0")
    delta: Given[Number] = Field(None, description="The failure probability, strictly between 0 and 1")
    reward_range: Given[list[Number]] = Field(None, description="[low, high]: rewards 0 and 1 in the user's units")
