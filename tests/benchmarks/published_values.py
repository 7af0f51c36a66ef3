"""Test the final errors of Figures 10 to 12 against the published ones.

    pacmdp reproduce 10 11 12 -o FOLDER
    python tests/benchmarks/published_values.py FOLDER PUBLISHED.json

The file holds values read from the paper's figures, at ["figures_10_12"][scenario][environment][size][agent], as
{"mean": {"1000000": mean}, "ci95_final": [low, high]}. The keys are the right-hand names below, and small, medium or
large. The exit status is 1 if under 90% of them pass.
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import stats

SCENARIOS = {"finite": "finite", "reward-free": "free3", "single-policy": "free1"}
ENVIRONMENTS = {"RiverSwim": "RiverSwim", "Forked RiverSwim": "Forked", "DoubleChain": "DoubleChain", "NArms": "NArms"}
AGENTS = {
    "mr-nas:authors": "MR-NaS",
    "noisy-uniform:authors": "noisy-uniform",
    "noisy-visitation:authors": "noisy-visitation",
    "sf-nr:authors": "SF-NR",
    "gvf-explorer:authors": "GVFExplorer",
}
LEVEL, SEEDS, STEPS = 0.01, 30, "1000000"


def finals(folder, figures, metric):
    """Each seed's final value, by (scenario, problem, size, agent)."""
    values = defaultdict(list)
    for figure in figures:
        with (Path(folder) / f"figure-{figure}-finals.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                if row["steps"] != STEPS:
                    sys.exit(f"{folder} has runs of {row['steps']} steps, and the paper's have {STEPS}")
                if row["metric"] == metric:
                    values[row["scenario"], row["problem"], row["size"], row["agent"]].append(float(row["value"]))
    return {cell: np.array(errors) for cell, errors in values.items()}


def welch(ours, published):
    """The p-value. A bootstrap interval of a mean is about ±1.96 plug-in standard errors, which gives their spread."""
    low, high = published["ci95_final"]
    deviation = (high - low) / (2 * stats.norm.ppf(0.975)) * np.sqrt(SEEDS**2 / (SEEDS - 1))
    theirs = published["mean"][STEPS], deviation, SEEDS
    return stats.ttest_ind_from_stats(ours.mean(), ours.std(ddof=1), len(ours), *theirs, equal_var=False).pvalue


def main(folder, path):
    table = json.loads(Path(path).read_text(encoding="utf-8"))["figures_10_12"]
    ours, unsmoothed = (finals(folder, (10, 11, 12), metric) for metric in ("error", "unsmoothed_error"))
    published = {cell: table[SCENARIOS[cell[0]]][ENVIRONMENTS[cell[1]]][cell[2]][AGENTS[cell[3]]] for cell in ours}

    def passing(values, factor=1):
        return {cell for cell in values if welch(factor * values[cell], published[cell]) >= LEVEL}

    passed = passing(ours)
    for cell in sorted(ours.keys() - passed):
        theirs, p = published[cell]["mean"][STEPS], welch(ours[cell], published[cell])
        print("fails:", *cell, f"ours {ours[cell].mean():.3g}, published {theirs:.3g}, p = {p:.1g}")
    ratios = np.array([ours[cell].mean() / published[cell]["mean"][STEPS] for cell in ours])
    print(f"{len(passed)} of {len(ours)} pass at the {LEVEL:.0%} level")
    print("ours / published at 0, 5, 50, 95, 100%:", np.quantile(ratios, [0, 0.05, 0.5, 0.95, 1]).round(2))
    print(f"controls: {len(passing(ours, 2))} pass when doubled, and {len(passing(unsmoothed))} without smoothing")
    return len(passed) < 0.9 * len(ours)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
