"""The environments of Appendix C.2 and Example 4.6, in exact rationals. All start in state 0.

Where the paper's text and its authors' code differ, `variant` chooses between "paper" and "authors".
"""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import Final, Literal, TypeAlias

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.model.kernel import Kernel
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import FiniteRewards
from pacmdp.numeric.rational import ONE, ZERO, Scalar

Variant: TypeAlias = Literal["paper", "authors"]
Row: TypeAlias = dict[int, Fraction]
DEFAULT_P: Final = Fraction(7, 10)


def riverswim(n: int, p: Scalar = DEFAULT_P) -> Kernel:
    """n states in a row. Action 0 moves left. Action 1 moves right with probability p."""
    n, p = _size(n, 1), arrays.in_open_unit_interval(p, "p")

    def state(s: int) -> list[Row]:
        left, right = max(s - 1, 0), min(s + 1, n - 1)
        return [_surely(left), _swim(p, s, left, right)]

    return _kernel(n, state)


def forked_riverswim(n: int, p: Scalar = DEFAULT_P, variant: Variant = "paper") -> Kernel:
    """Two rivers from one root; action 2 crosses between them, except at the root and the tips.

    "paper" has the text's 2n+1 states. "authors" has their code's 2n−1, and its slip from the second
    river's first state to the first river's tip.
    """
    authors = as_variant(variant) == "authors"
    length = _size(n, 3) - 1 if authors else _size(n, 1)
    p = arrays.in_open_unit_interval(p, "p")

    def state(s: int) -> list[Row]:
        is_tip = s in (length, 2 * length)
        left, right = 0 if s in (0, length + 1) else s - 1, s if is_tip else s + 1
        slip = length if authors and s == length + 1 else left
        across = s if is_tip or s == 0 else s + length if s < length else s - length
        return [_surely(left), _swim(p, s, slip, right), _surely(across)]

    return _kernel(2 * length + 1, state)


def double_chain(n: int, p: Scalar = DEFAULT_P) -> Kernel:
    """Two chains of n states from one root. Action 0 advances with probability p; action 1 retreats."""
    n, p = _size(n, 1), arrays.in_open_unit_interval(p, "p")

    def state(s: int) -> list[Row]:
        if s == 0:
            return [_surely(n + 1), _surely(1)]
        back, forth = 0 if s == n + 1 else s - 1, s if s in (n, 2 * n) else s + 1
        return [_row((forth, p), (back, 1 - p)), _surely(back)]

    return _kernel(2 * n + 1, state)


def n_arms(n: int, p: Scalar = DEFAULT_P, variant: Variant = "authors") -> Kernel:
    """A hub and n arms. Action i reaches arm i+1 with probability p/(i+1); action 0 does so surely.

    In "authors", every action stays in an arm with probability p. The text gives no rule for the arms, only
    that it splits the actions into ranges; "paper" stays in arm i under the actions below i−1 and returns
    under the others, as in the earlier work that it adapts.
    """
    authors = as_variant(variant) == "authors"
    n, p = _size(n, 1), arrays.in_open_unit_interval(p, "p")

    def state(s: int) -> list[Row]:
        if s == 0:
            return [_surely(1)] + [_row((i + 1, p / (i + 1)), (0, 1 - p / (i + 1))) for i in range(1, n)]
        if authors:
            return [_row((s, p), (0, 1 - p))] * n
        return [_surely(s if a < s - 1 else 0) for a in range(n)]

    return _kernel(n + 1, state)


def example_4_6(p2: Scalar = "1/2", variant: Variant = "paper") -> Problem:
    """Example 4.6 with its target (a₂, a₁), γ = 9/10, r₂ = 1/2 and ε = 3/100.

    The text has p₃ = 1/100; the authors' code for Figure 2 has 1/10. The text does not fix the two actions
    that the target never plays; here they stay put.
    """
    p3 = Fraction(1, 10 if as_variant(variant) == "authors" else 100)
    p2 = arrays.in_unit_interval(p2, "p2")
    transitions = [[_surely(0), _row((0, p2), (1, 1 - p2))], [_row((0, p3), (1, 1 - p3)), _surely(1)]]
    target = Target((1, 0), FiniteRewards([[p2 / 2, ZERO]]))
    return Problem(transitions=transitions, gamma="9/10", epsilon="3/100", targets=[target])


def as_variant(name: str) -> Variant:
    if name not in ("paper", "authors"):
        raise InputError("variant", f'expected "paper" or "authors", got {name!r}')
    return "paper" if name == "paper" else "authors"


def _swim(p: Fraction, here: int, left: int, right: int) -> Row:
    if here in (left, right):
        return _row((right, p), (left, 1 - p))
    return _row((right, p), (here, (1 - p) * 6 / 7), (left, (1 - p) / 7))


def _surely(state: int) -> Row:
    return {state: ONE}


def _row(*outcomes: tuple[int, Fraction]) -> Row:
    row: Row = defaultdict(Fraction)
    for state, mass in outcomes:
        row[state] += mass
    return row


def _kernel(states: int, state: Callable[[int], list[Row]]) -> Kernel:
    arrays.table_shape([state(0)] * states, "size")
    return Kernel([state(s) for s in range(states)])


def _size(n: int, smallest: int) -> int:
    if not smallest <= (size := arrays.whole(n, "size")) <= arrays.MAX_STATES:
        raise InputError("size", f"must be between {smallest} and {arrays.MAX_STATES:,}, got {n}")
    return size
