"""Test rows for a table that came without any."""

from dataclasses import replace

import numpy as np

from xl_tobnn.analysis.holdouts import TEST, split_parts
from xl_tobnn.analysis.layout import level_key
from xl_tobnn.analysis.training_options import TrainOptions
from xl_tobnn.errors import DataError
from xl_tobnn.numerics.arrays import Ints
from xl_tobnn.numerics.folds import row_units
from xl_tobnn.studies.templates.study import Data, Study
from xl_tobnn.text import Text

_FEWEST_TEST_ROWS, _FEWEST_TRAINING_ROWS = 3, 5


def set_aside(study: Study, data: Data, count: int | None) -> tuple[Data, Text]:
    """Moves `count` rows, or the paper's share, to the test sheet, with a note that says so.

    They are the last ones, but drawn at random if there are groups, by which a table is often sorted.
    Rows of one plot, or with the same inputs, stay together.
    """
    total = len(data.training)
    count = count or max(_FEWEST_TEST_ROWS, round(total * study.test_rows / (study.rows + study.test_rows)))
    units = _units(data)
    if total - count < _FEWEST_TRAINING_ROWS or units.max() < 2:
        raise DataError(
            Text(
                "{total} rows ({distinct} independent) are too few to train on after {count} are set aside for "
                "testing. Add rows, lower --test-rows, or give test rows with --test.",
                "共 {total} 行（相互独立的有 {distinct} 组），留出 {count} 行用于验证后不足以建模。"
                "请增加样本、减小 --test-rows，或用 --test 另给验证数据。",
                total=total,
                distinct=units.max() + 1,
                count=count,
            )
        )
    grouped = any(label.option == "by=" for label in data.labels)
    tested = split_parts(units, TrainOptions(split=f"{total - count}/0/{count}", shuffle=grouped)) == TEST
    training, test = (
        [data.training[i] for i in np.flatnonzero(chosen).tolist()] for chosen in (~tested, tested)
    )
    note = Text(
        "Set aside {count} of {total} rows for testing, {how}. Choose with --test-rows, --test or --test-sheet.",
        "已从 {total} 行中{how}留出 {count} 行用于验证。可用 --test-rows、--test 或 --test-sheet 另行指定。",
        count=len(test),
        total=total,
        how=Text("at random", "随机") if grouped else Text("from the end", "自末尾"),
    )
    return replace(data, training=training, test=test, set_aside=True), note


def _units(data: Data) -> Ints:
    first = len(data.labels)
    inputs = np.array([row[first : first + len(data.inputs)] for row in data.training], dtype=np.float64)
    if "plot" not in data.keys:
        return row_units(inputs)
    plots = [level_key(str(row[data.keys.index("plot")])) for row in data.training]
    return row_units(inputs, np.unique(plots, return_inverse=True)[1])
