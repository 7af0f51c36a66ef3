"""The mirror-descent step of Eq. 13."""

from fractions import Fraction
from functools import partial
from typing import Final

from pacmdp.errors import AccuracyError
from pacmdp.exact import episodic as exact
from pacmdp.fast import episodic as fast
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_mdp import TransitionTable
from pacmdp.numeric.floats import to_floats
from pacmdp.quantities.episodic import eta_of, logarithm_of
from pacmdp.quantities.table import Answer, Options, Quantity

_DEFAULT_GAP: Final = Fraction(1, 10**12)


def _iterate(p: EpisodicProblem) -> TransitionTable:
    """The file's `occupancy`, else the uniform μ¹ of Algorithm 5."""
    if p.has("occupancy"):
        return p.occupancy
    return p.sizes.tabulate(lambda h, s, a: (Fraction(1, p.states**2 * p.actions),) * p.states)


def _certified(pinned: bool, p: EpisodicProblem, options: Options) -> Answer:
    from pacmdp.certified.projection import certified_projection

    boxes = exact.confidence_set(p.counts, logarithm_of(p))
    found = certified_projection(_iterate(p), p.rewards, eta_of(p), boxes, p.start if pinned else None)
    if found.gap > (options.tolerance or _DEFAULT_GAP):
        raise AccuracyError(f"the duality gap is {float(found.gap):.2g}; allow that with a larger tolerance")
    return Answer(found.step, {"objective": found.objective, "duality_gap": float(found.gap)})


def _in_floats(pinned: bool, p: EpisodicProblem, options: Options) -> Answer:
    from pacmdp.fast.episodic.projection_step import projection_step

    centre, radius = fast.empirical_kernel(p.counts), fast.confidence_radii(p.counts, float(logarithm_of(p)))
    previous, eta, start = to_floats(_iterate(p)), float(to_floats(eta_of(p))), p.start if pinned else None
    return Answer(projection_step(previous, p.rewards, eta, centre - radius, centre + radius, start).occupancy)


QUANTITIES = [
    Quantity(name, "episodic", summary, partial(_certified, pinned), partial(_in_floats, pinned), searches=True)
    for name, pinned, summary in (
        ("projection", False, "The step of Eq. 13 from `occupancy` for `rewards` and `counts`, as [h][s][a][s']"),
        ("pinned-projection", True, "The same step, with the start law added to Eq. 14"),
    )
]
