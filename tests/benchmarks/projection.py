"""The compiled step of Eq. 13 against CVXPY's two forms, in the middle of a run at the printed constants.

Our time is that of a whole episode, which holds one projection, one trajectory and the score. CVXPY is timed
on steps of the same run, and both answers to those steps are judged by the certified duality gap.
"""

import time
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from pacmdp.agents.exploration import schedule
from pacmdp.agents.exploration.learner import new_learner
from pacmdp.agents.exploration.simulation import Simulation
from pacmdp.certified.projection import certified_projection
from pacmdp.exact.episodic import confidence_set
from pacmdp.fast.episodic.projection_program import projection_program, solve_projection_program
from pacmdp.fast.episodic.projection_step import last_step
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.convex import cp, optimal_value

CASES = [(Sizes(2, 2, 2), 10**6, 20), (Sizes(5, 2, 5), 10**5, 10), (Sizes(10, 4, 10), 10**5, 3)]


def timed(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def exactly(array):
    return np.vectorize(Fraction, otypes=[object])(array).tolist()


def mid_run(sizes, episodes, start):
    """A run on a random model with about three next states a row, and its CPU seconds per episode."""
    rng = np.random.default_rng(0)
    weights = rng.random((*sizes.shape, sizes.states))
    weights *= (rng.random(weights.shape) < 2 / sizes.states) | (weights == weights.max(axis=3, keepdims=True))
    first = rng.dirichlet(np.ones(sizes.states))
    steering = replace(schedule(sizes, epsilon="1/2", delta="1/10", variant="printed").steering, start=start)
    run = Simulation(first, weights / weights.sum(axis=3, keepdims=True), new_learner(sizes.shape, steering), rng)
    run.run(episodes)
    return run, timed(lambda: run.run(episodes // 5))[0] / (episodes // 5)


def compare(sizes, episodes, steps):
    run, ours = mid_run(sizes, episodes, "free")
    learner, p, shape = run.learner, run.learner.iterate, (*sizes.shape, sizes.states)
    rows = (sizes.triples, sizes.states)
    parameters = [cp.Parameter(rows, pos=True), cp.Parameter(sizes.triples), cp.Parameter(rows), cp.Parameter(rows)]
    program, _ = projection_program(sizes, *parameters)
    rebuilt, reused, gaps = [], [], []
    for _ in range(steps):
        law, reward = p.law.copy(), learner.reward[:-1].reshape(sizes.shape).copy()
        previous = (p.mass[:-1, None] * law[:-1]).reshape(shape)
        run.run(1)
        step, lower, upper = last_step(p, law), p.lower[:-1].reshape(shape), p.upper[:-1].reshape(shape)
        seconds, theirs = timed(partial(solve_projection_program, previous, reward, learner.eta, lower, upper))
        rebuilt.append(seconds)
        for parameter, value in zip(parameters, (previous, learner.eta * reward, lower, upper), strict=True):
            parameter.value = value.reshape(parameter.shape)
        reused.append(timed(lambda: optimal_value(program))[0])
        boxes = confidence_set(learner.transition_counts().tolist(), Fraction(learner.logarithm))
        problem = exactly(previous), exactly(reward), Fraction(learner.eta), boxes, None
        gaps.append([certified_projection(*problem, one).gap for one in (step, replace(step, occupancy=theirs))])
    our_gap, their_gap = np.max(np.array(gaps, dtype=float), axis=0)
    learned, fastest = mid_run(sizes, episodes, "learned")[1], min(np.median(rebuilt), np.median(reused[1:]))
    print(
        f"{sizes.states, sizes.actions, sizes.horizon}: ours {ours * 1e6:.2f} µs, gap {our_gap:.0e}; CVXPY rebuilt "
        f"{np.median(rebuilt) * 1e3:.1f} ms, parametrised {np.median(reused[1:]) * 1e3:.1f} ms, gap {their_gap:.0e}; "
        f"ratio {fastest / ours:,.0f}; with a learned start {learned * 1e6:.2f} µs, ratio {fastest / learned:,.0f}"
    )
    return our_gap < 1e-9 and fastest >= 1000 * max(ours, learned)


if __name__ == "__main__":
    met = [compare(*case) for case in CASES]
    raise SystemExit(not all(met))
