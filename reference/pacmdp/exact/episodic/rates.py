"""Table 1: sample complexities as sympy expressions, without constants and logarithms."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Final, Literal, TypeAlias

import sympy

from pacmdp.model import arrays
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.rational import Scalar, rational

Expression: TypeAlias = Any
"""A sympy expression in `S`, `A`, `H` and `EPSILON`."""

S, A, H, EPSILON = sympy.symbols("S A H epsilon", positive=True)


@dataclass(frozen=True)
class Rate:
    """One row of the table. An upper bound is `leading + lower_order`."""

    setting: Literal["free", "best-policy", "agnostic"]
    source: str
    leading: Expression | None = None
    lower_order: Expression | None = None
    lower_bound: Expression | None = None
    inhomogeneous: bool | None = None
    """Whether the lower bound is for kernels that change with the stage."""

    @property
    def threshold(self) -> Expression | None:
        """The ε at which the two terms of the upper bound are equal; None if it has fewer."""
        if self.leading is None or self.lower_order is None:
            return None
        return EPSILON * self.leading / self.lower_order  # the terms go as 1/ε² and 1/ε

    @property
    def terms(self) -> dict[str, Expression]:
        """Those of the four expressions that this row has."""
        names = ("leading", "lower_order", "threshold", "lower_bound")
        return {name: term for name in names if (term := getattr(self, name)) is not None}

    def at(self, sizes: Sizes, epsilon: Scalar) -> dict[str, Fraction]:
        """`terms`, evaluated."""
        point = {S: sizes.states, A: sizes.actions, H: sizes.horizon, EPSILON: arrays.positive(epsilon, "epsilon")}
        return {name: rational(term.subs(point)) for name, term in self.terms.items()}


def _term(horizon: int, states: int, actions: int = 1, accuracy: int = 2) -> Expression:
    return H**horizon * S**states * A**actions / EPSILON**accuracy


TABLE_1: Final = (
    Rate("free", "Jin et al. (2020b)", _term(5, 2), _term(7, 4, accuracy=1), _term(2, 2), inhomogeneous=False),
    Rate("free", "Kaufmann et al. (2021)", _term(4, 2)),
    Rate("free", "Ménard et al. (2021)", _term(3, 2)),
    Rate("free", "Ridel & Cohen", _term(3, 2), _term(4, 2, accuracy=1), _term(3, 2), inhomogeneous=True),
    Rate("best-policy", "Domingues et al. (2021)", lower_bound=_term(3, 1), inhomogeneous=True),
    Rate("agnostic", "Zhang et al. (2020)", _term(5, 1), lower_bound=_term(2, 1), inhomogeneous=False),
    Rate("agnostic", "Li et al. (2024b)", _term(3, 1), _term(6, 4, actions=4, accuracy=1)),
    Rate("agnostic", "Ridel & Cohen", _term(3, 1), _term(4, 2, accuracy=1)),
)
