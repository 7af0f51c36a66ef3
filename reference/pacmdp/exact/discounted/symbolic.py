"""Closed forms in sympy, for small chains whose entries are symbols."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Final

import sympy

from pacmdp.errors import InputError
from pacmdp.model import arrays
from pacmdp.numeric.rational import rational

MAX_SYMBOLIC_STATES: Final = 12


class ClosedForms:
    """G, V, ρ and Γ of one policy as sympy matrices, from its chain P^π and γ.

    Entries are sympy expressions or numbers. Each row must sum to 1 identically.
    """

    def __init__(self, chain: Sequence[Sequence[Any]], gamma: Any) -> None:
        rows = arrays.items(chain.tolist() if isinstance(chain, sympy.MatrixBase) else chain, "chain")
        self._size = len(rows)
        if self._size > MAX_SYMBOLIC_STATES:
            raise InputError("chain", f"has {self._size} states; closed forms allow {MAX_SYMBOLIC_STATES}")
        self.chain = sympy.Matrix(arrays.each(self._vector, rows, "chain"))
        self.gamma = _expression(gamma, "gamma")
        if self.gamma.is_number and not 0 < self.gamma < 1:
            raise InputError("gamma", f"must lie strictly between 0 and 1, got {self.gamma}")
        for s in range(self._size):
            if any(entry.is_negative for entry in self.chain.row(s)):
                raise InputError(f"chain[{s}]", "has a negative entry")
            if (mass := sympy.simplify(sum(self.chain.row(s)))) != 1:
                raise InputError(f"chain[{s}]", f"sums to {mass}, not 1")

    @cached_property
    def resolvent(self) -> Any:
        """G^π = (I − γ·P^π)⁻¹."""
        bellman = (sympy.eye(self._size) - self.gamma * self.chain).to_DM().to_field()
        return bellman.inv().to_Matrix().applyfunc(sympy.factor)

    def value(self, reward: Sequence[Any]) -> Any:
        """V = G·r, as a column."""
        return (self.resolvent * sympy.Matrix(self._vector(reward, "reward"))).applyfunc(sympy.factor)

    def deviation(self, reward: Sequence[Any]) -> Any:
        """ρ = 1·Vᵀ − (P^π·V)·1ᵀ, as `[s, s']`."""
        v, ones = self.value(reward), sympy.ones(self._size, 1)
        return (ones * v.T - self.chain * v * ones.T).applyfunc(sympy.factor)

    def deviation_operator(self, state: int) -> Any:
        """Γ^π(s) = (I − 1·P(s,π(s))ᵀ)·G^π."""
        row = self.chain.row(arrays.index(state, "state", self._size, "state"))
        return ((sympy.eye(self._size) - sympy.ones(self._size, 1) * row) * self.resolvent).applyfunc(sympy.factor)

    def _vector(self, raw: object, place: str) -> tuple[Any, ...]:
        return arrays.each(_expression, raw, place, self._size, "state")


def _expression(raw: object, place: str) -> Any:
    """Text is read as a number and never evaluated; floats follow the usual rule for exact input."""
    if isinstance(raw, sympy.Expr):
        return raw.xreplace({number: _expression(float(number), place) for number in raw.atoms(sympy.Float)})
    return sympy.Rational(rational(raw, place))
