"""The typed doorway to HiGHS. Its answers are suggestions: callers check them and ignore its status."""

from dataclasses import dataclass

import highspy
import numpy as np

from pacmdp.numeric.floats import Floats

_OPTIONS: dict[str, bool | str | float] = {
    "output_flag": False,
    "presolve": "off",
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}


@dataclass(frozen=True)
class Suggestion:
    x: Floats
    duals: Floats


class FloatProgram:
    """Minimise cost·x subject to row_lower ≤ matrix·x ≤ row_upper and 0 ≤ x ≤ upper, warm across costs."""

    def __init__(self, matrix: Floats, row_lower: Floats, row_upper: Floats, upper: float) -> None:
        self._highs = highspy.Highs()
        for name, value in _OPTIONS.items():
            self._highs.setOptionValue(name, value)
        self._rows, size = matrix.shape
        self._indices = np.arange(size, dtype=np.int32)
        rows, columns = np.nonzero(matrix)
        starts = np.searchsorted(rows, np.arange(self._rows)).astype(np.int32)
        self._highs.addVars(size, np.zeros(size), np.full(size, upper))
        self._highs.addRows(
            self._rows,
            row_lower,
            row_upper,
            len(rows),
            starts,
            columns.astype(np.int32),
            matrix[rows, columns],
        )

    def minimise(self, cost: Floats) -> Suggestion:
        """The solver's last point, or zeros where it has none."""
        self._highs.changeColsCost(len(cost), self._indices, cost)
        self._highs.run()
        solution = self._highs.getSolution()
        return Suggestion(_finite(solution.col_value, len(cost)), _finite(solution.row_dual, self._rows))

    def basis(self) -> list[int]:
        """The last basis, with row i's slack numbered after the variables; empty if there is none."""
        basis = self._highs.getBasis()
        statuses = [*basis.col_status, *basis.row_status] if basis.valid else []
        return [j for j, status in enumerate(statuses) if status == highspy.HighsBasisStatus.kBasic]


def _finite(values: list[float], size: int) -> Floats:
    array = np.array(values)
    return array if len(array) == size and np.isfinite(array).all() else np.zeros(size)
