"""MR-NaS (Algorithm 1)."""

from typing import Final

import numpy as np

from pacmdp.agents.evaluation.navigation import allocate, communicates, sound_sampler
from pacmdp.agents.evaluation.sampler import Evidence, Sampler
from pacmdp.agents.evaluation.stepping import Forcing
from pacmdp.agents.evaluation.tasks import frequencies
from pacmdp.numeric.floats import Floats


def demands(evidence: Evidence, model: Floats) -> Floats:
    """The numerators of Eq. 6, up to a factor."""
    return evidence.tasks.squared_deviations(model)


def printed_plan(evidence: Evidence) -> Floats:
    """Line 2 on raw frequencies. While they do not communicate, Ω(M_t) is empty and the plan is uniform."""
    if not communicates(evidence.counts):
        return np.zeros(evidence.tasks.shape)
    model = frequencies(evidence.counts, 0.0)
    return allocate(model, demands(evidence, model), evidence.basis)


def smoothed_plan(evidence: Evidence) -> Floats:
    model = frequencies(evidence.counts, 1.0)
    return allocate(model, demands(evidence, model), evidence.basis)


AGENTS: Final = {
    "mr-nas": {
        "sound": sound_sampler(demands),
        "printed": Sampler(printed_plan, Forcing(alpha=0.99, beta=0.01)),
        "section-5": Sampler(printed_plan, Forcing(alpha=1.0, beta=0.0)),
        "authors": Sampler(
            smoothed_plan, Forcing(alpha=0.99, beta=0.01, least=0.001), pseudo_count=1.0, joint_forcing=True
        ),
    }
}
