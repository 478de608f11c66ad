"""The sheets that users type in: the training rows, the test rows and the settings."""

from collections.abc import Sequence

from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from xl_tobnn.analysis.training_options import TrainOptions
from xl_tobnn.studies.page import Formula, Page, quoted, text_width
from xl_tobnn.studies.templates.draft import PAPER, RECOMMENDED, Draft, Sheet
from xl_tobnn.studies.templates.formulas import Cells
from xl_tobnn.studies.templates.study import Variable
from xl_tobnn.text import Text, listed

DATA, SETTINGS = Text("Data", "建模数据"), Text("Settings", "参数设置")
HEADER_ROW = 3
_LAST_ROW = 1_048_576
_TAB = "#E8B931"

OPTIONS = {
    "preset": Text("Preset", "论文预设"),
    "method": Text("Training function", "训练函数"),
    "hidden": Text("Hidden nodes", "隐含层节点数"),
    "activation": Text("Hidden activation", "隐含层传递函数"),
    "output_activation": Text("Output activation", "输出层传递函数"),
    "slope": Text("Sigmoid slope", "Sigmoid 参数"),
    "scaling": Text("Scaling", "归一化方式"),
    "lr": Text("Learning rate", "学习速率"),
    "momentum": Text("Momentum", "动量因子"),
    "goal": Text("Error goal", "目标误差"),
    "epochs": Text("Maximum epochs", "最大训练次数"),
    "split": Text("Split of the training rows", "建模数据的划分"),
    "networks": Text("Joint or separate networks", "联合或分别建网"),
    "screen": Text("Screening", "变量筛选方法"),
    "screen_method": Text("Network for MIV screening", "MIV 筛选所用网络"),
    "keep": Text("Inputs kept", "保留变量个数"),
    "threshold": Text("Screening threshold", "筛选阈值"),
    "step": Text("MIV step", "MIV 步长"),
    "cv": Text("Cross-validation", "交叉验证"),
    "seed": Text("Seed", "随机种子"),
}
_OVERFULL = Text(
    'The sheet "{sheet}" has rows beyond its {rows} yellow ones, and the results leave them out. '
    "For a larger workbook use tobnn study.",
    "“{sheet}”表的数据超出了 {rows} 行黄色区域，超出部分未参与计算。数据更多时请用 tobnn study 生成工作簿。",
)
_EMPTY = Text(
    'The sheet "{sheet}" is empty. Paste rows under its header.', "“{sheet}”表没有数据。请在表头下方粘贴。"
)


def write_rows(draft: Draft, page: Page, title: Text, rows: Sequence[Sequence[object]], test: bool) -> None:
    """Labels, inputs and outputs side by side, named known_x and known_y, or test_x and test_y."""
    data, capacity = draft.data, draft.test_capacity if test else draft.capacity
    width, labels = len(data.columns), len(data.labels)
    room = Text("{title} (up to {rows:,} rows)", "{title}（最多 {rows:,} 行）", title=title, rows=capacity)
    Sheet(draft, page, room, min(width, 12))
    page.widths.clear()
    block = Cells(page, HEADER_ROW, 0, capacity + 1, width)
    for j, column in enumerate(data.columns):
        name = column.header(draft.lang)
        page.fit(j, max(11.0, min(15.0, text_width(name) + 2)))
        page.make_room(HEADER_ROW, j, 1, name + "  ")
        tint = "#EEF0F3" if j < labels else "#DCE9F5" if j < labels + draft.inputs else "#DDF0E6"
        # A header changed on the first sheet is changed everywhere.
        page.put(
            HEADER_ROW, j, Formula(f"={draft.header(column.key)}") if test else name, "head", bg_color=tint
        )
        look = {"num_format": column.number_format} if isinstance(column, Variable) else {"shrink": True}
        for i in range(capacity):
            row = HEADER_ROW + 1 + i
            if isinstance(column, Variable) and column.formula:
                page.put(row, j, _derived(draft, column, row), "center", bg_color="#F5F6F8", **look)
            else:
                page.put(row, j, rows[i][j] if i < len(rows) else None, "input center", **look)
    page.raw.freeze_panes(HEADER_ROW + 1, 0)
    page.raw.repeat_rows(HEADER_ROW)
    page.raw.set_tab_color(_TAB)

    role, prefix = ("test", "test") if test else ("training", "known")
    first = labels - sum(bool(label.option) for label in data.labels)
    draft.name(f"{role}_data", block)
    draft.name(f"{prefix}_x", block.at(0, first, block.rows, labels - first + draft.inputs))
    draft.name(f"{prefix}_y", block.at(0, labels + draft.inputs, block.rows, draft.outputs))
    if not test:
        draft.name("measured_x", block.at(0, labels, block.rows, draft.inputs))
    used = f'MAX(IF(IFERROR({role}_data<>"",TRUE),ROW({role}_data)))-MIN(ROW({role}_data))'
    draft.name(f"{role}_rows", draft.array(used))
    beyond = Cells(page, block.row + block.rows, 0, _LAST_ROW - block.row - block.rows, width)
    overfull = draft.words(_OVERFULL, sheet=quoted(page.name), rows=f"MIN({capacity},ROWS({role}_data)-1)")
    draft.checks.append(f'IF(OR({role}_rows>{capacity},COUNTA({beyond})>0),{overfull},"")')
    draft.checks.append(f'IF({role}_rows<1,{draft.words(_EMPTY, sheet=quoted(page.name))},"")')


def _derived(draft: Draft, variable: Variable, row: int) -> Formula:
    """Blank unless every source is filled. A source that is not a number is reported from its own cell."""
    cells = {key: xl_rowcol_to_cell(row, draft.data.keys.index(key)) for key in variable.sources}
    blank = ",".join(f'{cell}=""' for cell in cells.values())
    return Formula(f'=IFERROR(IF(OR({blank}),"",{variable.formula.format_map(cells)}),"")')


def write_settings(draft: Draft, page: Page) -> None:
    """A cell for each option, the option strings that they make, and the two TOB_TRAIN formulas."""
    sheet = Sheet(draft, page, SETTINGS, 5)
    for column, width in enumerate((28, 18, 22, 14, 62)):
        page.fit(column, width)
    page.raw.set_tab_color(_TAB)
    hint = Text(
        "An empty yellow cell leaves the paper's setting in force. Any change retrains the models.",
        "黄色单元格留空即采用论文的设置。修改任何一项都会重新训练模型。",
    )
    sheet.text(hint, "note")
    filled = {**draft.study.settings, **draft.data.settings}
    # A label column that is given to training must be named in the options, so the user cannot unset these.
    fixed = {
        label.option.partition("=")[0]: f"{quoted(label.option)}&{draft.header(label.key)}"
        for label in draft.data.labels
        if label.option
    }
    keys = [key for key in dict.fromkeys([*OPTIONS, *filled]) if key not in fixed]
    heads = [
        ("Setting", "参数"),
        ("Option", "选项名"),
        ("Your value", "自定取值"),
        ("In use", "实际取值"),
        ("Meaning", "说明"),
    ]
    rows: list[list[object]] = [[Text(*head) for head in heads]]
    rows += [[OPTIONS.get(key, key), key, None, None, None] for key in keys]
    rows += [[Text("Search for the hidden size", "隐含层节点数搜索"), "TOB_SEARCH", None, None, None]]
    top, below = sheet.row + 1, page.table(sheet.row, rows)
    search = Text(
        "sizes= takes a range such as 5-14, a list, formula or golden; repeats= averages several starts.",
        "sizes= 可以是范围（如 5-14）、列表、formula（经验公式）或 golden（黄金分割）；repeats= 为重复次数。",
    )
    meanings = [_meaning(key) for key in keys] + [search]
    values = [filled.get(key) for key in keys] + [
        "; ".join(f"{k}={v}" for k, v in {**draft.study.search, **draft.data.search}.items())
        + ("" if "cv" in fixed else "; cv=3")
    ]
    for row, (meaning, value) in enumerate(zip(meanings, values, strict=True), top):
        last = "last" * (row == below - 1)
        # As text, so that Excel makes no date of 70/15/15 or 5-14.
        page.put(row, 2, value, "input center wrap", num_format="@")
        page.put(row, 4, meaning, f"note wrap {last}")
        page.make_room(row, 4, 1, meaning)
    page.raw.ignore_errors({"number_stored_as_text": xl_range(top, 2, below, 2)})

    given = {key: f'IF(C{row}="","","{key}="&C{row}&"; ")' for row, key in enumerate(keys, top + 1)}
    given |= {key: f'{expression}&"; "' for key, expression in fixed.items()}
    searching = [part for key, part in given.items() if key in fixed or key not in ("hidden", "cv")]
    made = {
        "paper_options": (Text("Options of the paper's model", "论文模型的选项"), "&".join(given.values())),
        "recommended_options": (
            Text("Options of the recommended model", "推荐模型的选项"),
            "&".join(['"method=auto; "', *(given[key] for key in ("seed", "cv", "by") if key in given)]),
        ),
        "screening_options": (
            Text("Options before screening", "筛选前模型的选项"),
            "&".join(
                [
                    *(part for key, part in given.items() if key in fixed or key not in ("screen", "cv")),
                    '"screen=none"',
                ]
            ),
        ),
        "search_options": (
            Text("Options of the search", "节点数搜索的选项"),
            "&".join([*searching, f"C{below}"]),
        ),
    }
    for model, options in ((PAPER, "paper_options"), (RECOMMENDED, "recommended_options")):
        made[model] = (draft.models[model], draft.call("TOB_TRAIN", "known_y", "known_x", given=options))
        draft.explain(f"ISERROR({model})", "TOB_TRAIN", "known_y", "known_x", given=options)
    first = page.heading(
        below + 1, Text("Options and models that the other sheets use", "其他工作表所用的选项与模型")
    )
    for row, (name, (label, expression)) in enumerate(made.items(), first):
        page.put(row, 0, label, shrink=True)
        page.put(row, 1, name, "note center", shrink=True)
        page.put(row, 2, Formula(f"={expression}"), "left")
        draft.name(name, Cells(page, row, 2))
    for row, key in enumerate(keys, top):
        page.put(row, 3, Formula(f"={draft.option(key)}"), "center bold", shrink=True)


def _meaning(key: str) -> Text:
    option = TrainOptions.declared()[key]
    if "," not in option.kind.expects.en:
        return option.help
    return listed(
        [option.help, Text("Takes {values}.", "可填：{values}。", values=option.kind.expects)], " ", ""
    )
