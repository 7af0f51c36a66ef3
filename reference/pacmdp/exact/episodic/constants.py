"""The constants of Algorithms 1 to 5: as printed, and with a logarithm that pays for its union bounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Final

from pacmdp.errors import AccuracyError, InputError
from pacmdp.model import arrays
from pacmdp.model.episodic import Setting, as_setting, penalty_factor
from pacmdp.model.episodic_mdp import Sizes
from pacmdp.numeric.enclosure import Enclosure, Real, enclose, log, precision, sqrt, working_bits
from pacmdp.numeric.rational import Scalar, brief

COVERAGE_CONSTANT: Final = 295
"""The constant in Theorem 4.2's O(|S||A|Hℓ₀²), as Sections B.2 and B.4 use it."""

_MAX_BITS: Final = 1 << 20


@dataclass(frozen=True)
class Constants:
    l0: Enclosure
    """The logarithm in use: ℓ₀ as printed, or L."""
    c: Enclosure
    significance: Enclosure
    """ω."""
    eta: Enclosure
    episodes: int
    """T, for Algorithm 2."""
    samples: int
    """N, for Algorithm 3."""


def as_logarithm(logarithm: Real | Scalar) -> Enclosure:
    """A positive number that stands for ℓ₀."""
    return logarithm if isinstance(logarithm, Enclosure) else enclose(arrays.positive(logarithm, "logarithm"))


def printed_logarithm(sizes: Sizes, epsilon: Scalar, delta: Scalar) -> Enclosure:
    """ℓ₀ = ln(|S||A|H / (δε)) of Section 3."""
    limit = sizes.triples / arrays.in_open_unit_interval(delta, "delta")
    accuracy = arrays.positive(epsilon, "epsilon")
    if accuracy >= limit:
        raise InputError("epsilon", f"must be below SAH/δ = {brief(limit)}, or ℓ₀ is not positive")
    return log(limit / accuracy)


def sound_logarithm(sizes: Sizes, delta: Scalar, episodes: int, reward_count: int = 1) -> Enclosure:
    """L = ln(16·|R|·|S|²|A|H·T / δ), which covers union bounds over transitions, episodes and rewards."""
    events = _count(reward_count, "reward_count") * sizes.states * sizes.triples * _count(episodes, "episodes")
    return log(16 * events / arrays.in_open_unit_interval(delta, "delta"))


def count_offset(sizes: Sizes, logarithm: Real | Scalar) -> Enclosure:
    """c = 4|S|H²ℓ₀ of Corollary 4.6. Algorithm 2's rewards are λ = 1/(c + N)."""
    return 4 * sizes.states * sizes.horizon**2 * as_logarithm(logarithm)


def coverage_bound(sizes: Sizes, logarithm: Real | Scalar) -> Enclosure:
    """295·|S||A|Hℓ₀²: the bound of Theorem 4.2."""
    return COVERAGE_CONSTANT * sizes.triples * as_logarithm(logarithm) ** 2


def significance_threshold(sizes: Sizes, epsilon: Scalar, logarithm: Real | Scalar) -> Enclosure:
    """ω = ε / (885·|S||A|H²ℓ₀²) of Section B.2."""
    scale = 885 * sizes.triples * sizes.horizon * as_logarithm(logarithm) ** 2
    return arrays.positive(epsilon, "epsilon") / scale


def learner_reward_bound(sizes: Sizes, episodes: int) -> Enclosure:
    """G(T) = 4|S||A|H ln T of Lemma 4.5."""
    return 4 * sizes.triples * log(_count(episodes, "episodes"))


def step_size(sizes: Sizes, largest_reward: Real, cumulative_reward: Real) -> Enclosure:
    """η = √(4H ln(|S||A|) / (B·G(T))) of Algorithm 5."""
    return sqrt(4 * sizes.horizon * log(sizes.states * sizes.actions) / largest_reward / cumulative_reward)


def penalty_scale(setting: Setting, states: int, logarithm: Real | Scalar) -> Enclosure:
    """c_a·ℓ₀ of Eq. 15, or c_f·|S|·ℓ₀ of Eq. 16."""
    return penalty_factor(setting, states) * as_logarithm(logarithm)


def episode_count(sizes: Sizes, epsilon: Scalar, logarithm: Callable[[], Real]) -> int:
    """T = ⌈2c/ω⌉ of Corollary 4.6. `logarithm` is called at rising precisions until the ceiling is decided."""

    def ratio() -> Enclosure:
        l0 = logarithm()
        return 2 * count_offset(sizes, l0) / significance_threshold(sizes, epsilon, l0)

    return _ceiling(ratio)


def sample_count(sizes: Sizes, epsilon: Scalar, setting: Setting, logarithm: Callable[[], Real]) -> int:
    """N of Section B.2, 81·9440·c_a·|S||A|H³ℓ₀³/ε², or of Section B.4, 81·28320·c_f·|S|²|A|H³ℓ₀³/ε²; rounded up."""
    constant = (9440 if as_setting(setting) == "agnostic" else 28320) * penalty_factor(setting, sizes.states)
    factor = 81 * constant * sizes.triples * sizes.horizon**2 / arrays.positive(epsilon, "epsilon") ** 2
    return _ceiling(lambda: factor * enclose(logarithm()) ** 3)


def constants_with(sizes: Sizes, epsilon: Scalar, setting: Setting, logarithm: Callable[[], Real]) -> Constants:
    """The paper's formulas, with `logarithm()` for ℓ₀. Algorithm 5 gets B = 1/c."""
    l0, episodes = enclose(logarithm()), episode_count(sizes, epsilon, logarithm)
    if episodes < 2:
        raise InputError("epsilon", "is so large that T = 1, where the step size η is undefined")
    c = count_offset(sizes, l0)
    return Constants(
        l0=l0,
        c=c,
        significance=significance_threshold(sizes, epsilon, l0),
        eta=step_size(sizes, 1 / c, learner_reward_bound(sizes, episodes)),
        episodes=episodes,
        samples=sample_count(sizes, epsilon, setting, logarithm),
    )


def printed_constants(sizes: Sizes, epsilon: Scalar, delta: Scalar, setting: Setting) -> Constants:
    """The constants with ℓ₀ as printed."""
    return constants_with(sizes, epsilon, setting, lambda: printed_logarithm(sizes, epsilon, delta))


def sound_constants(sizes: Sizes, epsilon: Scalar, delta: Scalar, setting: Setting, reward_count: int = 1) -> Constants:
    """The constants with L for ℓ₀, at the least T that its own L reproduces.

    An ε above 1 is run as 1. The size of the reward class counts in the agnostic setting only.
    """
    accuracy = min(arrays.positive(epsilon, "epsilon"), Fraction(1))
    rewards = reward_count if as_setting(setting) == "agnostic" else 1
    episodes = 1

    def logarithm() -> Enclosure:
        return sound_logarithm(sizes, delta, episodes, rewards)

    while (needed := episode_count(sizes, accuracy, logarithm)) > episodes:
        episodes = needed
    return constants_with(sizes, accuracy, setting, logarithm)


def _count(raw: int, place: str) -> int:
    return arrays.whole(arrays.positive(raw, place), place)


def _ceiling(number: Callable[[], Enclosure]) -> int:
    bits = working_bits()
    while bits <= _MAX_BITS:
        with precision(bits):
            box = number()
        if math.ceil(box.lower) == math.ceil(box.upper):
            return math.ceil(box.upper)
        bits *= 2
    raise AccuracyError(f"a count could not be rounded up at {_MAX_BITS:,} bits")
