"""The error bound of the sharp rule in float64. docs/sharp-rule.md has the proof, in this notation.

The search for the margins u may be as rough as it likes: the bound comes from checking them, and it
includes an allowance that covers the rounding error of that check.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Final

import numpy as np

from pacmdp.agents.evaluation.tasks import Task, Tasks, apply, box_responses, frequencies, resolve
from pacmdp.numeric.compiled import compiled_sums
from pacmdp.numeric.floats import UNIT_ROUNDOFF, Floats, Integers

_MOST_ROUNDS: Final = 200
_CLOSE_ENOUGH: Final = 1e-4


@dataclass(frozen=True)
class Certificate:
    """For each box of one target: a bound on ‖V − V̂‖∞, and the margins u, as `[box][s]`, that show it."""

    bounds: Floats
    margins: Floats


class SharpBound:
    """With probability 1 − δ, at all times at once, every target's error is at most this bound."""

    def __init__(self, tasks: Tasks, delta: Fraction) -> None:
        self.tasks = tasks
        events = tasks.shape[0] * sum(task.corners for task in tasks.all)
        self._confidence = log_inverse(delta / events)

    def __call__(self, counts: Integers) -> Floats:
        """The bound of each target."""
        return np.array([certificate.bounds.max() for certificate in self.certificates(counts)])

    def certificates(self, counts: Integers) -> list[Certificate]:
        model, radii = frequencies(counts, 0.0), self.radii(counts.sum(axis=2))
        return [certify(self.tasks, task, model, radii) for task in self.tasks.all]

    def radii(self, visits: Integers) -> Floats:
        """k = log(2K√N/δ)/N for each pair; ∞ where N = 0."""
        seen = np.maximum(visits, 1)
        return np.where(visits > 0, (self._confidence + np.log(4.0 * seen) / 2) / seen, np.inf)


def certify(tasks: Tasks, task: Task, model: Floats, radii: Floats) -> Certificate:
    """Lemma 4 for one target, around `model`, with a radius for each pair."""
    chain, visits = resolve(model, task.actions, tasks.gamma, tasks.leak)
    on_policy = radii[np.arange(len(chain)), task.actions]
    return Certificate(*_certify(chain, visits, on_policy, task.centres, task.half_widths, tasks.gamma, tasks.leak))


def log_inverse(probability: Fraction) -> float:
    """log(1/p) to a few units in the last place, even where p is too small for a float."""
    halvings = max(0, probability.denominator.bit_length() - probability.numerator.bit_length() - 1)
    return halvings * math.log(2) - math.log(probability * 2**halvings)


@compiled_sums
def allowance(states: int, size: float, leak: float) -> float:
    """What rounding can take off the bound, through sums of numbers up to `size`."""
    return 64 * (states + 16) * UNIT_ROUNDOFF * size / leak


@compiled_sums
def _certify(
    chain: Floats, visits: Floats, radii: Floats, centres: Floats, half_widths: Floats, gamma: float, leak: float
) -> tuple[Floats, Floats]:
    states = len(chain)
    identity, residual = np.zeros((states, states)), 0.0
    for s in range(states):
        identity[s, s] = 1.0
        residual = max(residual, _residual(chain, visits, gamma, s))
    spread, diameters = box_responses(chain, visits, half_widths), box_responses(identity, visits, half_widths)

    bounds, margins, noise = np.empty(len(centres)), np.empty(centres.shape), np.empty(states)
    for i in range(len(centres)):
        value = apply(visits, centres[i])
        onward = apply(chain, value)
        span, highest, lowest = 0.0, -np.inf, np.inf
        for s in range(states):
            highest = max(highest, centres[i, s] + half_widths[s])
            lowest = min(lowest, centres[i, s] - half_widths[s])
            for j in range(states):
                span = max(span, abs(value[j] - value[s]) + diameters[s, j])
        for s in range(states):
            variance = reach = 0.0
            for j in range(states):
                deviation = abs(value[j] - onward[s]) + spread[s, j]
                variance += chain[s, j] * deviation * deviation
                reach = max(reach, deviation)
            noise[s] = _width(min(math.sqrt(variance), span / 2), reach, radii[s])
        checked, size = _best_margins(chain, visits, radii, noise, gamma, leak, margins[i])
        least = min(checked + allowance(states, size, leak), gamma * (highest - lowest) / leak)
        bounds[i] = least + residual / leak + allowance(states, 1 / leak, leak)
    return bounds, margins


@compiled_sums
def _best_margins(
    chain: Floats, visits: Floats, radii: Floats, noise: Floats, gamma: float, leak: float, best: Floats
) -> tuple[float, float]:
    """The least max u + max(F(u) − u)/(1 − γ) found, and ‖u‖∞ there; u goes to `best`."""
    states = len(chain)
    margins, excess = np.zeros(states), np.empty(states)
    least, size, last_spread, solving = np.inf, 0.0, np.inf, True
    for _ in range(_MOST_ROUNDS):
        onward = apply(chain, margins)
        top, largest, most, fewest = -np.inf, 0.0, -np.inf, np.inf
        for s in range(states):
            top, largest = max(top, margins[s]), max(largest, abs(margins[s]))
        for s in range(states):
            variance = 0.0
            for j in range(states):
                variance += chain[s, j] * (margins[j] - onward[s]) ** 2
            drift = _width(math.sqrt(variance), max(top - onward[s], 0.0), radii[s])
            excess[s] = gamma * (noise[s] + onward[s] + drift) - margins[s]
            most, fewest = max(most, excess[s]), min(fewest, excess[s])
        if top + most / leak < least:
            least, size = top + most / leak, largest
            for s in range(states):
                best[s] = margins[s]
        if most - fewest <= _CLOSE_ENOUGH * leak * least:
            break
        # Solving with Ĝ converges in a few rounds if the balls are small. Plain iteration always does.
        if solving and most - fewest > 0.9 * last_spread:
            solving = False
            for s in range(states):
                margins[s] = best[s]
        else:
            step = apply(visits, excess) if solving else excess
            for s in range(states):
                margins[s] += step[s]
        last_spread = most - fewest
    return least, size


@compiled_sums
def _width(deviation: float, reach: float, radius: float) -> float:
    """Lemma 3: how far a mean can rise within a KL ball. From radius 1 on, `reach` is the smaller term."""
    return reach if radius >= 1 else min(reach, math.sqrt(2 * radius) * deviation + radius * reach)


@compiled_sums
def _residual(chain: Floats, visits: Floats, gamma: float, state: int) -> float:
    """The ℓ₁ norm of one row of I + γ·P̂·Ĝ − Ĝ, which only rounding keeps from 0."""
    states = len(chain)
    row = np.zeros(states)
    row[state] = 1.0
    for j in range(states):
        weight = gamma * chain[state, j]
        if weight != 0:
            for k in range(states):
                row[k] += weight * visits[j, k]
    total = 0.0
    for k in range(states):
        total += abs(row[k] - visits[state, k])
    return total
