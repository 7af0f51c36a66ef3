"""Simulated runs that several claims read. A run is float64; what a claim derives from its sums is exact."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from math import ceil
from typing import TYPE_CHECKING, Any, Final, Literal

from pacmdp.checking.comparisons import Comparison, rarely
from pacmdp.exact.episodic.constants import count_offset, learner_reward_bound, printed_logarithm, step_size
from pacmdp.exact.episodic.covering import insignificant_mass, significant_coverage
from pacmdp.exact.episodic.values import optimal_values
from pacmdp.model.episodic import EpisodicProblem
from pacmdp.model.episodic_environments import chain, combination_lock, survival_lock
from pacmdp.model.episodic_mdp import Table
from pacmdp.numeric.enclosure import Enclosure, TooWideError, exceeds, log

if TYPE_CHECKING:
    from pacmdp.agents.exploration.learner import Steering
    from pacmdp.agents.exploration.simulation import Simulation
    from pacmdp.numeric.floats import Floats

TRIALS: Final = 40
"""Enough for `rarely` to reject a probability of 1/10 for an event that happens in most runs."""
OMEGA: Final = Fraction(1, 20)
SIMULATED: Final = (
    f"Monte Carlo, which detects frequent failure and does not test the level δ: {TRIALS} float64 runs on each of a "
    "few small models"
)
PINNED: Final = "Eq. 14 also constrains the start law"


@dataclass(frozen=True)
class Run:
    """The sums that `Score` describes, over `episodes` rounds, and the learner's final visit counts."""

    problem: EpisodicProblem
    episodes: int
    occupancy: Table
    """μᵀ: the mean of the true occupancies."""
    offered: Table
    earned: Fraction
    imagined: Fraction
    rarity: Table
    visits: Table
    stayed_in_boxes: bool

    @cached_property
    def best(self) -> Fraction:
        """max_μ Σ_t ⟨μ, rᵗ⟩."""
        return optimal_values(self.problem.mdp, self.offered).expected_return

    @property
    def regret(self) -> Fraction:
        """Eq. 6."""
        return self.best - self.earned

    def coverage_sums(self, omega: Fraction) -> tuple[Fraction, Fraction]:
        """The two left sides of Theorem 4.2 at their worst policies, the second divided by ω."""
        mdp, mu = self.problem.mdp, self.occupancy
        return significant_coverage(mdp, mu, omega), insignificant_mass(mdp, mu, omega) / omega

    def is_good(self, factor: int = 2, slack: int = 8) -> bool:
        """E_EPC of Appendix A, on every triple. Over n visits, Σ 1/max(1, N) is at least 1 + ln n."""
        allowance = slack * log(2 / self.problem.delta)
        return self.stayed_in_boxes and not any(
            exceeds(self.rarity[h][s][a], allowance + factor * (1 + log(n) if (n := self.visits[h][s][a]) else 0))
            for h, s, a in self.problem.sizes.indices()
        )


def usually(runs: Iterable[Comparison], risk: Fraction) -> Comparison:
    """Each run's comparison fails with probability at most `risk`. The ratio is that of the tightest run."""
    compared = list(runs)
    if any(one.holds is None for one in compared):
        raise TooWideError("a run's comparison is undecided")
    verdict = rarely(sum(not one.holds for one in compared), len(compared), risk)
    return replace(verdict, ratio=max((one.ratio for one in compared if one.ratio is not None), default=None))


def exact_table(array: "Floats") -> Table:
    return tuple(tuple(tuple(map(Fraction, row)) for row in layer) for layer in array.tolist())


def logarithm_of(problem: EpisodicProblem) -> Enclosure:
    return printed_logarithm(problem.sizes, problem.epsilon, problem.delta)


@cache
def small_problems() -> tuple[EpisodicProblem, ...]:
    """Models with unreachable states, a random start, a rare state, and a single state."""
    rare = [[["99/100", "1/100"], ["1", "0"]], [["1/2", "1/2"], ["0", "1"]]]
    found = (
        combination_lock(2, 2, 2),
        survival_lock(3),
        chain(3, 2, "1/4").replace(start=["1/2", "1/3", "1/6"]),
        EpisodicProblem(transitions=[rare, rare], rewards=[[[0, 1], [0, 0]], [["1/3", "2/3"], [1, 0]]]),
        EpisodicProblem(transitions=[[[[1], [1], [1]]]], rewards=[[[0, "1/2", 1]]]),
    )
    return tuple(problem.replace(epsilon="1/4", delta="1/10") for problem in found)


def on_small_problems(*variations: dict[str, Any]) -> Iterable[dict[str, Any]]:
    return [{"problem": problem, **more} for problem in small_problems() for more in variations or [{}]]


def episodes_for(problem: EpisodicProblem, omega: Fraction = OMEGA) -> int:
    """T = ⌈2c/ω⌉."""
    return ceil((2 * count_offset(problem.sizes, logarithm_of(problem)) / omega).upper)


def simulation(problem: EpisodicProblem, steering: "Steering", *seed: int) -> "Simulation":
    from numpy.random import default_rng

    from pacmdp.agents.exploration.learner import new_learner
    from pacmdp.agents.exploration.simulation import Simulation

    mdp = problem.mdp
    return Simulation(mdp.start_floats, mdp.floats, new_learner(mdp.sizes.shape, steering), default_rng(seed))


def summary(problem: EpisodicProblem, played: "Simulation") -> Run:
    score, visits = played.score, played.learner.transition_counts().sum(axis=3)
    episodes = int(visits[0].sum())
    return Run(
        problem,
        episodes,
        occupancy=exact_table(score.occupancy / episodes),
        offered=exact_table(score.offered),
        earned=Fraction(score.earned.sum()),
        imagined=Fraction(score.imagined.sum()),
        rarity=exact_table(score.rarity),
        visits=exact_table(visits),
        stayed_in_boxes=not score.escapes.any(),
    )


def printed_steering(problem: EpisodicProblem, episodes: int, start: str = "pinned", pace: int = 1) -> "Steering":
    """The printed ℓ₀, c and η. A `pace` of 0 stays uniform, and a negative one seeks what it has seen."""
    from pacmdp.agents.exploration.learner import Steering

    sizes, logarithm = problem.sizes, logarithm_of(problem)
    c = count_offset(sizes, logarithm)
    eta = pace * step_size(sizes, 1 / c, learner_reward_bound(sizes, episodes))
    return Steering("algorithm-2", float(c), float(eta), float(logarithm), start_for(problem, start))


def start_for(problem: EpisodicProblem, start: str) -> tuple[float, ...] | Literal["free", "learned"]:
    """What a learner is told of the start law: all of it if "pinned"."""
    return "free" if start == "free" else "learned" if start == "learned" else tuple(map(float, problem.start))


def algorithm_2_runs(
    problem: EpisodicProblem, seed: int, start: str = "pinned", pace: int = 1, episodes: int | None = None
) -> tuple[Run, ...]:
    """TRIALS independent runs, by default of T = ⌈2c/ω⌉ episodes."""
    rounds = episodes or episodes_for(problem)
    return _runs(problem, printed_steering(problem, rounds, start, pace), rounds, seed)


@cache
def _runs(problem: EpisodicProblem, steering: "Steering", episodes: int, seed: int) -> tuple[Run, ...]:
    played = [simulation(problem, steering, seed, trial) for trial in range(TRIALS)]
    for one in played:
        one.run(episodes)
    return tuple(summary(problem, one) for one in played)
