"""Regenerate the papers' figures into a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final

from pacmdp.errors import InputError, suggestion
from pacmdp.experiments import plots, tables
from pacmdp.experiments.folder import Folder, RunFolder
from pacmdp.experiments.papers import calculated, evaluation, exploration, protocol
from pacmdp.experiments.papers.figure import Recipe, Scale
from pacmdp.experiments.results import Results
from pacmdp.experiments.sweeping import Progress, complete
from pacmdp.model import arrays
from pacmdp.model.files.storage import FilePath

FORMAT: Final = "pacmdp-reproduction/1"
QUICK_SEEDS: Final = 3
QUICK_STEPS: Final = 20_000
FIGURES: Final[dict[str, Callable[[Scale], Recipe]]] = {
    "2": lambda scale: Recipe(lambda results: calculated.figure_2()),
    "3": lambda scale: evaluation.published("finite", ["medium"], scale),
    "4": lambda scale: evaluation.published("reward-free", ["medium"], scale),
    "5": lambda scale: Recipe(lambda results: calculated.figure_5()),
    "10": lambda scale: evaluation.published("finite", protocol.SIZES, scale),
    "11": lambda scale: evaluation.published("reward-free", protocol.SIZES, scale),
    "12": lambda scale: evaluation.published("single-policy", protocol.SIZES, scale),
    "fair": lambda scale: evaluation.fair("medium", scale),
    "fair-small": lambda scale: evaluation.fair("small", scale),
    "fair-large": lambda scale: evaluation.fair("large", scale),
    "rfe": exploration.recipe,
}


def reproduce(
    folder: FilePath,
    figures: Sequence[str | int] | str | int = (),
    *,
    quick: bool = False,
    seeds: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> dict[str, list[Path]]:
    """Write each figure, or by default all, as PNG and CSV. Returns each figure's files.

    Runs are kept in the folder, so a later call resumes, and figures share the runs that they have in common.

    Args:
        quick: A preview, with 3 seeds of 20,000 steps in place of 30 seeds of 1,000,000.
        seed: The first of the seeds.
        jobs, cluster, progress: As in `sweep`.
    """
    names = _names([figures] if isinstance(figures, str | int) else figures)
    first = arrays.whole(seed, "seed")
    count = arrays.whole((QUICK_SEEDS if quick else protocol.SEEDS) if seeds is None else seeds, "seeds")
    length = arrays.whole((QUICK_STEPS if quick else protocol.STEPS) if steps is None else steps, "steps")
    home = Folder(folder, {"format": FORMAT, "seed": first, "seeds": count, "steps": length})
    recipes = {name: FIGURES[name](Scale(range(first, first + count), length)) for name in names}
    grids = {name: grid for recipe in recipes.values() for name, grid in recipe.sweeps.items()}
    stores = {name: RunFolder(home.path / "sweeps" / name, grid) for name, grid in grids.items()}
    complete(list(stores.values()), jobs, cluster, progress, home)

    results, written = {name: Results(store) for name, store in stores.items()}, {}
    for name, recipe in recipes.items():
        content, picture = recipe.content(results), home.path / f"figure-{name}.png"
        data = {home.path / f"figure-{name}{suffix}.csv": rows for suffix, rows in content.tables.items()}
        for path, rows in data.items():
            tables.write(path, rows)
        plots.write(picture, content.draw)
        written[name] = [picture, *data]
    return written


def _names(figures: Sequence[str | int]) -> list[str]:
    names = [str(figure).lower().removeprefix("figure").removeprefix("fig").strip(" -_.") for figure in figures]
    for name, given in zip(names, figures, strict=True):
        if name not in FIGURES:
            hint = "expected one of " + ", ".join(FIGURES) if name.isdigit() else suggestion(name, FIGURES)
            raise InputError("figure", f"unknown figure {given!r}; {hint}")
    return names or list(FIGURES)
