"""What a reproduced figure is made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pacmdp.experiments.grid import Grid
from pacmdp.experiments.results import Results, Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Scale:
    """How much is run. `steps` is the length of a run of the first paper."""

    seeds: range
    steps: int


@dataclass(frozen=True)
class Content:
    """Tables by the suffix of their file's name, and the picture."""

    tables: Mapping[str, Iterable[Row]]
    draw: Callable[[], "Figure"]


@dataclass(frozen=True)
class Recipe:
    """`content` receives the results of `sweeps`. Figures that name the same sweep share its runs."""

    content: Callable[[Mapping[str, Results]], Content]
    sweeps: Mapping[str, Grid] = field(default_factory=dict)


def sweep_tables(labelled: Sequence[tuple[Row, Results]]) -> dict[str, Iterable[Row]]:
    """The curves and the final values of some sweeps, each row starting with its sweep's labels."""
    return {
        "": (labels | row for labels, results in labelled for row in results.curve_rows()),
        "-finals": (labels | row for labels, results in labelled for row in results.final_rows()),
    }
