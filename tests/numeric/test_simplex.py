from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from pacmdp.numeric.rational import dot, transposed
from pacmdp.numeric.simplex import BoxedProgram, Infeasible


def vectors(size, low=-2, high=2):
    return st.tuples(*[st.integers(low, high).map(Fraction)] * size)


@settings(max_examples=300)
@given(st.integers(1, 3), st.integers(1, 6), st.data())
def test_every_answer_carries_its_proof(rows, size, data):
    columns = [data.draw(vectors(rows)) for _ in range(size)]
    right, upper, cost = data.draw(vectors(rows)), data.draw(vectors(size, 0, 3)), data.draw(vectors(size))
    start = data.draw(st.lists(st.integers(0, size + rows - 1), min_size=rows, max_size=rows))
    outcome = BoxedProgram([list(enumerate(column)) for column in columns], right, upper).minimise(cost, start)
    if isinstance(outcome, Infeasible):
        assert dot(outcome.ray, right) > dot(upper, [max(dot(outcome.ray, column), 0) for column in columns])
        return
    assert tuple(dot(row, outcome.x) for row in transposed(columns)) == right
    assert all(0 <= x <= bound for x, bound in zip(outcome.x, upper, strict=True))
    reduced = [min(price - dot(outcome.duals, column), 0) for price, column in zip(cost, columns, strict=True)]
    assert dot(cost, outcome.x) == outcome.value == dot(outcome.duals, right) + dot(upper, reduced)
