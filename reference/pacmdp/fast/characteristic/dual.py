"""The endpoint dual: a convex upper bound over the alternatives whose visits d lie in a box.

For any v, α ≥ 0 and λ ≥ 0, an alternative of cost at most c has b·d + λ(gap - 2ε) ≤ F, where

    F = v(start) + αc - 2ελ + Σ_s max over x in {lo_s, hi_s} of f_s(x),
    f_s(x) = x(b_s - v_s) + λ gain_s(x) + max_q [γx q·v - α w_s KL(P_s ‖ q)].

F is convex in the point (v, α, λ). A barrier smooths both maxima for Newton's method.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv

from pacmdp.fast.characteristic.cases import ROUNDING, Case
from pacmdp.fast.characteristic.rows import normalising_slack
from pacmdp.numeric.compiled import compiled
from pacmdp.numeric.floats import Floats

_MAX_STEPS = 150


class Evaluation(NamedTuple):
    """F at one point, and the relaxed alternative that answers it."""

    point: Floats
    bound: float
    """F, rounded up by more than its float error."""
    smoothed: float
    gradient: Floats
    hessian: Floats
    slacks: Floats
    """`[end][s]`: how far the multiplier of Σq = 1 lies above γx max v."""
    terms: Floats
    """`[end][s]`: f_s at each end."""
    shares: Floats
    """`[end][s]`: the weight of each end in the smoothed maximum."""
    rows: Floats
    """`[end][s][s']`: the maximising q at each end."""


class Dual:
    """F for one case, cost level, box `[end][s]` and objective b."""

    def __init__(self, case: Case, level: float, box: Floats, objective: Floats | None) -> None:
        """Without an objective, b = 0 and λ stays fixed: then F ≤ 0 says that the box is empty."""
        self.case, self.box = case, box
        size = len(case.low)
        self._moving = size + 1 if objective is None else size + 2
        self._gains = case.gains(box)
        self._offsets = np.zeros_like(box) if objective is None else box * objective
        self._linear = np.append(case.chain.identity[case.start], [level, -case.chain.separation])
        horizon = max(float(box[1].sum()), 1 / (1 - case.chain.gamma))
        self._errors = ROUNDING * np.append(np.full(size, horizon), [level, horizon**2])

    def at(self, point: Floats, barrier: float) -> Evaluation:
        chain, size = self.case.chain, len(point) - 2
        gradient, hessian = self._linear.copy(), np.zeros((size + 2, size + 2))
        outputs, rows = np.empty((3, 2, size)), np.empty((2, size, size))
        bound, smoothed = _add_states(
            chain.rows, chain.weights, chain.gamma, self.box, self._gains, self._offsets,
            point, barrier, gradient, hessian, outputs, rows,
        )  # fmt: skip
        linear = float(self._linear @ point)
        bound += linear + self.error(point)
        slacks, terms, shares = outputs
        return Evaluation(point, bound, smoothed + linear, gradient, hessian, slacks, terms, shares, rows)

    def error(self, point: Floats) -> float:
        """The float error allowed for in F."""
        return float(self._errors @ np.abs(point))

    def minimise(self, point: Floats, scale: float, goal: float, accuracy: float) -> Evaluation:
        """Follows the barrier path from `point`, where F is about `scale` above its minimum.

        Stops at F ≤ goal, or when F is within `accuracy`·(F - goal) of its minimum.
        """
        terms = 2 * len(point)
        barrier = scale / terms
        best = current = self.at(point, barrier)
        for _ in range(_MAX_STEPS):
            if best.bound <= goal:
                break
            improved = self._newton_step(current, barrier)
            if improved is None:
                if terms * barrier <= max(accuracy * (best.bound - goal), self.error(best.point)):
                    break
                barrier /= 6
                improved = self.at(current.point, barrier)
            current = improved
            if current.bound < best.bound + barrier:
                best = current
        return best

    def _newton_step(self, current: Evaluation, barrier: float) -> Evaluation | None:
        """None once the point is central for this barrier, or no step helps."""
        moving = self._moving
        step = np.zeros(len(current.point))
        # LAPACK directly: at these sizes NumPy's wrapper costs more than the solve.
        _, _, step[:moving], singular = dgesv(current.hessian[:moving, :moving], -current.gradient[:moving])
        decrease = -float(step @ current.gradient)
        if singular or not decrease > barrier / 4:
            return None
        shrinking = -min(step[-1] / current.point[-1], step[-2] / current.point[-2])
        length = 0.9 / max(shrinking, 0.9)
        for _ in range(30):
            trial = self.at(current.point + length * step, barrier)
            if trial.smoothed <= current.smoothed - 0.05 * length * decrease:
                return trial
            length /= 4
        return None


@compiled
def _add_states(
    rows: Floats,
    weights: Floats,
    gamma: float,
    box: Floats,
    gains: Floats,
    offsets: Floats,
    point: Floats,
    barrier: float,
    gradient: Floats,
    hessian: Floats,
    outputs: Floats,
    maximisers: Floats,
) -> tuple[float, float]:
    """The sum over states in F, and its smoothed form, whose derivatives it adds in place."""
    size = len(weights)
    alpha, lam = point[size], point[size + 1]
    slacks, terms, shares = outputs[0], outputs[1], outputs[2]
    top = point[0]
    for j in range(size):
        top = max(top, point[j])
    # Every next state gets this much extra mass, which smooths the jump off the support.
    extra = barrier / size
    masses, drops, smooth = np.zeros(size), np.zeros(size), np.zeros(2)
    slopes, pulls = np.zeros((2, size + 2)), np.zeros(size + 2)
    bound, smoothed = 0.0, -barrier * math.log(alpha * lam)
    for k in range(size, size + 2):
        gradient[k] -= barrier / point[k]
        hessian[k, k] += barrier / point[k] ** 2
    for s in range(size):
        price = alpha * weights[s]
        for j in range(size):
            masses[j] = price * rows[s, j] + extra
        for end in range(2):
            x = box[end, s]
            for j in range(size):
                drops[j] = gamma * x * (top - point[j])
            slack = normalising_slack(masses, drops)
            divergence = logs = 0.0
            for j in range(size):
                room = slack + drops[j]
                maximisers[end, s, j] = masses[j] / room
                slopes[end, j] = gamma * x * masses[j] / room
                logs += math.log(room)
                if price > 0 and rows[s, j] > 0:
                    change = (slack - price + drops[j]) / price
                    ratio = math.log1p(change) if change > -0.5 else math.log(room / price)
                    divergence += rows[s, j] * ratio
            slopes[end, s] -= x
            slopes[end, size] = -weights[s] * divergence
            slopes[end, size + 1] = gains[end, s]
            slacks[end, s] = slack
            terms[end, s] = (
                offsets[end, s] + lam * gains[end, s] + x * (gamma * top - point[s])
                + (slack - price) - price * divergence
            )  # fmt: skip
            smooth[end] = terms[end, s] - extra * logs
        half = (smooth[1] - smooth[0]) / 2
        radius = math.sqrt(half * half + barrier * barrier)
        lesser = (barrier + barrier * barrier / (radius + abs(half))) / (2 * (barrier + radius))
        shares[0, s] = lesser if half > 0 else 1 - lesser
        shares[1, s] = 1 - lesser if half > 0 else lesser
        bound += max(terms[0, s], terms[1, s])
        smoothed += (smooth[0] + smooth[1]) / 2 + radius - barrier * math.log(barrier + radius)
        for k in range(size + 2):
            gradient[k] += shares[0, s] * slopes[0, k] + shares[1, s] * slopes[1, k]
            pulls[k] = slopes[1, k] - slopes[0, k]
        bend = (lesser * (1 - lesser)) ** 2 / (barrier * (lesser**2 + (1 - lesser) ** 2))
        _add_outer(hessian, pulls, bend)
        for end in range(2):
            # A row's Hessian is a covariance under the weights q_j² / mass_j.
            reach, share = gamma * box[end, s], shares[end, s]
            total = mean = 0.0
            for j in range(size):
                pulls[j] = maximisers[end, s, j] ** 2 / masses[j]
                drops[j] = weights[s] * rows[s, j] / maximisers[end, s, j]
                total += pulls[j]
                mean += pulls[j] * drops[j]
            for j in range(size):
                centred = drops[j] - mean / total
                hessian[j, j] += share * reach * reach * pulls[j]
                hessian[j, size] += share * reach * pulls[j] * centred
                hessian[size, j] += share * reach * pulls[j] * centred
                hessian[size, size] += share * (
                    pulls[j] * centred**2 + weights[s] * rows[s, j] * extra / (alpha * masses[j])
                )
            pulls[size] = pulls[size + 1] = 0.0
            _add_outer(hessian, pulls, -share * reach * reach / total)
    # F is flat in v(s) where s is hardly visited. Damping stops the barrier from inflating it.
    for k in range(size):
        hessian[k, k] += 1e-13 * hessian[k, k] + barrier * ((1 - gamma) / (1 + lam)) ** 2
    return bound, smoothed


@compiled
def _add_outer(matrix: Floats, vector: Floats, factor: float) -> None:
    for i in range(len(vector)):
        scaled = factor * vector[i]
        for j in range(len(vector)):
            matrix[i, j] += scaled * vector[j]
