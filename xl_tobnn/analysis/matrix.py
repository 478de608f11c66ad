"""Inputs × outputs results, labelled only where labels came in."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xl_tobnn import terms
from xl_tobnn.analysis.cells import Rows
from xl_tobnn.text import Text


def matrix_rows(
    cells: Any,
    input_names: Sequence[object],
    output_names: Sequence[object],
    labelled: bool,
    corner: Text = terms.INPUT,
) -> Rows:
    """`cells`, an array or rows of (inputs, outputs), under a header row and beside names if `labelled`."""
    rows: Rows = cells.tolist() if isinstance(cells, np.ndarray) else [list(row) for row in cells]
    if not labelled:
        return rows
    return [[corner, *output_names], *([name, *row] for name, row in zip(input_names, rows, strict=True))]


def stacked(tables: Mapping[str, Rows], *, headed: bool = True) -> Rows:
    """Each group's table beneath the last, under one header. The label comes last, so no column moves."""
    widest = max((rows[0] for rows in tables.values()), key=len)
    body = [
        [*row, *[None] * (len(widest) - len(row)), label if any(cell is not None for cell in row) else None]
        for label, rows in tables.items()
        for row in rows[headed:]
    ]
    return [[*widest, terms.GROUP], *body] if headed else body


def matrix_frame(values: Any, input_names: Sequence[str], output_names: Sequence[str], labelled: bool) -> Any:
    """A DataFrame with the inputs as its index if `labelled`, else an array."""
    if not labelled:
        return np.asarray(values)
    import pandas as pd

    return pd.DataFrame(values, index=list(input_names), columns=list(output_names))


def per_output(values: Any, output_names: Sequence[str], labelled: bool) -> Any:
    """One value for each output: a Series if `labelled`, else an array."""
    if not labelled:
        return np.asarray(values)
    import pandas as pd

    return pd.Series(values, index=list(output_names))
