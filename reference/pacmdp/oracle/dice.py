"""Random dyadic numbers and laws, which float64 holds exactly."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import Any, TypeVar

Item = TypeVar("Item")


class Dice:
    """Built on `Random.random` alone: Python promises that no release changes its stream."""

    def __init__(self, seed: str) -> None:
        self._uniform = Random(seed).random

    def below(self, bound: int) -> int:
        return int(self._uniform() * bound)

    def pick(self, options: Sequence[Item]) -> Item:
        return options[self.below(len(options))]

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._uniform())

    def dealt(self, options: Sequence[Item]) -> Iterator[Item]:
        """Endless picks, in which every option comes up before any comes again."""
        while True:
            yield from self.shuffled(options)

    def share(self, grid: int = 16) -> float:
        """A multiple of 1/grid in [0, 1]."""
        return self.below(grid + 1) / grid

    def law(self, size: int, grid: int = 32, support: int | None = None) -> list[float]:
        """Multiples of 1/grid that sum to 1, of which `support` are positive; by default all."""
        support = min(support or size, size, grid)
        cuts = [0, *sorted(self.below(grid - support + 1) for _ in range(support - 1)), grid - support]
        return self.shuffled([(1 + high - low) / grid for low, high in pairwise(cuts)] + [0.0] * (size - support))

    def tally(self, law: Sequence[float], visits: int) -> list[int]:
        """Counts that lie within about a quarter of `visits`·`law`."""
        if visits > 2**32:  # their low 32 bits are small, so that an overflow changes everything
            return [n and (n << 32) + self.below(9) for n in self.tally(law, visits >> 32)]
        return [int(visits * mass * (7 + 2 * self._uniform()) / 8 + self._uniform()) for mass in law]


def filled(shape: Sequence[int], entry: Callable[..., Any]) -> Any:
    """Nested lists of `entry(*index)`."""

    def level(index: tuple[int, ...]) -> Any:
        return entry(*index) if len(index) == len(shape) else [level((*index, i)) for i in range(shape[len(index)])]

    return level(())
