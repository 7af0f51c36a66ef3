"""Figures 2 and 5 of the first paper, which need no sampling."""

from fractions import Fraction
from typing import TYPE_CHECKING, Final

from pacmdp import certified, exact
from pacmdp.experiments import plots
from pacmdp.experiments.papers.figure import Content
from pacmdp.experiments.results import Row
from pacmdp.model.environments import Variant, example_4_6, riverswim
from pacmdp.model.problem import Problem, Target
from pacmdp.model.rewards import BallRewards, FiniteRewards, FreeRewards
from pacmdp.numeric.rational import Vector, difference, sup_norm

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKED: Final = (0.41, 0.485, 0.56)
_VARIANTS: Final[dict[Variant, str]] = {"authors": "p₃ = 0.1, as plotted", "paper": "p₃ = 0.01, as in the text"}
_SETS: Final = {"free": "-", "ball": "--"}


def value_gap(p2: Fraction, variant: Variant) -> Fraction:
    """Example 4.6: ‖V − V'‖∞, where V' has this p₂ in both its transitions and its mean reward."""

    def value(problem: Problem) -> Vector:
        target = problem.targets[0]
        assert isinstance(target.rewards, FiniteRewards)
        return exact.value(problem.mdp, target.policy, target.rewards.vectors[0])

    return sup_norm(difference(value(example_4_6(variant=variant)), value(example_4_6(p2, variant))))


def figure_2() -> Content:
    grid = [Fraction(i, 400) for i in range(1, 401)]
    gaps = {variant: {float(p2): float(value_gap(p2, variant)) for p2 in grid} for variant in _VARIANTS}

    def draw() -> "Figure":
        figure = plots.blank(6, 4)
        axis = figure.subplots()
        for (variant, label), colour in zip(_VARIANTS.items(), plots.COLOURS, strict=False):
            axis.plot(list(gaps[variant]), list(gaps[variant].values()), color=colour, label=label)
            axis.plot(_MARKED, [gaps[variant][p2] for p2 in _MARKED], "o", color=colour)
        axis.axhline(float(2 * example_4_6().epsilon), color="black", ls="--", lw=1, label="2ε")
        axis.set(xlabel="p₂", ylabel="‖V − V'‖∞", yscale="log", xlim=(0, 1), ylim=(0.01, None))
        axis.set_title("Two confusing models whose average is not confusing")
        axis.legend()
        return figure

    rows: list[Row] = [
        {"variant": variant, "p2": p2, "gap": gap} for variant, curve in gaps.items() for p2, gap in curve.items()
    ]
    return Content({"": rows}, draw)


def complexity(states: int, p: Fraction, rewards: str) -> float:
    """Appendix B.2.5: U* of always swimming right, without its factor γ²/(2ε²(1−γ)²), to 1e-9 relative."""
    gamma = Fraction(9, 10)
    target = Target([1] * states, FreeRewards() if rewards == "free" else BallRewards([0] * states, 1))
    # This ε makes the factor 1/2.
    problem = Problem(transitions=riverswim(states, p), gamma=gamma, epsilon=gamma / (1 - gamma), targets=[target])
    return 2 * certified.float_allocation(problem).value


def figure_5() -> Content:
    by_p = [(states, Fraction(1, 10) + Fraction(85, 100) * Fraction(i, 99)) for states in (5, 20) for i in range(100)]
    by_size = [(states, Fraction(3, 10)) for states in range(2, 30)]
    rows: list[Row] = [
        {"panel": panel, "rewards": rewards, "states": states, "p": float(p), "value": complexity(states, p, rewards)}
        for panel, points in (("left", by_p), ("right", by_size))
        for rewards in _SETS
        for states, p in points
    ]

    def line(x: str, **chosen: object) -> tuple[list[float], list[float]]:
        kept = [row for row in rows if chosen.items() <= row.items()]
        return [float(row[x]) for row in kept], [float(row["value"]) for row in kept]

    def draw() -> "Figure":
        figure = plots.blank(9, 3.8)
        left, right = figure.subplots(1, 2)
        for rewards, dash in _SETS.items():
            name = "[0, 1]^S" if rewards == "free" else "‖r‖₂ ≤ 1"
            for states, colour in zip((5, 20), plots.COLOURS, strict=False):
                points = line("p", panel="left", rewards=rewards, states=states)
                left.plot(*points, dash, color=colour, label=f"S = {states}, {name}")
            right.plot(*line("states", panel="right", rewards=rewards), dash, color="black", label=f"p = 0.3, {name}")
        left.set(xlabel="p", ylabel="min over ω of max ‖ρ(s)‖∞² / ω(s, π(s))", yscale="log")
        right.set(xlabel="states", yscale="log")
        left.legend()
        right.legend()
        figure.suptitle("The complexity of always swimming right in RiverSwim")
        return figure

    return Content({"": rows}, draw)
