"""The schema of an episodic problem file."""

from typing import Literal, TypeAlias

from pydantic import Field

from pacmdp.model.files.common import CommonFile, Given, Index, Number, Row, Strict

ByTriple: TypeAlias = list[list[list[Number]]]
ByTransition: TypeAlias = list[list[list[Row]]]


class SizesEntry(Strict):
    states: int
    actions: int
    horizon: int


class LowerBoundEntry(Strict):
    """One MDP and one reward of the family of Appendix C."""

    leaves: int = Field(description="n, a power of 2")
    actions: int
    horizon: int
    exit_stage: int = Field(0, description="h' − 1, the stage at which to leave the root")
    leaf: int = Field(0, description="x' − 1, the leaf to reach")
    sink_rewards: list[Number] | None = Field(None, description="ν; by default 1 on the first n sinks, else 0")
    amplitude: Number | None = Field(None, description="ε₀; by default 1/(8H)")
    tilts: list[list[list[list[Number]]]] | None = Field(
        None, description="[h][leaf][a][sink] in [−1, 1], each row summing to 0; by default drawn from seed"
    )
    seed: int = 0


class EpisodicFile(CommonFile):
    """An episodic exploration problem. A key is required only by the quantities that use it."""

    kind: Literal["episodic"]
    transitions: Given[ByTransition] = Field(None, description="P_h(s'|s,a) as [h][s][a][s']")
    start: Given[Row] = Field(None, description="The law of the first state; by default all on start_state")
    rewards: Given[ByTriple] = Field(None, description="r_h(s,a) in [0, 1] as [h][s][a]")
    counts: Given[ByTransition] = Field(None, description="Observed transitions as [h][s][a][s']")
    setting: Given[Literal["agnostic", "free"]] = None
    reward_count: Given[int] = Field(None, description="The size of the agnostic reward class; 1 by default")
    sizes: Given[SizesEntry] = Field(None, description="S, A and H, for a file with no array that shows them")
    policy: Given[list[list[Index] | list[Row]]] = Field(None, description="[h][s], or π_h(a|s) as [h][s][a]")
    occupancy: Given[ByTransition] = Field(None, description="μ_h(s,a,s'): the iterate of mirror descent")
    comparator: Given[ByTransition] = Field(None, description="The u of D(u‖μ), shaped like occupancy")
    reward_sequence: Given[list[ByTriple]] = Field(None, description="One reward per round, as [t][h][s][a]")
    iterates: Given[list[ByTransition]] = Field(None, description="One μ per round, as [t][h][s][a][s']")
    eta: Given[Number] = Field(None, description="The step size; by default the paper's")
    significance: Given[Number] = Field(None, description="ω of Definition 4.1; by default the paper's")
    logarithm: Given[Number] = Field(None, description="A number to use in place of ℓ₀")
    lower_bound: Given[LowerBoundEntry] = Field(None, description="Builds the transitions, and default rewards")
