"""A finished sweep: its measurements, and their means with bootstrap bands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final, TypeAlias

import numpy as np

from pacmdp.errors import InputError, suggestion
from pacmdp.experiments.folder import RunFolder
from pacmdp.experiments.grid import Run
from pacmdp.numeric.floats import Floats, Integers

Row: TypeAlias = dict[str, str | int | float]
RESAMPLES: Final = 2000
MOST_POINTS: Final = 200


@dataclass(frozen=True)
class Curve:
    """The mean over seeds at `steps`, between the ends of its 95% percentile bootstrap interval."""

    steps: Integers
    mean: Floats
    low: Floats
    high: Floats


class Results:
    """Reads runs from the folder when they are asked for, so a sweep need not fit in memory."""

    def __init__(self, store: RunFolder) -> None:
        self.grid, self.folder, self._store = store.grid, store.path, store
        self._curves: dict[tuple[str, str, str], Curve] = {}

    def values(self, problem: str, agent: str, metric: str | None = None) -> Floats:
        """One metric, by default the first, as `[seed][checkpoint]`."""
        grid = self.grid
        cell = _position(problem, grid.problems, "problem"), _position(agent, grid.agents, "agent")
        row = _position(metric or grid.metrics[0], grid.metrics, "metric")
        return np.array([self._store.load(Run(*cell, seed))[row] for seed in grid.seeds])

    def curve(self, problem: str, agent: str, metric: str | None = None) -> Curve:
        """At the first checkpoint, and at most `MOST_POINTS` evenly spaced ones that end with the last."""
        key = problem, agent, metric or self.grid.metrics[0]
        if key not in self._curves:
            steps = np.array(self.grid.checkpoints)
            kept = sorted({0, *range(len(steps) - 1, -1, -len(steps) // MOST_POINTS)})
            self._curves[key] = Curve(steps[kept], *bootstrap(self.values(*key)[:, kept]))
        return self._curves[key]

    def curve_rows(self) -> Iterator[Row]:
        """A row for each point of each curve."""
        for cell in self._cells():
            curve = self.curve(*cell.values())
            columns = (curve.steps, curve.mean, curve.low, curve.high)
            for steps, mean, low, high in zip(*(column.tolist() for column in columns), strict=True):
                yield {**cell, "steps": steps, "mean": mean, "low": low, "high": high}

    def final_rows(self) -> Iterator[Row]:
        """A row for each run and metric, at the end of the run."""
        for cell in self._cells():
            for seed, value in zip(self.grid.seeds, self.values(*cell.values())[:, -1].tolist(), strict=True):
                yield {**cell, "seed": seed, "steps": self.grid.steps, "value": value}

    def summary_rows(self) -> list[Row]:
        """The last point of each curve."""
        return [row for row in self.curve_rows() if row["steps"] == self.grid.steps]

    def _cells(self) -> Iterator[dict[str, str]]:
        for problem in self.grid.problems:
            for agent in self.grid.agents:
                for metric in self.grid.metrics:
                    yield {"problem": problem, "agent": agent, "metric": metric}


def bootstrap(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's mean and interval. A resample that holds an infinite value has an infinite mean."""
    seeds, rng = len(values), np.random.default_rng(0)
    infinite = np.isinf(values)
    finite, means = np.where(infinite, 0.0, values), np.empty((values.shape[1], RESAMPLES))
    for first in range(0, RESAMPLES, 100):
        copies = rng.multinomial(seeds, np.full(seeds, 1 / seeds), size=100).T / seeds
        means[:, first : first + 100] = np.where(infinite.T @ copies > 0, np.inf, finite.T @ copies)
    low, high = np.quantile(means, [0.025, 0.975], axis=1, method="nearest")
    return values.mean(axis=0), low, high


def _position(name: str, names: Sequence[str], place: str) -> int:
    if name not in names:
        raise InputError(place, f"{name!r} is not in this sweep; {suggestion(str(name), names)}")
    return names.index(name)
