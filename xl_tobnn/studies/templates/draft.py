"""A template being written: its hidden workings, its checks, and the sheets that blocks add to."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from xl_tobnn import terms
from xl_tobnn.analysis.model_summary import LABELS
from xl_tobnn.studies import charts
from xl_tobnn.studies.page import ROW_PIXELS, Book, Formula, Page, quoted, text_width
from xl_tobnn.studies.templates.formulas import DASH, Cells, sentence
from xl_tobnn.studies.templates.study import Data, Study
from xl_tobnn.text import Text, say

PAPER, RECOMMENDED = "paper_model", "recommended_model"
MOST_GROUPS = 8
FAILED, DOUBT, FINE = "✖ ", "⚠ ", "✔ "

_COLUMN_WIDTH = 13.0
_CAPTIONS = {"table": Text("Table {n}. ", "表{n}  "), "figure": Text("Figure {n}. ", "图{n}  ")}
_NO_ADD_IN = Text(
    "The TOB_ functions are not available. Install the add-in with tobnn install, or save this file and "
    "calculate it with tobnn run.",
    "TOB_ 函数不可用。请用 tobnn install 安装加载项，或保存后用 tobnn run 计算本文件。",
)
_TOO_LONG = Text(
    "{caption} has room for {rows} rows, and its result is longer. The rest is not shown.",
    "“{caption}”只能容纳 {rows} 行，结果超出的部分未显示。",
)


class Draft:
    def __init__(self, book: Book, study: Study, data: Data, workings: Page) -> None:
        self.book, self.study, self.data, self.lang = book, study, data, book.lang
        self.inputs, self.outputs = len(data.inputs), len(data.outputs)
        self.capacity = max(study.capacity, _with_room(len(data.training)))
        self.test_capacity = max(study.test_capacity, _with_room(len(data.test)))
        self.by = next((label for label in data.labels if label.option == "by="), None)
        self.groups = MOST_GROUPS if self.by else 1
        self.models = {PAPER: study.network, RECOMMENDED: terms.RECOMMENDED}
        self.checks: list[str] = []
        self.counts: Counter[str] = Counter()
        self._workings, self._free_column = workings, 0
        self._results: dict[tuple[object, ...], Cells] = {}

    def words(self, words: Text | str, **parts: object) -> str:
        """An expression for the words."""
        return sentence(words, self.lang, **parts) if isinstance(words, Text) else quoted(words)

    def name(self, name: str, cells: Cells) -> None:
        self.book.raw.define_name(name, f"={cells}")

    def header(self, key: str) -> str:
        """An expression for a column's header, which the user may change."""
        return f"INDEX(training_data,1,{self.data.keys.index(key) + 1})"

    def reserve(self, rows: int, columns: int = 1) -> Cells:
        cells = Cells(self._workings, 0, self._free_column, rows, columns)
        self._free_column += columns + 1
        return cells

    def work(self, values: Sequence[object], cells: Cells | None = None) -> Cells:
        """A hidden column of numbers and expressions."""
        cells = cells or self.reserve(len(values))
        for row, value in enumerate(values):
            cells.page.put(
                cells.row + row, cells.column, Formula(f"={value}") if isinstance(value, str) else value
            )
        return cells

    def array(self, expression: str, rows: int = 1, columns: int = 1) -> Cells:
        cells = self.reserve(rows, columns)
        cells.page.array(cells.row, cells.column, rows, columns, f"={expression}")
        return cells

    def feed(self, cells: Cells, *, positive: bool = False) -> Cells:
        """The cells for a chart: #N/A in place of whatever is not a number."""
        value = f"IF({cells}>0,{cells},NA())" if positive else cells
        return self.array(f"IF(ISNUMBER({cells}),{value},NA())", cells.rows, cells.columns)

    def call(self, function: str, *arguments: object, options: str = "", given: str = "") -> str:
        """A TOB_ call. `options` are fixed text, and `given` is an expression for more."""
        fixed = quoted("; ".join(filter(None, [options, f"lang={self.lang}"])))
        last = f'{given}&"; {fixed[1:]}' if given else fixed
        return f"{function}({','.join([*map(str, arguments), last])})"

    def explain(
        self, failed: str, function: str, *arguments: object, options: str = "", given: str = ""
    ) -> None:
        """Has the status cell give the reason. The call is made again only if it has `failed`."""
        explained = "; ".join(filter(None, [options, "errors=explain"]))
        reason = self.call(function, *arguments, options=explained, given=given)
        self.checks.append(f'IF({failed},IFERROR({reason},{self.words(_NO_ADD_IN)}),"")')

    def padded(
        self, cells: Cells, function: str, *arguments: object, options: str = "", given: str = ""
    ) -> str:
        """The fixed array formula for a result with a header row, so that a dash there means failure."""
        self.explain(f"{cells.at(0)}={DASH}", function, *arguments, options=options, given=given)
        options = "; ".join(filter(None, [options, f"pad={cells.rows}x{cells.columns}"]))
        return f"=IFERROR({self.call(function, *arguments, options=options, given=given)},{DASH})"

    def result(
        self, rows: int, columns: int, function: str, *arguments: object, options: str = "", given: str = ""
    ) -> Cells:
        """A hidden TOB_ result of this size, header included, calculated once however often it is asked for."""
        key = (function, *arguments, options, given)
        if key not in self._results:
            self._results[key] = cells = self.reserve(rows, columns)
            formula = self.padded(cells, function, *arguments, options=options, given=given)
            cells.page.array(cells.row, cells.column, rows, columns, formula)
        return self._results[key]

    def guard(self, overflows: str, caption: Text | str, rows: int) -> None:
        message = self.words(_TOO_LONG, caption=quoted(say(caption, self.lang)), rows=rows)
        self.checks.append(f'IF({overflows},{message},"")')

    def info(
        self, item: str, rows: int, columns: int, model: str = PAPER, *, first_group: bool = False
    ) -> Cells:
        given = f'"group="&{self.summary.at(0, 1)}' if first_group and self.by else ""
        return self.result(rows, columns, "TOB_INFO", model, options=f"item={item}", given=given)

    @cached_property
    def summary(self) -> Cells:
        cells = self.info("summary", len(LABELS) + 1, self.groups + 2)
        groups = Text("The table of groups", "分组表")
        self.guard(f'{cells.at(0, self.groups + 1)}<>""', groups, self.groups)
        return cells

    def fact(self, key: str, group: int = 0) -> Cells:
        """A cell of the paper's model's summary."""
        return self.summary.at(list(LABELS).index(key) + 1, group + 1)

    def option(self, key: str) -> str:
        """An expression for the value that the paper's model used, or "" if it used none."""
        table = self.info("options", 48, 3)
        unused = self.words(Text("unused", "未使用"))
        return (
            f'IFERROR(IF(VLOOKUP("{key}",{table},3,FALSE)={unused},"",VLOOKUP("{key}",{table},2,FALSE)),"")'
        )

    @cached_property
    def kept(self) -> Cells:
        """Each input's name, and whether screening kept it."""
        return self.info("inputs", self.inputs + 1, 5, first_group=True)

    def predicted(self, model: str = PAPER) -> Cells:
        return self.result(self.test_capacity + 1, self.outputs, "TOB_PREDICT", model, "test_x")

    def per_row(self, metric: str, model: str = PAPER) -> Cells:
        """Test rows × outputs of one of TOB_SCORE's measures."""
        predicted = self.predicted(model)
        if metric == "predicted":
            return predicted
        options = f"show=rows; metric={metric}"
        return self.result(predicted.rows, self.outputs, "TOB_SCORE", "test_y", predicted, options=options)

    @cached_property
    def test_labels(self) -> Cells:
        """The test rows' labels as text, never empty in a row that is in use. INDEX survives deleted rows."""
        cells = self.reserve(self.test_capacity + 1, len(self.data.labels))
        for column in range(cells.columns):
            texts = [f'IFERROR(INDEX(test_data,{row + 1},{column + 1})&"","")' for row in range(cells.rows)]
            self.work(
                [
                    f'IF({row}>test_rows,"",IF({text}="",{DASH if column else row},{text}))'
                    for row, text in enumerate(texts)
                ],
                cells.at(0, column),
            )
        return cells


def _with_room(rows: int) -> int:
    return -(-rows // 40) * 50


class Sheet:
    """A visible page that is filled from the top: a title, the status, then one block under another."""

    def __init__(self, draft: Draft, page: Page, title: Text, columns: int) -> None:
        self.draft, self.page, self.columns = draft, page, columns
        self.names = [column.header(draft.lang) for column in draft.data.columns]
        page.fit(0, min(36.0, max(22.0, *(text_width(name) + 2 for name in self.names))))
        for column in range(1, columns):
            page.fit(column, _COLUMN_WIDTH)
        row = page.title(title)
        self.row = page.paragraph(row, Formula("=status"), columns) + 1
        page.put(row, 0, Formula("=status"), "wrap", indent=1)
        page.raw.set_row(row, 34)
        page.raw.set_row(row + 1, 9)
        for mark, style in ((FAILED, "bad"), (DOUBT, "doubtful"), (FINE, "good")):
            page.highlight(row, 0, 1, columns, f'=LEFT($A${row + 1},1)="{mark.strip()}"', style)

    def _numbered(self, kind: str, caption: Text) -> str:
        self.draft.counts[kind] += 1
        lang = self.draft.lang
        return _CAPTIONS[kind].say(lang).format(n=self.draft.counts[kind]) + caption.say(lang)

    def text(self, words: object, style: str = "", like: str = "") -> None:
        self.row = self.page.paragraph(self.row, words, self.columns, style, like=like)

    def _frame(
        self,
        caption: Text,
        rows: int,
        formats: Sequence[str],
        note: object,
        grows: bool,
        heads: Sequence[object],
        spanned: bool = False,
    ) -> Cells:
        """Empty cells in the form of a three-line table. One that `grows` ends at its last filled row."""
        page = self.page
        page.put(self.row, 0, self._numbered("table", caption), "caption")
        self.row += 1
        if note and grows:
            self.text(note, "note")
        self.row += spanned
        cells = Cells(page, self.row, 0, rows, len(formats))
        for column in range(1, cells.columns):
            page.fit(column, _COLUMN_WIDTH)
        for head in heads:
            page.make_room(cells.row, 1, 1, head)
        self.row += rows
        if grows:
            ends = f'=AND($A{cells.row + 2}<>"",$A{cells.row + 3}="")'
            page.highlight(cells.row + 1, 0, rows - 1, cells.columns, ends, bottom=1)
        elif note:
            self.text(note, "note")
        self.row += 1
        return cells

    def _fill(
        self, cells: Cells, rows: Sequence[Sequence[object]], formats: Sequence[str], grows: bool
    ) -> None:
        for i, values in enumerate(rows):
            rules = "head" if i == 0 else "last" if i == len(rows) - 1 and not grows else ""
            for j, (value, number_format) in enumerate(zip(values, formats, strict=True)):
                style = f"{rules} {'center' if j else 'left'}"
                look = {"shrink": i > 0} | ({"num_format": number_format} if i else {})
                if i or j or value is not None:  # the first cell of an array holds its formula
                    self.page.put(cells.row + i, j, value, style, **look)

    def table(
        self,
        caption: Text,
        rows: Sequence[Sequence[object]],
        formats: Sequence[str],
        note: object = None,
        *,
        grows: bool = False,
        heads: Sequence[object] = (),
        spans: Sequence[tuple[int, int, Formula]] = (),
    ) -> Cells:
        """A table of words and formulas. `heads` are like the words that its header's formulas will show.

        `spans` are headings above the header, each with its first column and its width.
        """
        cells = self._frame(caption, len(rows), formats, note, grows, [*rows[0][1:], *heads], bool(spans))
        self._fill(cells, rows, formats, grows)
        if spans:
            for column, head in enumerate(rows[0]):
                self.page.put(cells.row - 1, column, None, "head", bottom=0)
                self.page.put(cells.row, column, head, "head" if column else "head left", top=0)
        for column, width, words in spans:
            look = self.draft.book.format("head")
            self.page.raw.merge_range(cells.row - 1, column, cells.row - 1, column + width - 1, "", look)
            self.page.put(cells.row - 1, column, words, "head")
        return cells

    def result(
        self,
        caption: Text,
        rows: int,
        formats: Sequence[str],
        function: str,
        *arguments: object,
        options: str = "",
        given: str = "",
        note: object = None,
        grows: bool = False,
        heads: Sequence[object] = (),
    ) -> Cells:
        """A table that is one TOB_ formula, with `rows` under its header."""
        cells = self._frame(caption, rows + 1 + grows, formats, note, grows, heads)
        formula = self.draft.padded(cells, function, *arguments, options=options, given=given)
        self.page.array(cells.row, 0, cells.rows, cells.columns, formula, "head left")
        self._fill(cells, [[None] * cells.columns] * cells.rows, formats, grows)
        if grows:
            self.draft.guard(f'{cells.at(rows + 1)}<>""', caption, rows)
        return cells

    def figure(self, caption: Text, pictures: Sequence[Any], across: int = 2, rows: int = 12) -> None:
        """Charts side by side, as wide as the sheet, over their caption."""
        across = min(across, len(pictures))
        width = int(self.page.width(0, self.columns) * 7 + 5 * self.columns) // across
        for start in range(0, len(pictures), across):
            for i, chart in enumerate(pictures[start : start + across]):
                size = {"width": width - 6, "height": rows * ROW_PIXELS - 6}
                charts.place(self.page, chart, self.row, across=i * width, **size)
            self.row += rows
        self.page.put(self.row, 0, self._numbered("figure", caption), "caption")
        self.row += 2
