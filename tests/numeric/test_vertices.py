from fractions import Fraction
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from pacmdp.numeric.linear import rank, solve
from pacmdp.numeric.rational import ONE, ZERO, dot, identity
from pacmdp.numeric.vertices import vertices

SMALL = st.integers(-2, 3).map(Fraction)


@given(st.integers(1, 4).flatmap(lambda n: st.lists(st.tuples(st.tuples(*[SMALL] * n), SMALL), min_size=1, max_size=3)))
def test_vertices_are_the_feasible_meetings_of_independent_faces(cuts):
    size = len(cuts[0][0])
    faces = [*cuts, *((row, ONE) for row in identity(size))]
    every = faces + [(tuple(-x for x in row), ZERO) for row in identity(size)]
    meetings = {
        solve(*zip(*chosen, strict=True))
        for chosen in combinations(every, size)
        if rank(row for row, _ in chosen) == size
    }
    expected = sorted(x for x in meetings if all(dot(row, x) <= bound for row, bound in every))
    assert list(vertices(*zip(*faces, strict=True), 1000)) == expected


def test_too_many_vertices_give_none():
    assert len(vertices(identity(6), (ONE,) * 6, 64)) == 64
    assert vertices(identity(40), (ONE,) * 40, 64) is None
