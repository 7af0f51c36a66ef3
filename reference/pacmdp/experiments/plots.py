"""Panels of curves with their bands. Figures are built without pyplot, so they need no display."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Final

import numpy as np

from pacmdp.experiments.results import Curve, Results
from pacmdp.model.files.storage import whole_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS: Final = ("#D55E00", "#0072B2", "#CC79A7", "#009E73", "#000000", "#E69F00", "#56B4E9", "#888888")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""
_DASHES: Final = ("-", "--", ":", "-.")
_MOST_DRAWN: Final = 24
"""The problems that a sweep's overview shows. Its tables hold them all."""


@dataclass(frozen=True)
class Panel:
    title: str
    curves: Mapping[str, Curve]
    x_label: str
    y_label: str
    log_x: bool = False
    log_y: bool = True


def write(path: Path, draw: Callable[[], "Figure"]) -> None:
    """As `tables.write`, a file that is there already stays."""
    if not path.exists():
        with whole_file(path) as file:
            draw().savefig(file, format="png", dpi=100)


def blank(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def overview(results: Results) -> "Figure":
    """A row for each problem and a column for each metric."""
    grid = results.grid
    unit = "steps" if grid.kind == "discounted" else "episodes"

    def panel(problem: str, metric: str) -> Panel:
        curves = {agent: results.curve(problem, agent, metric) for agent in grid.agents}
        return Panel(problem, curves, unit, metric.replace("_", " "), grid.every is None, metric != "gap")

    return panels([[panel(problem, metric) for metric in grid.metrics] for problem in grid.problems[:_MOST_DRAWN]])


def panels(rows: Sequence[Sequence[Panel]], title: str = "", share_y: bool = False) -> "Figure":
    """A curve keeps its colour in every panel, and one legend serves them all."""
    columns = len(rows[0])
    figure = blank(max(3.0 * columns, 8.0), 2.4 * len(rows) + 0.9)
    axes = figure.subplots(len(rows), columns, squeeze=False, sharey="row" if share_y else False)
    labels = list(dict.fromkeys(label for row in rows for panel in row for label in panel.curves))
    for row, row_of_axes in zip(rows, axes, strict=True):
        for column, (panel, axis) in enumerate(zip(row, row_of_axes, strict=True)):
            _draw(axis, panel, labels)
            if not column or panel.y_label != row[column - 1].y_label:
                axis.set_ylabel(panel.y_label)
    lines = {line.get_label(): line for axis in axes.flat for line in axis.lines}
    figure.legend(
        [lines[label] for label in labels], labels, loc="outside lower center", ncols=max(columns, 2) + 1, frameon=False
    )
    if title:
        figure.suptitle(title)
    return figure


def _draw(axis: "Axes", panel: Panel, labels: Sequence[str]) -> None:
    for label, curve in panel.curves.items():
        turn, position = divmod(labels.index(label), len(COLOURS))
        colour, marker = COLOURS[position], "." if len(curve.steps) <= 30 else ""
        axis.plot(curve.steps, curve.mean, label=label, color=colour, ls=_DASHES[turn % 4], lw=1.4, marker=marker)
        axis.fill_between(curve.steps, curve.low, curve.high, color=colour, alpha=0.15, lw=0)
    means = np.concatenate([curve.mean for curve in panel.curves.values()])
    if panel.log_y and (np.isfinite(means) & (means > 0)).any():
        axis.set_yscale("log")
    if panel.log_x:
        axis.set_xscale("log")
        axis.tick_params(axis="x", which="minor", labelbottom=False)  # they overlap on a short axis
    else:
        axis.ticklabel_format(axis="x", scilimits=(0, 4))
    axis.set_title(panel.title, fontsize=10, parse_math=False)
    axis.set_xlabel(panel.x_label)
    axis.grid(alpha=0.25)
