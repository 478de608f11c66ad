"""The screening functions and TOB_SCORE as formulas see them."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xl_tobnn as tob

CORRELATION_VIEWS = [
    f"show={view}" for view in ("r", "p", "n", "stars", "df", "lower", "upper", "rank", "table")
]
VIEWS = {
    "TOB_PEARSON": CORRELATION_VIEWS,
    "TOB_SPEARMAN": CORRELATION_VIEWS,
    "TOB_PARTIAL": [*CORRELATION_VIEWS, "method=spearman; show=table"],
    "TOB_GREY": [
        *(f"show={view}" for view in ("grade", "rank", "shuffled", "p", "n")),
        *(
            f"scaling={s}; show=table; bands=yes; shuffles=19"
            for s in ("zscore", "mean", "first", "range", "none")
        ),
    ],
    "TOB_STEPWISE": [
        f"show={view}; enter={enter}"
        for view in ("coefficients", "b", "steps", "summary", "table")
        for enter in (0.05, 1)
    ],
    "TOB_SCORE": ["show=summary", "show=table", "show=rows", "metric=r2", "show=rows; metric=rsd"],
}
SCREENING = [name for name in VIEWS if name != "TOB_SCORE"]


def column(*values):
    return [[value] for value in values]


def leaf(seed=0, rows=30):
    """Simulated: the score follows 总糖 upwards and 氯 downwards, and ignores 钾."""
    rng = np.random.default_rng(seed)
    x = rng.normal([25, 0.4, 2], [3, 0.1, 0.3], (rows, 3))
    y = 80 + x @ [0.5, -12, 0] + 0.3 * rng.normal(size=rows)
    return [["得分"], *column(*y.tolist())], [["总糖", "氯", "钾"], *x.tolist()]


def test_spearman_with_ties_and_a_blank():
    y, x = column(2, 1, 3, 3, 5, 7), column(1, 2, 2, 4, None, 6)
    cells = [tob.call("TOB_SPEARMAN", y, x, f"show={view}") for view in ("n", "r", "p", "stars")]
    assert cells == [
        [[5]],
        [[pytest.approx(0.7632, abs=5e-5)]],
        [[pytest.approx(0.1333, abs=5e-5)]],
        [["0.763"]],
    ]


def test_spearman_with_a_constant_is_an_error_not_zero():
    arguments = column(5, 5, 5, 5, 5, None), column(1, 2, 3, 4, 5, None)
    assert tob.call("TOB_SPEARMAN", *arguments) == [[tob.CellError("#DIV/0!")]]
    assert tob.call("TOB_SPEARMAN", *arguments, "errors=explain")[0][0].startswith(
        '"y1" has the same value in all 5'
    )


def test_four_ordered_pairs_have_the_exact_p():
    assert tob.call("TOB_SPEARMAN", column(1, 2, 3, 4), column(1, 4, 9, 16), "show=p") == [
        [pytest.approx(2 / 24)]
    ]


def test_two_rows_have_r_but_no_p():
    assert tob.call("TOB_PEARSON", column(1, 2), column(5, 3)) == [[-1]]
    assert "at least 3" in tob.call("TOB_PEARSON", column(1, 2), column(5, 3), "show=p; errors=explain")[0][0]


@pytest.mark.parametrize("name", ["TOB_PEARSON", "TOB_SPEARMAN", "TOB_PARTIAL", "TOB_GREY"])
def test_headers_add_labels_and_nothing_else(name):
    y, x = leaf()
    header, *rows = tob.call(name, y, x)
    assert header == ["输入变量", "得分"]
    assert [row[0] for row in rows] == x[0]
    assert [row[1:] for row in rows] == tob.call(name, y[1:], x[1:])


@pytest.mark.parametrize("name", SCREENING)
def test_tables_find_the_drivers_and_never_print_a_zero_p(name):
    header, *rows = tob.call(name, *leaf(rows=80), "show=table; lang=en")
    marks = [row[header.index("Sig.")] for row in rows[:3]]
    assert marks == ["**", "" if name == "TOB_GREY" else "**", ""]
    p = rows[0][header.index("P (shuffles)" if name == "TOB_GREY" else "P")]
    assert p == (0.001 if name == "TOB_GREY" else "P<0.001")


@pytest.mark.parametrize("name", SCREENING)
def test_text_that_is_no_number_is_named(name):
    y, x = leaf()
    x[4][1] = "未检出"
    assert tob.call(name, y, x) == [[tob.CellError("#VALUE!")]]
    assert "known_x 第 5 行“氯”列" in tob.call(name, y, x, "errors=explain")[0][0]


def test_one_undefined_pair_is_an_error_in_its_own_cell():
    y, x = leaf()
    for row in x[1:]:
        row[2] = 2.0
    *_, sugar, chlorine, potassium = tob.call("TOB_PARTIAL", y, x)
    assert sugar[1] > 0.9 and chlorine[1] < -0.9
    assert potassium[1] == tob.CellError("#DIV/0!") and "“钾”" in potassium[1].reason.zh


def test_partial_takes_controls_and_options_in_either_place():
    y, x = leaf()
    sugar, others = [row[:1] for row in x], [row[1:] for row in x]
    expected = tob.call("TOB_PARTIAL", y, x, None, "show=p")
    assert tob.call("TOB_PARTIAL", y, x, "show=p") == expected
    assert tob.call("TOB_PARTIAL", y, sugar, others, "show=p")[1][1] == pytest.approx(expected[1][1], abs=0)


def test_stepwise_keeps_a_row_for_each_input_then_the_intercept():
    y, x = leaf()
    rows = tob.call("TOB_STEPWISE", y, x)
    assert [row[0] for row in rows] == ["输入变量", "总糖", "氯", "钾", "常数项"]
    assert [row[1] for row in rows[1:]] == pytest.approx([0.5, -12, 0, 80], rel=0.1)
    assert rows[3][2:] == [""] * 5
    assert tob.call("TOB_STEPWISE", y[1:], x[1:]) == [row[1:] for row in rows[1:]]


def test_score_rows_stay_beside_their_data():
    measured, predicted = column("焦油", 10, 0, 20, None, 8), column(11, 1, tob.CellError("#N/A"), "", 8, "")
    expected = column("焦油", 90, tob.CellError("#DIV/0!"), "", "", 100)
    assert tob.call("TOB_SCORE", measured, predicted, "show=rows; metric=accuracy") == expected
    assert tob.call("TOB_SCORE", measured[1:], predicted, "metric=n") == [[3]]
    assert "no metric=rmse" in tob.call("TOB_SCORE", 1, 2, "show=rows; metric=rmse; errors=explain")[0][0]


@pytest.mark.parametrize("skip", [0, 1])
def test_score_takes_a_padded_prediction_with_a_gap(skip):
    y, x = leaf()
    model = tob.call("TOB_TRAIN", y, x, "method=linear")
    x[3][0] = None
    predicted = tob.call("TOB_PREDICT", model, x[skip:], "pad=50x3")
    found = dict(tob.call("TOB_SCORE", y, predicted, "lang=en"))
    assert (found["Measure"], found["n"], found["Rows left out (one value missing)"]) == ("得分", 29, 1)
    assert found["R²"] > 0.95


@pytest.mark.parametrize(
    ("name", "options"), [(name, view) for name, views in VIEWS.items() for view in views]
)
def test_shapes_do_not_depend_on_the_findings(name, options):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12, 2))
    outputs = [x + 0.1 * x[:, ::-1] ** 2, rng.normal(size=(12, 2)), np.zeros((12, 2)), x]
    shapes = {
        np.shape(tob.call(name, y.tolist(), inputs.tolist(), options))
        for y in outputs
        for inputs in (x, 0 * x)
    }
    assert len(shapes) == 1 and shapes != {(1, 1)}


NUMBERS = (
    st.sampled_from([0, 1, 2, -1, 0.1, 1e-300, 1e100, -1e100]) | st.floats(-50, 50) | st.floats(-1e100, 1e100)
)
ODDITIES = st.sampled_from([None, "", "—", "１２", "a", "钾", "<0.01", True, math.inf, tob.CellError("#N/A")])


@st.composite
def grids(draw):
    cell = draw(st.sampled_from([st.integers(0, 2), NUMBERS, NUMBERS | st.none(), NUMBERS | ODDITIES]))
    rows, widths = draw(st.integers(1, 8)), draw(st.lists(st.integers(1, 3), min_size=3, max_size=3))
    return [[[draw(cell) for _ in range(width)] for _ in range(rows)] for width in widths]


@pytest.mark.parametrize("name", VIEWS)
@settings(max_examples=60)
@given(ranges=grids(), with_controls=st.booleans())
def test_any_grid_gives_a_result_or_an_error_with_its_reason(name, ranges, with_controls):
    for options in VIEWS[name]:
        rows = tob.call(name, *ranges[: 2 + (with_controls and name == "TOB_PARTIAL")], options)
        assert len(set(map(len, rows))) == 1
        for cell in (cell for row in rows for cell in row):
            assert type(cell) in (float, int, str) or cell.reason.zh


def test_formulas_load_neither_pandas_nor_scipy_stats():
    script = f"""
import sys, xl_tobnn as tob
y, x = {leaf()!a}
for name in "SPEARMAN", "PEARSON", "PARTIAL", "GREY":
    assert len(tob.call("TOB_" + name, y, x)) == 4
assert "scipy" not in sys.modules
for name in {list(VIEWS)}:
    assert len(tob.call(name, y, y if name == "TOB_SCORE" else x, "show=table")) > 3
assert not {{"pandas", "scipy.stats"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
