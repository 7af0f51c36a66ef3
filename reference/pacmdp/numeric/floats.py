"""Array types of the float backends, and the conversion from exact arrays."""

from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pacmdp.errors import AccuracyError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

UNIT_ROUNDOFF: Final = 2.0**-53


def to_floats(exact: object) -> Floats:
    """Nested exact numbers, each correctly rounded."""
    try:
        return np.array(exact, dtype=np.float64)
    except OverflowError:
        raise AccuracyError("a number is too large for float64; use the exact backend") from None
