"""Tables with a line for each test row, or for each group of test rows."""

from dataclasses import dataclass

from xl_tobnn import terms
from xl_tobnn.analysis.score import ROW_LABELS
from xl_tobnn.studies import charts
from xl_tobnn.studies.charts import Series
from xl_tobnn.studies.page import Formula
from xl_tobnn.studies.templates.draft import PAPER, RECOMMENDED, Draft, Sheet
from xl_tobnn.studies.templates.formulas import DASH, Cells
from xl_tobnn.studies.templates.result_blocks import metric_format
from xl_tobnn.studies.templates.study import Variable
from xl_tobnn.text import Text, listed

_ONE_LINE = Text(
    "The flag names any input outside the range of the training data; such a prediction is less reliable.",
    "“提示”列指出超出建模范围的输入，这类预测的可靠性较低。",
)


def _value_format(variable: Variable) -> str:
    return f"0.{'0' * max(2, variable.decimals)}"


@dataclass(frozen=True)
class Predictions:
    """Each test row's `metrics` under the paper's model, and the recommended model's prediction.

    The outputs stand side by side or, when `stacked`, under one another.
    """

    metrics: tuple[str, ...]
    stacked: bool = False

    def __call__(self, sheet: Sheet) -> None:
        draft, labels = sheet.draft, sheet.draft.test_labels
        sources = [*map(draft.per_row, self.metrics), draft.predicted(RECOMMENDED)]
        heads = [*(ROW_LABELS[metric] for metric in self.metrics), Text("Recommended", "推荐模型预测值")]
        flags = draft.result(labels.rows, 1, "TOB_PREDICT", PAPER, "test_x", options="show=flag")
        formats = [
            [
                _value_format(variable) if key in ("measured", "predicted") else metric_format(key)
                for key in (*self.metrics, "predicted")
            ]
            for variable in draft.data.outputs
        ]

        def named(i: int) -> list[object]:
            return [labels.link(i, j) for j in range(labels.columns)]

        rows: list[list[object]]
        if self.stacked:
            rows = [[*named(0), terms.OUTPUT, *heads]]
            for i in range(1, labels.rows):
                for j in range(draft.outputs):
                    output = Formula(f'=IF({labels.at(i)}="","",{sources[0].at(0, j)})')
                    rows.append([*named(i), output, *(source.link(i, j) for source in sources)])
            shown = ["General", *formats[0]]
            sheet.page.fit(labels.columns, max(sheet.names[-draft.outputs :], key=len))
        else:
            outputs = range(draft.outputs)
            rows = [[*named(0), *heads * draft.outputs]]
            rows += [
                [*named(i), *(s.link(i, j) for j in outputs for s in sources)] for i in range(1, labels.rows)
            ]
            shown = [number_format for each in formats for number_format in each]
        sheet.page.widths[0] = 13
        spans = (
            []
            if self.stacked or draft.outputs == 1
            else [sources[0].link(0, j) for j in range(draft.outputs)]
        )
        table = sheet.table(
            Text("Measured and predicted values of the test rows", "验证样本的实测值与预测值"),
            [[*row, None if i else terms.FLAG] for i, row in enumerate(rows)],
            [*["General"] * labels.columns, *shown, "General"],
            _ONE_LINE,
            grows=True,
            spans=[(labels.columns + j * len(sources), len(sources), name) for j, name in enumerate(spans)],
        )
        last, step = table.columns - 1, draft.outputs if self.stacked else 1
        sheet.page.fit(last, 40)
        for i in range(1, labels.rows):
            sheet.page.put(table.row + 1 + (i - 1) * step, last, flags.link(i), "note left", shrink=True)
        sheet.page.raw.repeat_rows(table.row)


@dataclass(frozen=True)
class SumOfParts:
    """An output that is the sum of others, predicted directly and as that sum, with checks of sense.

    The predictions of the outputs in `within`, but the last, cannot together exceed the last.
    """

    total: Variable
    within: tuple[str, ...]

    def __call__(self, sheet: Sheet) -> None:
        draft, labels = sheet.draft, sheet.draft.test_labels
        at = {variable.key: j for j, variable in enumerate(draft.data.outputs)}
        measured, predicted = draft.per_row("measured"), draft.predicted()
        relative, total = ROW_LABELS["relative"], at[self.total.key]
        direct, summed = (
            Text("Predicted directly", "直接预测值"),
            Text("Sum of the predicted parts", "分项预测值之和"),
        )
        rows: list[list[object]] = [
            [labels.link(), terms.MEASURED, direct, relative, summed, relative, terms.FLAG]
        ]
        sums = draft.work(
            [
                f"IF(ISNUMBER({predicted.at(i, total)}),"
                f"{self.total.formula.format_map({key: predicted.at(i, j) for key, j in at.items()})},{predicted.at(i, total)})"
                for i in range(predicted.rows)
            ]
        )
        pair = measured.at(0, total, measured.rows), sums
        errors = draft.result(sums.rows, 1, "TOB_SCORE", *pair, options="show=rows; metric=relative")
        for i in range(1, labels.rows):
            direct_cells = [
                cells.link(i, total) for cells in (measured, predicted, draft.per_row("relative"))
            ]
            rows.append(
                [labels.link(i), *direct_cells, sums.link(i), errors.link(i), self._checks(draft, at, i)]
            )
        sheet.page.fit(6, 36)
        sheet.table(
            Text(
                "{name}, predicted directly and as a sum", "{name}的直接预测与分项求和", name=self.total.name
            ),
            rows,
            ["General", *["0.00"] * 5, "General"],
            Text(
                "The flag marks impossible predictions: a score above its maximum, or parts that exceed their whole.",
                "“提示”列标出不可能的预测值：得分超过满分，或组分之和超过总量。",
            ),
            grows=True,
        )

    def _checks(self, draft: Draft, at: dict[str, int], row: int) -> Formula:
        predicted = draft.predicted()
        tests = {
            f"{predicted.at(row, j)}>{variable.maximum}": f'{predicted.at(0, j)}&" > {variable.maximum}  "'
            for j, variable in enumerate(draft.data.outputs)
            if variable.maximum
        }
        if set(self.within) <= set(at):
            *parts, whole = (at[key] for key in self.within)
            exceeds = f"{'+'.join(str(predicted.at(row, j)) for j in parts)}>{predicted.at(row, whole)}"
            names = '&" + "&'.join(str(predicted.at(0, j)) for j in parts)
            tests[exceeds] = f'{names}&" > "&{predicted.at(0, whole)}'
        flags = "&".join(f'IF({test},{words},"")' for test, words in tests.items())
        return Formula(f'=IF(ISNUMBER({predicted.at(row)}),{flags},"")')


@dataclass(frozen=True)
class Accuracy:
    """Mean accuracy of the test rows for each combination of the labels `keys`, which the data must have."""

    keys: tuple[str, ...]
    room: int
    chart: bool = False

    def __call__(self, sheet: Sheet) -> None:
        draft, labels = sheet.draft, sheet.draft.test_labels
        if not set(self.keys) <= set(draft.data.keys):
            return
        columns = [draft.data.keys.index(key) for key in self.keys]
        levels = {tuple(row[j] for j in columns) for row in draft.data.test}
        room = max(self.room, len(levels) + 2)
        numbers = _numbered(draft, [labels.at(0, j, labels.rows) for j in columns])
        accuracy = {model: draft.per_row("accuracy", model) for model in draft.models}
        overall = [Text("Mean: {model}", "平均：{model}", model=name) for name in draft.models.values()]
        outputs = range(draft.outputs)
        rows: list[list[object]] = [
            [
                *(labels.link(0, j) for j in columns),
                terms.ROWS,
                *(accuracy[PAPER].link(0, j) for j in outputs),
                *overall,
            ]
        ]
        for level in range(1, room + 1):
            means = [
                [f"AVERAGEIF({numbers},{level},{cells.below(j)})" for j in outputs]
                for cells in accuracy.values()
            ]
            cells = [
                *(f"INDEX({labels.below(j)},MATCH({level},{numbers},0))" for j in columns),
                f"COUNTIF({numbers},{level})",
                *means[0],
                *(f"AVERAGE({','.join(each)})" for each in means),
            ]
            rows.append([Formula(f'=IF({level}>MAX({numbers}),"",IFERROR({cell},{DASH}))') for cell in cells])
        by = listed((draft.data.labels[j].name for j in columns), " and ", "和")
        caption = Text("Accuracy (%) by {by}", "不同{by}的预测精准度（%）", by=Text(by.en.lower(), by.zh))
        formats = [*["General"] * len(columns), "0", *["0.00"] * (draft.outputs + 2)]
        table = sheet.table(caption, rows, formats, grows=True, heads=sheet.names[-draft.outputs :])
        draft.guard(f"MAX({numbers})>{room}", caption, room)
        if self.chart:
            series = [
                Series(str(table.below(0)), str(draft.feed(table.below(table.columns - 2 + i))), name)
                for i, name in enumerate(draft.models.values())
            ]
            sheet.figure(
                caption, [charts.bar(draft.book, series, None, ROW_LABELS["accuracy"], upright=True)], rows=10
            )


def _numbered(draft: Draft, columns: list[Cells]) -> Cells:
    """For each test row, the number of its combination of labels, counted in order of first appearance."""
    rows = columns[0].rows
    marks = draft.array('&"|"&'.join(str(column.below()) for column in columns), rows - 1)
    numbers = draft.reserve(rows)
    formulas: list[object] = [0]
    for i in range(1, rows):
        first, above = f"MATCH(TRUE,INDEX({marks}={marks.at(i - 1)},0),0)", numbers.at(0, 0, i)
        formulas.append(
            f'IF({columns[0].at(i)}="","",IF({first}={i},MAX({above})+1,INDEX({above},{first}+1)))'
        )
    return draft.work(formulas, numbers).below()
