"""The schema of an episodic problem file."""

from typing import Literal

from pydantic import Field

from pacmdp.model.files.common import CommonFile, Given, Number, Row


class EpisodicFile(CommonFile):
    """An episodic exploration problem. A key is required only by the quantities that use it."""

    kind: Literal["episodic"]
    transitions: Given[list[list[list[Row]]]] = Field(None, description="P_h(s'|s,a) as [h][s][a][s']")
    start: Given[Row] = Field(None, description="The law of the first state; by default all on start_state")
    rewards: Given[list[list[list[Number]]]] = Field(None, description="r_h(s,a) in [0, 1] as [h][s][a]")
    counts: Given[list[list[list[Row]]]] = Field(None, description="Observed transitions as [h][s][a][s']")
    setting: Given[Literal["agnostic", "free"]] = None
    reward_count: Given[int] = Field(None, description="The size of the agnostic reward class; 1 by default")
