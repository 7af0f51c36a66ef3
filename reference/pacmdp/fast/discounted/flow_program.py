"""The linear program behind U*, handed to HiGHS: the least Σn over flow-conserving n ≥ c."""

import numpy as np

from pacmdp.numeric.floats import Floats
from pacmdp.numeric.highs import FloatProgram, Suggestion


def flow_matrix(transitions: Floats) -> Floats:
    """Outflow less inflow at each state, per visit to each pair, as (S, S·A).

    A pair's outflow is summed over other states, since 1 − P(s|s,a) would lose a rare exit.
    """
    states = np.arange(len(transitions))
    net = -transitions
    net[states, :, states] = 0
    net[states, :, states] = -net.sum(axis=2)
    return net.reshape(-1, len(states)).T


def suggest_extra_visits(flows: Floats, needs: Floats) -> tuple[Suggestion, FloatProgram]:
    """Solve for n − c. `needs` is c, flat and scaled to about 1. State 0's balance follows from the others."""
    missing = -(flows[1:] @ needs)
    program = FloatProgram(flows[1:], missing, missing, np.inf)
    return program.minimise(np.ones(len(needs))), program
