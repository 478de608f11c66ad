"""The paper's network: its size, shape, training and weights, and a paragraph that describes it."""

from xl_tobnn import terms
from xl_tobnn.analysis.model_summary import LABELS
from xl_tobnn.studies import charts
from xl_tobnn.studies.charts import Series
from xl_tobnn.studies.page import Formula
from xl_tobnn.studies.templates.diagram import network_diagram
from xl_tobnn.studies.templates.draft import PAPER, Sheet
from xl_tobnn.studies.templates.entry import OPTIONS
from xl_tobnn.text import Text, listed, say

_MOST_SIZES, _MOST_WEIGHT_ROWS, _HISTORY_ROWS = 30, 60, 210
_ERROR = Text("Mean squared error (scaled)", "均方误差（归一化）")
_TRAINING = Text("Training", "训练集")
_DESCRIBED = (
    "method",
    "activation",
    "output_activation",
    "scaling",
    "lr",
    "momentum",
    "goal",
    "epochs",
    "seed",
)


def size_search(sheet: Sheet) -> None:
    draft, top = sheet.draft, sheet.row
    figure_rows = 12
    sheet.row += figure_rows + 2
    table = sheet.result(
        Text("Errors by number of hidden nodes", "不同隐含层节点数的误差"),
        max(_MOST_SIZES, (draft.inputs + draft.outputs) // 2 + 12),
        ["0", "0.0000", "0", "0.0000", "0.0000", "0", "General"],
        "TOB_SEARCH",
        "known_y",
        "known_x",
        given="search_options",
        note=Text(
            "Choose by the cross-validated error, since training error favours large networks, and enter your choice "
            "in the settings. A golden-section search leaves the sizes that it skips blank.",
            "训练误差总是偏向较大的网络，请按交叉验证误差选择，并把结果填入参数设置。黄金分割搜索跳过的节点数留空。",
        ),
        grows=True,
        heads=[Text("Cross-validated error (scaled MSE) ", "交叉验证误差（归一化均方误差）")],
    )
    # Only the sizes tried, closed up, so that the lines have no gaps.
    tried = draft.array(f'IF(ISNUMBER({table.below(3)}),{table.below(0)},"")', table.rows - 1)
    sizes = draft.work([f"IFERROR(SMALL({tried},{i}),NA())" for i in range(1, table.rows)])
    series = [
        Series(str(sizes), str(draft.work(errors)), name, "both")
        for column, name in ((1, _TRAINING), (3, Text("Cross-validation", "交叉验证")))
        for errors in [[f"VLOOKUP({sizes.at(i)},{table},{column + 1},FALSE)" for i in range(sizes.rows)]]
    ]
    end, sheet.row = sheet.row, top
    chart = charts.line(draft.book, series, None, terms.HIDDEN_NODES, _ERROR)
    sheet.figure(
        Text("Error by number of hidden nodes", "误差随隐含层节点数的变化"), [chart], rows=figure_rows
    )
    sheet.row = end


def structure(sheet: Sheet) -> None:
    """The diagram and the training curve. With a model per group, both are the first group's."""
    draft = sheet.draft
    first = Text(" (first group)", "（第一组）") if draft.by else ""
    caption = Text("Structure of the network{first}", "BP神经网络结构{first}", first=first)
    sheet.figure(caption, [network_diagram(draft)], rows=max(13, draft.outputs + 4))
    history = draft.info("history", _HISTORY_ROWS, 3, first_group=True)
    epochs, errors = draft.feed(history.below(0)), draft.feed(history.below(1, 2), positive=True)
    goal = f"IFERROR(1/(1/{draft.option('goal')}),NA())"
    ends = draft.work([0, f"MAX({history.below(0)})"]), draft.work([goal, goal])
    series = [
        Series(str(epochs), str(errors.at(0, 0, errors.rows)), _TRAINING),
        Series(str(ends[0]), str(ends[1]), OPTIONS["goal"], "dashed", colour=3),
    ]
    if draft.study.settings.get("split") != "none" or "split" in draft.data.settings:
        series.insert(1, Series(str(epochs), str(errors.at(0, 1, errors.rows)), Text("Validation", "验证集")))
    chart = charts.line(draft.book, series, None, Text("Epoch", "训练次数"), _ERROR, log=True)
    sheet.figure(Text("Training curve{first}", "训练误差曲线{first}", first=first), [chart], rows=11)


def training(sheet: Sheet) -> None:
    """A row for each network, and what its summary warns of."""
    draft = sheet.draft
    shown = {"split": "General", "topology": "General", "weights": "0", "epochs": "0", "error": "0.00000"}
    rows: list[list[object]] = [
        [terms.GROUP if draft.by else terms.METHOD, *(LABELS[key] for key in shown), LABELS["stop"], ""]
    ]
    for group in range(draft.groups):
        name = draft.summary.link(0, group + 1) if draft.by else draft.study.network
        rows.append([name, *(draft.fact(key, group).link() for key in shown), None, None])
    unused = f"{draft.words(Text(' Unused options: {o}.', '未使用的选项：{o}。'), o=draft.fact('unused'))}"
    constant = (
        f"{draft.words(Text(' Constant columns: {c}.', '恒定不变的列：{c}。'), c=draft.fact('constant'))}"
    )
    remarks = f'=TRIM({draft.fact("warning")}&IF({draft.fact("unused")}="","",{unused})&IF({draft.fact("constant")}="","",{constant}))'
    grows = draft.by is not None
    caption = Text("Topology and training", "网络拓扑结构与训练情况")
    table = sheet.table(caption, rows, ["General", *shown.values(), "General", "General"], grows=grows)
    column = table.columns - 2
    for group in range(draft.groups):
        # Left-aligned beside an empty cell, where a long reason has room.
        sheet.page.put(
            table.row + group + 1, column, draft.fact("stop", group).link(), "left" if grows else "left last"
        )
    sheet.page.put(table.row, column, LABELS["stop"], "head left")
    sheet.row -= 1
    sheet.text(Formula(remarks), "note", like="\n")
    sheet.row += 1


def fit_by_subset(sheet: Sheet) -> None:
    """Training, validation and test rows scored apart, since a fit to the training rows proves nothing."""
    draft = sheet.draft
    sheet.result(
        Text("Fit to each subset of the training data", "建模数据各子集的拟合情况"),
        3 * draft.outputs * draft.groups,
        ["General", "General", "0", "0.000", "0.000", *["General"] * bool(draft.by)],
        "TOB_INFO",
        PAPER,
        options="item=errors",
        note=Text(
            "Validation and test sets of a few rows give unsteady figures: judge the model by cross-validation.",
            "验证集和测试集只有几行时指标很不稳定，评价模型请以交叉验证为准。",
        ),
        grows=True,
    )


def scaling(sheet: Sheet) -> None:
    sheet.result(
        Text("Scaling of the inputs and outputs", "输入与输出的归一化参数"),
        sheet.draft.inputs + sheet.draft.outputs,
        ["General", "General", *["0.0000"] * 6],
        "TOB_INFO",
        PAPER,
        options="item=scaling",
        note=Text(
            "scaled = (value − offset) / scale. With the weights, this lets a reader redo any prediction.",
            "归一化值 =（原始值 − 平移量）/ 缩放量。结合权值即可手工复算预测值。",
        ),
    )


def _weights(sheet: Sheet, caption: Text, item: str, columns: int) -> None:
    formats = ["0.0000"] * columns
    sheet.result(
        caption,
        _MOST_WEIGHT_ROWS,
        formats,
        "TOB_INFO",
        PAPER,
        options=f"item={item}",
        grows=True,
        heads=sheet.names,
    )


def hidden_weights(sheet: Sheet) -> None:
    caption = Text("Weights and biases of the hidden layer", "隐含层各节点的权重矩阵与阈值")
    _weights(sheet, caption, "hidden_weights", sheet.draft.inputs + 2)


def output_weights(sheet: Sheet) -> None:
    caption = Text("Weights and biases of the output layer", "输出层各节点的权重矩阵与阈值")
    _weights(sheet, caption, "output_weights", sheet.draft.outputs + 1)


def methods_paragraph(sheet: Sheet) -> None:
    """Every figure in it comes from the trained model, so it stays true when the settings change."""
    draft, lang = sheet.draft, sheet.draft.lang

    def optional(key: str, words: Text) -> str:
        value = draft.work([draft.option(key)])
        return f'IF(OR({value}="",{value}="none"),"",{draft.words(words, value=value)})'

    simulated = Text("The data are simulated. ", "本文数据为模拟数据。")
    model = Text(
        "A model of topology {topology} was fitted to {rows} samples to predict {outputs} from {inputs}. ",
        "以{inputs}为输入，以{outputs}为输出，用 {rows} 个样本建立拓扑结构为 {topology} 的预测模型。",
    )
    facts = {key: draft.fact(key) for key in ("topology", "inputs", "outputs", "epochs", "stop", "held_out")}
    rows = f"SUM({draft.fact('rows_used').at(0, 0, 1, draft.groups)})"
    screened = Text(
        f"The inputs were chosen from {draft.inputs} candidates by {{value}} screening, which was repeated within "
        "each cross-validation fold. ",
        f"输入变量由 {draft.inputs} 个候选指标经 {{value}} 法筛选得到，交叉验证的每一折内均重新筛选。",
    )
    grouped = Text(
        "A separate network was fitted for each level of {value}; the first is described here. ",
        "按{value}分别建模，以下以第一组为例。",
    )
    settings = [
        optional(key, Text("{name} {{value}}; ", "{name} {{value}}；", name=_lowered(OPTIONS[key])))
        for key in _DESCRIBED
    ]
    ended = Text("training ran for {epochs} epochs ({stop}). ", "实际训练 {epochs} 次（{stop}）。")
    tested = Text(
        "The model was tested on {test} further samples that took no part in scaling, screening or training, beside "
        "the recommended model of xl_tobnn and a prediction of the mean. Held-out test within the training data: "
        "{held_out}.",
        "另取 {test} 个未参与归一化、筛选和训练的样本检验模型，并与 xl_tobnn 的推荐模型及均值基准比较。"
        "建模数据内部的留出检验方式为{held_out}。",
    )
    parts = [
        f'IF(simulated_rows>0,{draft.words(simulated)},"")',
        draft.words(model, rows=rows, **facts),
        optional("screen", screened),
        optional("by", grouped),
        draft.words(Text("Settings: ", "参数设置：")),
        *settings,
        f'IF({facts["epochs"]}="","",{draft.words(ended, **facts)})',
        draft.words(tested, test="test_rows", **facts),
    ]
    pieces = draft.work(parts)
    described = [Text("{name} 0.00001", "{name} 0.00001", name=OPTIONS[key]) for key in _DESCRIBED]
    like = listed([simulated, model, screened, ended, tested, *described, *sheet.names])
    sheet.row = sheet.page.heading(sheet.row, Text("Methods paragraph", "方法描述（可直接用于论文）"))
    sheet.text(Formula("=" + "&".join(str(pieces.at(i)) for i in range(pieces.rows))), like=say(like, lang))
    sheet.row += 1


def _lowered(label: Text) -> Text:
    return Text(label.en.lower(), label.zh)
