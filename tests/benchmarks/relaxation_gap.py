"""How loose U is: draws docs/images/relaxation-gap.png, and prints the table beside it.

python tests/benchmarks/relaxation_gap.py
"""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import LogLocator, NullFormatter

from pacmdp import certified, exact
from pacmdp.certified.characteristic import characteristic_time, optimal_time
from pacmdp.examples import example

# The `size` that gives about that many states.
SIZES = {
    "riverswim": lambda states: states,
    "forked-riverswim": lambda states: states // 2,
    "double-chain": lambda states: states // 2,
    "narms": lambda states: states - 1,
}
TITLES = {
    "riverswim": "RiverSwim",
    "forked-riverswim": "Forked RiverSwim",
    "double-chain": "DoubleChain",
    "narms": "NArms",
}
STATES = (5, 9, 15, 21, 31)
EPSILONS = ("1", "0.3", "0.1", "0.03", "0.01", "0.001")


def ratios(name, states, epsilon):
    """U/T at the uniform ω, U*/T*, and T at the paper's allocation over T*."""
    problem = example(name, size=SIZES[name](states), rewards="one").replace(epsilon=epsilon)
    paper = certified.optimal_allocation(problem)
    uniform, theirs = (characteristic_time(problem, omega, tolerance=1e-3) for omega in (problem.omega, paper.omega))
    best = optimal_time(problem, tolerance=1e-2)
    assert all(found.width_met for found in (uniform, theirs, best)), (name, states, epsilon)
    found = (
        exact.relaxed_time(problem, problem.omega) / uniform.upper,
        paper.value / best.upper,
        theirs.lower / best.upper,
    )
    print(name, states, epsilon, *(f"{float(ratio):.3g}" for ratio in found), flush=True)
    return [float(ratio) for ratio in found]


if __name__ == "__main__":
    figure, axes = plt.subplots(2, 3, figsize=(11, 6), sharey="col", layout="constrained")
    for (name, title), marker in zip(TITLES.items(), "os^D", strict=True):
        by_size = [ratios(name, states, "0.1") for states in STATES]
        by_accuracy = [ratios(name, 15, epsilon) for epsilon in EPSILONS]
        for row, points, values in zip(axes, (STATES, list(map(float, EPSILONS))), (by_size, by_accuracy), strict=True):
            for axis, column in zip(row, zip(*values, strict=True), strict=True):
                axis.plot(points, column, marker=marker, label=title)
    for top, bottom, title in zip(*axes, ("U/T at the uniform ω", "U*/T*", "T at the paper's ω, over T*"), strict=True):
        top.set(title=title, xlabel="states (ε = 0.1)", xticks=STATES, yscale="log")
        bottom.set(xlabel="ε (15 states)", xscale="log")
    for axis in axes.flat:
        axis.grid(alpha=0.3)
        axis.yaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter()
        )
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(Path(__file__).parents[2] / "docs/images/relaxation-gap.png", dpi=100)
