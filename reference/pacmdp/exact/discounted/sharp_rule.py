"""The error bound of the sharp stopping rule, as docs/sharp-rule.md defines it."""

from collections.abc import Sequence
from fractions import Fraction

from pacmdp.exact.discounted.values import chain, resolvent
from pacmdp.model.mdp import MDP, Actions
from pacmdp.numeric.enclosure import Real, log, maximum, minimum, sqrt
from pacmdp.numeric.linear import product
from pacmdp.numeric.rational import INF, Infinity, Vector, difference, dot

Radius = Real | Infinity


def radius(visits: int, events: int, delta: Fraction) -> Radius:
    """k = log(2K√N/δ)/N, for N visits and K events."""
    return (log(events / delta) + log(4 * visits) / 2) / visits if visits else INF


def width(deviation: Real, reach: Real, radius: Radius) -> Real:
    """W(σ, R, k) = min(R, σ·√(2k) + k·R)."""
    if isinstance(radius, Infinity):
        return reach
    return minimum([reach, sqrt(2 * radius) * deviation + radius * reach])


def noise(empirical: MDP, policy: Actions, centre: Vector, half_widths: Vector, radii: Sequence[Radius]) -> list[Real]:
    """w_s: how far a row within radius k_s can move the mean of V̂_r, for any r in the box."""

    def distance(first: Vector, second: Vector) -> Fraction:
        gap = difference(first, second)
        return abs(dot(gap, centre)) + dot(map(abs, gap), half_widths)

    rows, visits = chain(empirical, policy), resolvent(empirical, policy)
    half_span = max(distance(first, second) for first in visits for second in visits) / 2
    found = []
    for row, onward, k in zip(rows, product(rows, visits), radii, strict=True):
        deviations = [distance(there, onward) for there in visits]
        spread = sqrt(dot(row, (deviation**2 for deviation in deviations)))
        found.append(width(minimum([spread, half_span]), max(deviations), k))
    return found


def error_bound(
    empirical: MDP, policy: Actions, centre: Vector, half_widths: Vector, radii: Sequence[Radius], margins: Vector
) -> Real:
    """B(u) = max u + max(F(u) − u)/(1 − γ) at the margins u, or γ·sp(r)/(1 − γ) if that is less."""
    gamma, excesses = empirical.gamma, []
    noises = noise(empirical, policy, centre, half_widths, radii)
    for row, w, k, margin in zip(chain(empirical, policy), noises, radii, margins, strict=True):
        mean = dot(row, margins)
        drift = width(sqrt(dot(row, ((u - mean) ** 2 for u in margins))), max(margins) - mean, k)
        excesses.append(gamma * (w + mean + drift) - margin)
    ends = [c + sign * h for c, h in zip(centre, half_widths, strict=True) for sign in (1, -1)]
    without_data = gamma * (max(ends) - min(ends)) / (1 - gamma)
    return minimum([max(margins) + maximum(excesses) / (1 - gamma), without_data])
