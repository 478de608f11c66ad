"""Exported workbooks, recalculated in real Calc with no add-in, against Python. All data is simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import xl_tobnn as tob
from tests.analysis import floor_models
from tests.analysis.simulated import curved
from tests.hosts import calc_session
from tests.studies.exported import Calculated, exported, type_rows
from xl_tobnn.analysis.training_options import METHODS
from xl_tobnn.numerics.network import Network
from xl_tobnn.studies.export.typed_cells import BLANK_MARKS

HOSTILE = ["=1+1", '@SUM(A1)"&"', "a*?~", "<r>x</r>", "{0}'!$A", "#N/A!"]


def two_outputs(rows=60, seed=0):
    x, y = curved(rows, seed)
    return x, y.assign(z=1e-6 * np.sin(x.c) - 3e-6 * x.d)


def new_rows():
    x = two_outputs(12, seed=5)[0]
    x.loc[0, "a"], x.loc[1, ["b", "d"]], x.loc[2, "a"] = 30, -1e6, 0
    return x


def plain_case(options):
    x, y = two_outputs()
    return tob.train(x=x, y=y, options=options), new_rows()


def wide_case():
    model, new = plain_case("method=linear; cv=5")
    rng = np.random.default_rng(0)
    network = Network(*(rng.normal(size=shape) for shape in [(4, 17000), 17000, (17000, 2), 2, (4, 2)]))
    fit = replace(model.fits[0], predictor=replace(model.fits[0].predictor, network=network))
    return replace(model, fits=(fit,)), new[:4]


def many_inputs_case():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(200, 130))).add_prefix("band ")
    return tob.train(x=x[3:], y=x[3:].sum(axis=1).rename("y"), method="linear"), x[:3].mul([1, 2, 40], axis=0)


def branded_case(options):
    x = floor_models.leaf(32, seed=3)[0]
    x.loc[0, "总植物碱"] = 1.0
    return floor_models.branded(options), x


def mixed_groups_case():
    """Each brand keeps other inputs, and 丙 keeps none."""
    x, _ = curved(120)
    x.insert(0, "牌号", np.resize([*"甲乙丙"], 120))
    noise = np.resize([1.0, -1, -1, 1, 0], 120)
    y = pd.Series(np.select([x.牌号 == "甲", x.牌号 == "乙"], [x.a, x.b + x.c], noise), name="y")
    options = (
        "by=牌号; screen=pearson; threshold=0.5; method=trainlm; hidden=2; output_activation=logsig; epochs=9"
    )
    model = tob.train(x=x, y=y, options=options)
    assert [fit.kept for fit in model.fits] == [(1,), (2, 3), ()]
    new = x[:9].copy()
    new.loc[:5, "b"] = np.nan
    return model, new


def derived_case():
    x, y = curved()
    x["ratio"] = x.a / x.b
    formulas = ["ratio=a/b", "root=(ratio-0.2)^(1/3)", "power=-c^2+(d-10)^0"]
    model = tob.train(x=x, y=y, derived=formulas, method="linear", cv=5)
    new = x[:6].copy()
    new.loc[0, "ratio"], new.loc[1, "ratio"], new.loc[2, "b"] = 99, np.nan, 0
    new.loc[3, "a"], new.loc[4, "d"] = 1, 10
    return model, new


def hostile_case():
    x, y = two_outputs()
    x.columns, y.columns = HOSTILE[:4], HOSTILE[4:]
    x["line"] = np.resize(["=1+1", "*", "A?", "AB", "01", "1", 'say "x"'], len(x))
    y.iloc[:, 0] += np.resize(np.arange(7), len(x))
    model = tob.train(x=x, y=y, categorical="line", method="linear", cv=5, name="=A1&B")
    new = x[:12].copy().astype({"line": object})
    new.loc[7:, "line"] = ["A*", " ａｂ ", 1, "1.0", "?"]
    new.iloc[0, :4] = 99
    return model, new


def unusual_case():
    x, y = curved()
    x["b"] = x.a + 0.05 * x.b
    return tob.train(x=x, y=y, method="linear", cv=5), x[:3].assign(
        a=[9.0, 11.0, x.a[2]], b=[11.5, 9.5, x.b[2]]
    )


def headless_case():
    x, y = curved()
    return tob.train(x=x[["a"]].to_numpy(), y=y.to_numpy(), method="linear"), pd.DataFrame(
        {"x1": [9, "?", "—"]}
    )


def constant_case():
    x, y = curved()
    return tob.train(x=x.assign(c=130), y=y.assign(five=5), method="trainlm", hidden=2, epochs=5, cv=3), x[:3]


TYPED = [12.5, "12.7", " 9.5 ", "１２．６", "\u00a010\u3000", "−3", "+1.5e1", "1E-2", ".5", "1,234.5", 0]
TYPED += [
    None,
    " ",
    *BLANK_MARKS,
    "未检出",
    "<0.01",
    "1-2",
    "1/2",
    "5%",
    "12,5",
    "1,234",
    "12:30",
    "3-Feb",
    "1e",
]
TYPED += ["2024-01-05", "1.2.3", "$5", "(5)", "1 2", True, 1e200, "1e200", "*"]


def typed_case():
    model, _ = plain_case("method=linear; cv=5")
    return model, pd.DataFrame({"a": 10, "b": pd.Series(TYPED, dtype=object), "c": 10, "d": 10})


def gaps_case():
    model, x = branded_case("method=linear; cv=5")
    x = x[:7].astype(object)
    x.loc[0, "牌号"], x.loc[1, "牌号"], x.loc[2, "班次"], x.loc[3, "总糖"] = "丁", None, "夜", None
    x.loc[4, ["总糖", "氯"]], x.loc[5] = [None, "痕量"], None
    return model, x


CASES = {
    **{method: lambda m=method: plain_case(f"method={m}; epochs=20; hidden=5; cv=3") for method in METHODS},
    "logsig": lambda: plain_case("method=trainlm; activation=logsig; output_activation=logsig; slope=0.9; epochs=9"),
    "tansig-out": lambda: plain_case("method=traingdm; output_activation=tansig; slope=2; scaling=zscore; epochs=9"),
    "purelin": lambda: plain_case("method=trainlm; activation=purelin; scaling=none; epochs=3; split=70/15/15"),
    "separate": lambda: plain_case("method=trainlm; networks=separate; hidden=3; epochs=9"),
    "screened": lambda: (plain_case("method=linear; screen=pearson; keep=2")[0], new_rows().assign(c="n.d.")),
    "none-kept": lambda: plain_case("method=linear; screen=pearson; threshold=1; cv=3"),
    "branded": lambda: branded_case("method=linear; cv=5"),
    "branded-auto": lambda: branded_case("method=auto"),
    **{name.removesuffix("_case"): case for name, case in list(globals().items()) if name.endswith("_case")
       and not case.__code__.co_argcount},
}  # fmt: skip


def judged_case():
    x, _ = curved()
    model = tob.train(x=x[["a"]], y=(2 * x.a + np.resize([0.3, -0.3], 60)).rename("y"), method="linear", cv=5)
    return model, pd.DataFrame({"a": [10, 9.1, 8.9, 8, 11.2, 3, None]})


def set_cells(sheet, **cells):
    def change(book):
        for address, value in cells.items():
            book[sheet][address] = value

    return change


def reorder(book):
    x = new_rows()[[*"dbca"]].rename(columns={"d": " D"})
    type_rows(book.worksheets[0], [list(x.columns), *x.to_numpy().tolist()], first=1)


@pytest.fixture(scope="module")
def books(require, tmp_path_factory):
    """By name: the model, the rows typed, and the workbook after one run of Calc over all of them."""
    require(calc_session.soffice_present(), "LibreOffice")
    folder = tmp_path_factory.mktemp("export")
    linear, judged, branded = plain_case("method=linear; cv=5"), judged_case(), CASES["branded"]()
    untested = tob.train(x=[[0], [20], [30]], y=[[0], [40], [60]], method="linear"), judged[1]
    jobs = {name: (case(), {}) for name, case in CASES.items()} | {
        "level": (linear, {"level": 0.8}),
        "judged": (judged, {"limits": "y 18..22.1"}),
        "judged-wide": (judged, {"limits": {"y": (0, None)}}),
        "judged-untested": (untested, {"limits": "y1>=18"}),
        "limit-as-text": (judged, {"change": set_cells("Limits", B5="18", C5="２２.１")}),
        "limits-swapped": (judged, {"change": set_cells("Limits", B5=22, C5=18)}),
        "limit-in-words": (judged, {"change": set_cells("Limits", B5=">=18")}),
        "limit-per-brand": (branded, {"limits": "得分>=0", "change": set_cells("规格限", C7=500)}),
        "too-many": (linear, {"rows": 11}),
        "just-enough": (linear, {"rows": 12}),
        "too-wide": (linear, {"change": set_cells("Predict", E3=20.5)}),
        "reordered": (linear, {"change": reorder}),
        "renamed": (linear, {"change": set_cells("Predict", B1="other")}),
        "error-cell": (linear, {"change": set_cells("Predict", B2="=1/0")}),
        "tampered": (linear, {"change": set_cells("Weights", B6=0.5)}),
    }
    paths = [exported(folder / f"{name}.xlsx", *case, **options) for name, (case, options) in jobs.items()]
    done = calc_session.recalculate(paths, folder / "out", addin=False)
    return {name: (*jobs[name][0], Calculated(path)) for name, path in zip(jobs, done, strict=True)}


def assert_agrees(model, typed, sheet, level=0.95):
    forecast = model.forecast(typed, level=level)
    rows, zh = sheet.rows[: len(typed)], model.lang == "zh"
    good = [row for row in range(len(typed)) if row not in forecast.failed]
    assert good
    expected = {"": forecast.values}
    if model.has_intervals:
        expected |= zip(("下限", "上限") if zh else (" Lower", " Upper"), forecast.bounds(), strict=True)
    for suffix, numbers in expected.items():
        shown = rows[[name + suffix for name in model.outputs]]
        np.testing.assert_allclose(shown.iloc[good].to_numpy(float), numbers[good], rtol=1e-9, atol=0)
    assert [sheet.flags[row] for row in good] == [forecast.notes()[row] for row in good]
    for row in forecast.failed:
        problem = forecast.problems.get(row)
        blank = problem is None or "is blank" in problem.reason.en
        assert set(rows.loc[row, list(model.outputs)]) == {"" if blank else problem.code}, typed.iloc[row]
        assert bool(sheet.flags[row]) == bool(problem)


@pytest.mark.parametrize("name", CASES)
def test_calc_agrees_with_python(books, name):
    model, typed, sheet = books[name]
    assert_agrees(model, typed, sheet)
    assert sheet.headers[: len(model.inputs) + len(model.outputs)] == [*model.inputs, *model.outputs]
    assert set(sheet.rows.iloc[len(typed)]) == {""}
    assert sheet.self_check in ("OK", "通过")
    assert not sheet.flag_header.startswith("⚠")


def test_the_cases_meet_each_kind_of_warning(books):
    assert books["unusual"][2].flags[:3] == ["Unusual combination of inputs"] * 2 + [""]
    assert books["linear"][2].flags[1].startswith("Outside the training range: b (")
    assert "糖碱比（" in books["branded"][2].flags[0]
    assert books["many_inputs"][2].flags[2].count("band") > 100


def test_a_row_without_a_result_says_why(books):
    sheet = books["gaps"][2]
    assert sheet.rows["得分"][:6].tolist() == ["#N/A", "", "#N/A", "", "#VALUE!", ""]
    assert sheet.flags[:6] == [
        "牌号是训练数据中没有的类别。", "牌号为空。", "班次是训练数据中没有的类别。", "总糖为空。", "氯不是可用的数值。", "",
    ]  # fmt: skip
    assert books["derived"][2].rows.y[2:4].tolist() == ["#DIV/0!"] * 2
    assert books["error-cell"][2].rows.y[0] == "#DIV/0!"
    assert books["error-cell"][2].rows.y[1] == books["just-enough"][2].rows.y[1]


def test_a_derived_input_is_shown_as_calculated_not_as_typed(books):
    _, typed, sheet = books["derived"]
    assert sheet.rows["ratio (calculated)"][0] == pytest.approx(typed.a[0] / typed.b[0], rel=1e-12)


def test_another_level(books):
    assert_agrees(*books["level"], level=0.8)


@pytest.mark.parametrize("name", ["judged", "limit-as-text"])
def test_pass_needs_the_whole_interval(books, name):
    assert books[name][2].rows["y Result"][:7].tolist() == [
        "pass",
        "doubtful",
        "doubtful",
        "fail",
        "doubtful",
        "fail",
        "",
    ]


def test_a_row_with_a_warning_never_passes(books):
    assert books["judged-wide"][2].rows["y Result"][[0, 5]].tolist() == ["pass", "doubtful"]


def test_without_intervals_the_value_is_judged_and_the_header_says_so(books):
    sheet = books["judged-untested"][2]
    assert sheet.rows["y1 Result"][:3].tolist() == ["pass", "pass", "fail"]
    assert "untested" in sheet.flag_header


@pytest.mark.parametrize("name", ["limits-swapped", "limit-in-words"])
def test_unusable_limits_are_not_ignored(books, name):
    assert set(books[name][2].rows["y Result"][:6]) == {"check limits"}


def test_each_brand_has_its_own_limits(books):
    _, typed, sheet = books["limit-per-brand"]
    assert (sheet.rows["得分判定"][: len(typed)] == "不合格").tolist() == (typed.牌号 == "乙").tolist()
    assert set(sheet.rows["焦油量判定"]) == {""}


def test_rows_beyond_those_prepared_raise_the_alarm(books):
    assert books["too-many"][2].flag_header.startswith("⚠ Rows below row 12 are not predicted")
    assert books["just-enough"][2].flag_header == "Flag"


def test_a_measured_value_pasted_over_a_result_is_noticed(books):
    assert books["too-wide"][2].flag_header.endswith("the result formulas are gone from row 3")


def test_columns_pasted_with_their_headers_may_be_in_any_order(books):
    assert_agrees(*books["reordered"])


def test_a_missing_header_stops_every_row(books):
    sheet = books["renamed"][2]
    assert set(sheet.rows.y[:12]) == {"#N/A"}
    assert set(sheet.flags[:12]) == {"b: row 1 must have this header, once."}


def test_the_self_check_fails_when_a_weight_is_changed(books):
    sheet = books["tampered"][2]
    assert sheet.self_check == "FAILED"
    assert sheet.flag_header.startswith("⚠ The self-check failed")
