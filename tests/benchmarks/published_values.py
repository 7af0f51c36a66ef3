"""Test the final errors of Figures 10 to 12 against the published ones.

    pacmdp reproduce 10 11 12 -o FOLDER
    python tests/benchmarks/published_values.py FOLDER

published_values.csv holds the final means and 95% bands of Russo & Pacchiano's Figures 10 to 12, read from the
figures' vector paths. The exit status is 1 if under 90% of them pass.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import stats

AGENTS = [f"{name}:authors" for name in ("mr-nas", "noisy-uniform", "noisy-visitation", "sf-nr", "gvf-explorer")]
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


def published_finals():
    """(mean, low, high), by the same cells."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        return {tuple(row[:4]): tuple(map(float, row[4:])) for row in list(csv.reader(file))[1:]}


def welch(ours, published):
    """The p-value. A bootstrap interval of a mean is about ±1.96 plug-in standard errors, which gives their spread."""
    mean, low, high = published
    deviation = (high - low) / (2 * stats.norm.ppf(0.975)) * np.sqrt(SEEDS**2 / (SEEDS - 1))
    theirs = mean, deviation, SEEDS
    return stats.ttest_ind_from_stats(ours.mean(), ours.std(ddof=1), len(ours), *theirs, equal_var=False).pvalue


def main(folder):
    ours, unsmoothed = (finals(folder, (10, 11, 12), metric) for metric in ("error", "unsmoothed_error"))
    published = published_finals()

    def passing(values, factor=1):
        return {cell for cell in values if welch(factor * values[cell], published[cell]) >= LEVEL}

    passed = passing(ours)
    for cell in sorted(ours.keys() - passed):
        theirs, p = published[cell][0], welch(ours[cell], published[cell])
        print("fails:", *cell, f"ours {ours[cell].mean():.3g}, published {theirs:.3g}, p = {p:.1g}")
    ratios = np.array([ours[cell].mean() / published[cell][0] for cell in ours])
    print(f"{len(passed)} of {len(ours)} pass at the {LEVEL:.0%} level")
    print("ours / published at 0, 5, 50, 95, 100%:", np.quantile(ratios, [0, 0.05, 0.5, 0.95, 1]).round(2))
    print(f"controls: {len(passing(ours, 2))} pass when doubled, and {len(passing(unsmoothed))} without smoothing")
    return len(passed) < 0.9 * len(ours)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
