"""From a request to the numbers that Algorithms 1 to 5 run with, in either variant."""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Final, Literal, TypeVar, get_args

from pacmdp.agents.exploration.learner import Steering
from pacmdp.agents.exploration.mixture import is_tiny
from pacmdp.errors import InputError, MissingFieldError, suggestion
from pacmdp.exact.episodic import constants
from pacmdp.fast.sampling import MAX_COUNT
from pacmdp.model import arrays
from pacmdp.model.arrays import Array
from pacmdp.model.episodic import Setting, as_setting
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.enclosure import Enclosure, Real, log, maximum, minimum, sqrt
from pacmdp.numeric.rational import ONE, Scalar, Vector

Variant = Literal["sound", "printed"]
Agent = Literal["algorithm-2", "uniform", "rf-ucrl", "rf-express"]
Name = TypeVar("Name", bound=str)

# CPU nanoseconds: for an episode, for the learner on one entry of the model, and for one row of Algorithm 3.
_EPISODE: Final = 200
_LEARNING: Final = 25
_SAMPLING: Final = 500


@dataclass(frozen=True)
class Schedule:
    """What a run will do. `schedule` builds and describes it."""

    sizes: Sizes
    variant: Variant
    agent: Agent
    setting: Setting
    epsilon: Fraction | None
    delta: Fraction
    reward_count: int
    known_start: Vector | None
    episodes: int
    samples: int

    @property
    def logarithm(self) -> Enclosure:
        """ℓ₀ as printed, or the L that also pays for T and the reward class."""
        if self.variant == "sound":
            rewards = self.reward_count if self.setting == "agnostic" else 1
            return constants.sound_logarithm(self._analysed, self.delta, self.episodes, rewards)
        assert self.epsilon is not None
        return constants.printed_logarithm(self.sizes, self.epsilon, self.delta)

    @property
    def steering(self) -> Steering:
        """Corollary 4.6's c, and Algorithm 5's η at B = 1/c, for this T.

        Algorithm 2 neglects occupancies below about c/T, so `sound` caps c at 4·max(√T, L). The cap is
        idle from T = S²H⁴L² on, far below the theorem's T.
        """
        sizes, logarithm = self._analysed, self.logarithm
        c: Real = constants.count_offset(sizes, logarithm)
        if self.variant == "sound":
            c = minimum([c, 4 * maximum([sqrt(self.episodes), logarithm])])
        eta = constants.step_size(sizes, 1 / c, constants.learner_reward_bound(sizes, max(self.episodes, 2)))
        if self.agent != "algorithm-2":
            logarithm = log(3 * self.sizes.triples / self.delta)
        unknown: Literal["learned", "free"] = "learned" if self.variant == "sound" else "free"
        start = unknown if self.known_start is None else tuple(map(float, self.known_start))
        return Steering(self.agent, float(c), float(eta), float(logarithm), start)

    @property
    def data_sets(self) -> tuple[int, ...]:
        """How Algorithm 3's episodes are split. Eq. 18 needs the two halves that `trimmed` takes."""
        half = self.samples // 2
        return (self.samples - half, half) if _is_split(self.variant, self.setting) else (self.samples,)

    @property
    def earns_epsilon(self) -> bool:
        """Whether this is the sound algorithm, with at least the T and N that its theorem asks for."""
        if self.variant != "sound" or self.agent != "algorithm-2" or self.epsilon is None:
            return False
        sizes, accuracy = self._analysed, min(self.epsilon, ONE)
        episodes = constants.episode_count(sizes, accuracy, lambda: self.logarithm)
        samples = constants.sample_count(sizes, accuracy, self.setting, lambda: self.logarithm)
        return self.episodes >= episodes and min(self.data_sets) >= samples

    @property
    def expected_seconds(self) -> int:
        """The CPU time of a simulated run, to within a small factor."""
        sizes = self.sizes
        learning = _LEARNING * sizes.triples * sizes.states // (1 if self.agent == "algorithm-2" else 6)
        rows = min(self.samples * sizes.horizon, self.episodes * sizes.triples * len(self.data_sets))
        return (self.episodes * (_EPISODE + learning) + (0 if is_tiny(sizes) else _SAMPLING * rows)) // 10**9

    @property
    def expected_time(self) -> str:
        """`expected_seconds` in words."""
        seconds = self.expected_seconds
        for unit, length in (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)):
            if seconds >= 2 * length:
                return f"{_rough(seconds // length)} {unit}"
        return f"{max(seconds, 2)} seconds"

    def __str__(self) -> str:
        return f"T = {_rough(self.episodes)} episodes and N = {_rough(self.samples)} samples"

    @property
    def _analysed(self) -> Sizes:
        return _with_start_layer(self.sizes, self.variant, self.known_start)


def schedule(
    sizes: Sizes,
    *,
    delta: Scalar,
    epsilon: Scalar | None = None,
    episodes: int | None = None,
    samples: int | None = None,
    setting: str = "free",
    reward_count: int = 1,
    variant: str = "sound",
    agent: str = "algorithm-2",
    known_start: Array | None = None,
) -> Schedule:
    """Plan a run of T `episodes` of Algorithm 2, then N `samples` of Algorithm 3.

    With neither, both are the theorem's for `epsilon`. `known_start` tells the learner the start law.
    """
    chosen: Variant = one_of(variant, get_args(Variant), "variant")
    accuracy = None if epsilon is None else arrays.positive(epsilon, "epsilon")
    risk, kind = arrays.in_open_unit_interval(delta, "delta"), as_setting(setting)
    rewards = _at_least_one(reward_count, "reward_count")
    start = None if known_start is None else arrays.law(known_start, "start", sizes.states)
    if (episodes is None) != (samples is None):
        raise InputError("episodes" if episodes is None else "samples", "is missing; a budget is episodes and samples")
    if accuracy is None and (episodes is None or chosen == "printed"):
        raise MissingFieldError("epsilon", "is missing; only the sound variant with a budget runs without it")
    if episodes is None or samples is None:
        assert accuracy is not None
        if chosen == "sound":
            full = constants.sound_constants(_with_start_layer(sizes, chosen, start), accuracy, risk, kind, rewards)
        else:
            full = constants.printed_constants(sizes, accuracy, risk, kind)
        episodes, samples = full.episodes, full.samples * (2 if _is_split(chosen, kind) else 1)
    planned = Schedule(
        sizes.within_limits("sizes"),
        chosen,
        one_of(agent, get_args(Agent), "agent"),
        kind,
        accuracy,
        risk,
        rewards,
        start,
        _at_least_one(episodes, "episodes"),
        arrays.whole(samples, "samples"),
    )
    if planned.episodes + planned.samples > MAX_COUNT:
        raise InputError(
            "budget",
            f"{planned} would take about {planned.expected_time}, and exceed the limit of 9.2e18 in all; "
            "give a smaller budget (--episodes T --samples N)",
        )
    return planned


def one_of(name: object, known: Sequence[Name], place: str) -> Name:
    for candidate in known:
        if candidate == name:
            return candidate
    raise InputError(place, f"unknown name {reprlib.repr(name)}; {suggestion(str(name), known)}")


def _at_least_one(raw: object, place: str) -> int:
    return arrays.whole(arrays.positive(raw, place), place)


def _is_split(variant: Variant, setting: Setting) -> bool:
    return variant == "sound" and setting == "agnostic"


def _with_start_layer(sizes: Sizes, variant: Variant, known_start: Vector | None) -> Sizes:
    """A start law that is learned is one more layer, and counts in the constants."""
    learned = variant == "sound" and known_start is None
    return Sizes(sizes.states, sizes.actions, sizes.horizon + learned)


def _rough(count: int) -> str:
    return f"{count:,}" if count < 10**30 else f"1e{math.log10(count):.0f}"
