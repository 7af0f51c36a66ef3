"""The first paper's curves of error against steps, as published and under one estimator."""

from collections.abc import Mapping, Sequence
from typing import Final

from pacmdp.experiments import plots
from pacmdp.experiments.papers import protocol
from pacmdp.experiments.papers.figure import Content, Recipe, Scale, sweep_tables
from pacmdp.experiments.results import Results

_TITLES: Final = {
    "finite": "Three policies, one reward each",
    "reward-free": "Three policies, reward-free",
    "single-policy": "One policy, reward-free",
}
_LABELS: Final = {
    "mr-nas:authors": "MR-NaS",
    "noisy-uniform:authors": "Noisy policy (uniform)",
    "noisy-visitation:authors": "Noisy policy (visitation)",
    "sf-nr:authors": "SF-NR",
    "gvf-explorer:authors": "GVFExplorer",
    "mr-nas:sound": "MR-NaS (pacmdp's default)",
    "influence:sound": "Influence (pacmdp's own)",
    "noisy-visitation:printed": "Visitation as printed",
}


def published(scenario: str, sizes: Sequence[str], scale: Scale) -> Recipe:
    """A row for each size. The environments, the agents and the smoothed estimator are the authors' code's."""
    sweeps = {f"{scenario}-{size}": protocol.published_grid(scenario, size, scale.seeds, scale.steps) for size in sizes}

    def content(results: Mapping[str, Results]) -> Content:
        rows = {size: results[name] for size, name in zip(sizes, sweeps, strict=True)}
        return Content(
            sweep_tables([({"scenario": scenario, "size": size}, row) for size, row in rows.items()]),
            lambda: plots.panels(
                [_row([row], "error", "largest error", size) for size, row in rows.items()], _TITLES[scenario], True
            ),
        )

    return Recipe(content, sweeps)


def fair(size: str, scale: Scale) -> Recipe:
    """A row for each scenario: the published runs judged by plain frequencies, beside pacmdp's agents."""
    grids = {"": protocol.published_grid, "-further": protocol.further_grid}
    sweeps = {
        f"{scenario}-{size}{suffix}": grid(scenario, size, scale.seeds, scale.steps)
        for scenario in protocol.AGENTS
        for suffix, grid in grids.items()
    }

    def content(results: Mapping[str, Results]) -> Content:
        rows = {scenario: [results[f"{scenario}-{size}{suffix}"] for suffix in grids] for scenario in protocol.AGENTS}
        return Content(
            sweep_tables([({"scenario": name, "size": size}, part) for name, row in rows.items() for part in row]),
            lambda: plots.panels(
                [_row(row, "unsmoothed_error", f"largest error, {name}", size) for name, row in rows.items()],
                "Every agent under the same unsmoothed estimator",
                True,
            ),
        )

    return Recipe(content, sweeps)


def _row(parts: Sequence[Results], metric: str, y_label: str, size: str) -> list[plots.Panel]:
    def panel(problem: str) -> plots.Panel:
        curves = {_LABELS[agent]: part.curve(problem, agent, metric) for part in parts for agent in part.grid.agents}
        return plots.Panel(f"{problem}, {protocol.states(problem, size)} states", curves, "steps", y_label)

    return [panel(problem) for problem in parts[0].grid.problems]
