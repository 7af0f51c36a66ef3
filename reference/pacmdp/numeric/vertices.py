"""The vertices of a polytope, exactly, by the double description method."""

from collections.abc import Iterator
from fractions import Fraction
from math import gcd, lcm

from pacmdp.numeric.rational import Matrix, Vector

_Ray = tuple[tuple[int, ...], int]
"""An extreme ray (x, t) of the cone A·x ≤ b·t, and the constraints tight on it, as bits."""


def vertices(a: Matrix, b: Vector, limit: int) -> Matrix | None:
    """The vertices of the bounded set {x ≥ 0 : a·x ≤ b}; None if some stage has over `limit` of them."""
    size = len(a[0]) + 1
    rays = [(tuple(int(i == j) for j in range(size)), (1 << size) - 1 - (1 << i)) for i in range(size)]
    for number, (row, bound) in enumerate(zip(a, b, strict=True), start=size):
        common = lcm(*(entry.denominator for entry in (*row, bound)))
        normal = [int(entry * common) for entry in (*row, -bound)]
        cut = []
        for ray in _after_cut(rays, normal, number):
            cut.append(ray)
            if len(cut) > limit:
                return None
        rays = cut
    return tuple(sorted(tuple(Fraction(x, ray[-1]) for x in ray[:-1]) for ray, _ in rays))


def _after_cut(rays: list[_Ray], normal: list[int], number: int) -> Iterator[_Ray]:
    """The rays with normal·x ≤ 0, and one new ray for each edge that the cut crosses."""
    heights = [sum(n * x for n, x in zip(normal, ray, strict=True)) for ray, _ in rays]
    for (ray, tight), height in zip(rays, heights, strict=True):
        if height <= 0:
            yield ray, tight | (height == 0) << number
    on_face = [sum(1 << i for i, (_, tight) in enumerate(rays) if tight >> k & 1) for k in range(number)]
    inside = [j for j, height in enumerate(heights) if height < 0]
    for i in (i for i, height in enumerate(heights) if height > 0):
        for j in inside:
            shared = rays[i][1] & rays[j][1]
            if shared.bit_count() < len(normal) - 2:
                continue
            # Two rays span an edge exactly when no third one lies on every face that they share.
            members = (1 << len(rays)) - 1
            for k in range(number):
                if shared >> k & 1:
                    members &= on_face[k]
            if members.bit_count() == 2:
                crossing = [heights[i] * y - heights[j] * x for x, y in zip(rays[i][0], rays[j][0], strict=True)]
                divisor = gcd(*crossing)
                yield tuple(x // divisor for x in crossing), shared | 1 << number
