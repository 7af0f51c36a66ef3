"""Small exact numbers, laws and kernels.

Each row comes from one draw of bytes, which keeps generation fast. Everything shrinks toward zeros, ones,
halves and deterministic rows.
"""

from fractions import Fraction
from typing import Final

from hypothesis import strategies as st

from pacmdp.model.kernel import Kernel
from pacmdp.numeric.rational import ONE, ZERO, Matrix, Vector, unit_vector

_WEIGHTS: Final = (0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4, 7, 9, 99)
_LEVELS: Final = tuple(
    map(
        Fraction,
        ("0", "0", "0", "0", "1", "1", "1", "1", "1/2", "1/2", "1/4", "3/4", "1/3", "2/3", "1/10", "9/10"),
    )
)


def one_of_fractions(*numbers: str) -> st.SearchStrategy[Fraction]:
    """One of the given numbers, shrinking toward the first."""
    return st.sampled_from([Fraction(number) for number in numbers])


def discounts() -> st.SearchStrategy[Fraction]:
    return one_of_fractions("1/2", "3/4", "9/10", "1/4", "2/3", "1/10", "99/100", "1/100", "999/1000")


def proportions() -> st.SearchStrategy[Fraction]:
    """Numbers strictly between 0 and 1."""
    return one_of_fractions("1/2", "1/4", "3/4", "1/10", "9/10", "1/3", "2/3", "1/100", "99/100", "1/1000")


def sixteenths(size: int) -> st.SearchStrategy[list[int]]:
    """That many integers, uniform on 0 to 15."""
    return st.binary(min_size=size, max_size=size).map(lambda drawn: [byte % 16 for byte in drawn])


def laws(size: int, *, positive: bool = False) -> st.SearchStrategy[Vector]:
    """Probability vectors: often with zeros, ties or a single atom, unless `positive`."""

    def law(drawn: list[int]) -> Vector:
        style, *levels = drawn
        weights = [max(_WEIGHTS[level], positive or style >= 12) for level in levels]
        if not positive and (style < 4 or not any(weights)):
            return unit_vector(size, levels.index(max(levels)))
        total = sum(weights)
        return tuple(Fraction(weight, total) if weight else ZERO for weight in weights)

    return sixteenths(size + 1).map(law)


def reward_vectors(size: int) -> st.SearchStrategy[Vector]:
    """Vectors in [0, 1]^size: zero, constant, one-hot, binary or on a grid."""

    def reward(drawn: list[int]) -> Vector:
        style, *levels = drawn
        if style < 3:
            return unit_vector(size, levels.index(max(levels)))
        if style < 6:
            return tuple(ONE if level >= 8 else ZERO for level in levels)
        return (_LEVELS[levels[0]],) * size if style == 15 else tuple(_LEVELS[level] for level in levels)

    return sixteenths(size + 1).map(reward)


def matrices(rows: int, row: st.SearchStrategy[Vector]) -> st.SearchStrategy[Matrix]:
    return st.tuples(*[row] * rows)


@st.composite
def kernels(draw: st.DrawFn, states: int, actions: int, *, communicating: bool = False) -> Kernel:
    """Transition kernels. One in five is deterministic, so periodic and multichain policies are common.

    A `communicating` one meets Assumption 3.1: a cycle through all states and one self-loop are mixed in
    where they are absent.
    """
    atoms = st.integers(0, states - 1).map(lambda j: unit_vector(states, j))
    row = atoms if draw(st.integers(0, 4)) == 4 else laws(states)
    rows = [list(draw(matrices(actions, row))) for _ in range(states)]
    for s, j in [(s, (s + 1) % states) for s in range(states)] + [(0, 0)] if communicating else []:
        if not any(law[j] for law in rows[s]):
            a = draw(st.integers(0, actions - 1))
            rows[s][a] = tuple((mass + (k == j)) / 2 for k, mass in enumerate(rows[s][a]))
    return Kernel(rows)
