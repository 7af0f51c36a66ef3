"""What the final errors say once every agent uses plain frequencies.

    pacmdp reproduce fair-small fair fair-large -o FOLDER
    python tests/benchmarks/fair_comparison.py FOLDER

A panel is a scenario, an environment and a size. A seed gives every agent the same targets, so agents are compared
by Wilcoxon's signed-rank test on the seeds, at the 1% level in each panel.
"""

import sys

import numpy as np
from published_values import AGENTS, LEVEL, finals
from scipy import stats

FIGURES = ("fair-small", "fair", "fair-large")
MR_NAS, *BASELINES = AGENTS


def by_panel(values, agent):
    return {cell[:3]: errors for cell, errors in values.items() if cell[3] == agent}


def compare(label, errors, reference):
    panels = [panel for panel in errors if panel in reference]
    ratios = {panel: errors[panel].mean() / reference[panel].mean() for panel in panels}
    # Where a target's path is deterministic both errors can be 0 but for rounding, which is a tie.
    differences = [(errors[panel] - reference[panel]).round(12) for panel in panels]
    lower, higher = (
        sum(stats.wilcoxon(difference, alternative=side).pvalue < LEVEL / 2 for difference in differences)
        for side in ("less", "greater")
    )
    least, median, most = np.quantile(list(ratios.values()), [0, 0.5, 1])
    print(
        f"  {label:26}{len(panels):3} panels; ratio of means {median:6.2f} ({least:.2f} to {most:.2f}),"
        f" below 1 in {sum(ratio < 1 for ratio in ratios.values()):2}; lower in {lower:2}, higher in {higher:2}"
    )


def main(folder):
    smoothed, plain = (finals(folder, FIGURES, metric) for metric in ("error", "unsmoothed_error"))
    print("Smoothed ÷ plain, on the same runs")
    for agent in AGENTS:
        compare(agent, by_panel(smoothed, agent), by_panel(plain, agent))
    for title, values, agents in (
        ("Smoothed", smoothed, BASELINES),
        ("Plain", plain, [*BASELINES, "noisy-visitation:printed", "mr-nas:sound", "influence:sound"]),
    ):
        print(f"{title}: agent ÷ {MR_NAS}")
        reference = by_panel(values, MR_NAS)
        for agent in agents:
            compare(agent, by_panel(values, agent), reference)
        shared = {panel: errors for panel, errors in reference.items() if panel[0] == "finite"}
        for agent in agents:  # the only panels that every agent runs in
            compare(f"{agent}, finite", by_panel(values, agent), shared)
        best = {
            panel: min((values[*panel, agent] for agent in BASELINES if (*panel, agent) in values), key=np.mean)
            for panel in reference
        }
        compare("best baseline", best, reference)
        for environment in dict.fromkeys(panel[1] for panel in best):
            compare(f"  {environment}", {panel: best[panel] for panel in best if panel[1] == environment}, reference)


if __name__ == "__main__":
    main(*sys.argv[1:])
