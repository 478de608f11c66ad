"""Array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]


def varies(columns: Floats) -> Mask:
    """Which columns are not constant. A spread within rounding error of the values is no spread."""
    columns = np.asfortranarray(columns)  # numpy is slow down the columns of a narrow table in row order
    low, high = columns.min(axis=0), columns.max(axis=0)
    return np.asarray(high - low > 1e-13 * np.maximum(np.abs(low), np.abs(high)))
