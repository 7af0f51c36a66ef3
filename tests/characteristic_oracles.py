"""Slow searches for the least cost in Eq. 2 that share no code with the library's. Each gives an upper bound on it."""

from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax, xlogy

from pacmdp import FiniteRewards, FreeRewards, Problem, Target


def random_problem(seed, smallest=3, largest=8, free=False):
    """A sparse model with uneven weights, γ from 0.5 to 0.99, and ε(1−γ) from 1/1000 to 1/8."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(smallest, largest + 1))
    masses = rng.integers(1, 20, (size, size)) * (rng.random((size, size)) < rng.choice([0.2, 0.4, 0.7]))
    masses[np.arange(size), rng.integers(0, size, size)] += rng.integers(1, 20, size)
    weights = rng.integers(1, 30, size) ** 2
    percent = int(rng.choice([50, 70, 90, 95, 99]))
    rewards = FreeRewards() if free else FiniteRewards([[f"{x}/10" for x in rng.integers(0, 11, size)]])
    return Problem(
        transitions=[[[f"{x}/{row.sum()}" for x in row]] for row in masses],
        gamma=f"{percent}/100",
        epsilon=f"100/{(100 - percent) * rng.choice([8, 20, 100, 1000])}",
        targets=[Target([0] * size, rewards)],
        omega=[[f"{x}/{weights.sum()}"] for x in weights],
    )


class Oracle:
    """For a problem with one target, whose rewards are finite or free."""

    def __init__(self, problem):
        target, self.size = problem.targets[0], problem.states
        pairs = np.arange(self.size), np.array(target.actions)
        self.rows, self.weights = problem.transitions.floats[pairs], np.array(problem.omega, float)[pairs]
        self.gamma, self.separation = float(problem.gamma), 2 * float(problem.epsilon)
        free = isinstance(target.rewards, FreeRewards)
        self.rewards = np.array(list(product((0, 1), repeat=self.size)) if free else target.rewards.vectors, float).T

    def cost(self, rows):
        with np.errstate(divide="ignore"):
            return (xlogy(self.rows, self.rows) - xlogy(self.rows, rows)).sum(axis=-1) @ self.weights

    def gaps(self, rows):
        eye = np.eye(self.size)
        return (np.linalg.inv(eye - self.gamma * rows) - np.linalg.inv(eye - self.gamma * self.rows)) @ self.rewards

    def on_grid(self, steps):
        """Every model whose probabilities are multiples of 1/steps, pulled towards P; the best are polished."""
        laws = np.array([law for law in product(range(steps + 1), repeat=self.size) if sum(law) == steps]) / steps
        choices = [np.vstack([laws, row]) for row in self.rows]
        return min(map(self.polished, self._cheapest_towards(np.array(list(product(*choices))))[:3]), default=np.inf)

    def _cheapest_towards(self, ends):
        """The first alternative on the line from P to each end, by bisection; the cheapest first."""
        ends = ends[np.abs(self.gaps(ends)).max(axis=(1, 2)) > self.separation * (1 + 1e-9)]
        near, far = np.zeros((len(ends), 1, 1)), np.ones((len(ends), 1, 1))
        for _ in range(22):
            middle = (near + far) / 2
            gaps = np.abs(self.gaps(self.rows + middle * (ends - self.rows))).max(axis=(1, 2), keepdims=True)
            confusing = gaps > self.separation * (1 + 1e-9)
            near, far = np.where(confusing, near, middle), np.where(confusing, middle, far)
        models = self.rows + far * (ends - self.rows)
        return models[np.argsort(self.cost(models))]

    def polished(self, rows):
        """Sequential quadratic programming from an alternative, on its widest gap."""
        gaps = self.gaps(rows)
        place = np.unravel_index(np.abs(gaps).argmax(), gaps.shape)
        scale, sign = self.cost(rows), np.sign(gaps[place])

        def model(logits):
            return softmax(logits.reshape(rows.shape), axis=1)

        def excess(logits):
            return sign * self.gaps(model(logits))[place] / self.separation - 1

        found = minimize(
            lambda logits: self.cost(model(logits)) / scale,
            np.log(rows + 1e-4 * np.abs(rows - self.rows).max()).ravel(),
            method="SLSQP",
            constraints={"type": "ineq", "fun": lambda logits: excess(logits) - 1e-8},
            options={"ftol": 1e-12, "maxiter": 100},
        )
        return min(scale, self.cost(model(found.x))) if excess(found.x) > 0 else scale

    def from_random_starts(self, count, seed):
        """Walks from P towards `count` random models, and polishes the two cheapest alternatives met."""
        rng, size = np.random.default_rng(seed), self.size
        moved = rng.random((count, size, 1)) < rng.choice([0.2, 0.5, 1.0], (count, 1, 1))
        ends = np.where(moved, rng.dirichlet(np.full(size, 0.1), (count, size)), self.rows)
        inside = self.rows * rng.gamma(1, size=ends.shape)
        ends = np.vstack([ends, np.where(moved, inside / inside.sum(axis=2, keepdims=True), self.rows)])
        return min(map(self.polished, self._cheapest_towards(ends)[:2]), default=np.inf)
