"""The first sheet, and the status that every sheet shows."""

from xlsxwriter.utility import quote_sheetname

from xl_tobnn.studies.page import ACCENT, Page
from xl_tobnn.studies.templates.draft import DOUBT, FAILED, FINE, Draft, Sheet
from xl_tobnn.studies.templates.entry import DATA, HEADER_ROW, SETTINGS
from xl_tobnn.studies.templates.study import Part
from xl_tobnn.text import Text

GUIDE = Text("Guide", "使用说明")

_COUNTS = Text(
    "Calculated from {training} training rows and {test} test rows.",
    "已按 {training} 行建模数据和 {test} 行验证数据算出。",
)
_DROPPED = Text("Training rows left out for blanks: {rows}.", "有 {rows} 行建模数据因缺失而未使用。")
_SIMULATED = Text(
    "Simulated data, for demonstration only: replace it with your own. ",
    "当前为模拟数据，仅供演示，请替换为自己的数据。",
)
_MIXED = Text(
    "{rows} rows of simulated data are mixed with other rows. Clear them from both data sheets. ",
    "还有 {rows} 行模拟数据与其他数据混在一起，请在两张数据表中清除。",
)
_ROW_ONE = Text(" (Row 1 is the header, in sheet row {row}.)", "（表头算作第 1 行，位于工作表第 {row} 行。）")


def write_guide(draft: Draft, page: Page, parts: list[Part]) -> None:
    study = draft.study
    sheet = Sheet(draft, page, study.title, 8)

    def heading(en: str, zh: str) -> None:
        page.raw.set_row(sheet.row, 6)
        sheet.row = page.heading(sheet.row + 1, Text(en, zh))

    sheet.text(study.aim)
    heading("Three steps", "三步完成")
    steps = Text(
        '1.  On "{data}" and "{test}", clear the yellow cells and paste your rows as values, inputs under the '
        "blue headers and outputs under the green. There is room for {rows:,} and {test_rows:,} rows. "
        "You may rename the headers.\n"
        '2.  If you wish, change the paper\'s settings on "{settings}".\n'
        "3.  Check the coloured line at the top, which explains any failure, then copy the tables and charts.",
        "1.  在“{data}”和“{test}”表中清除黄色单元格，以“值”的方式粘贴自己的数据：蓝色表头下为输入，绿色表头下为输出。"
        "两表分别可容纳 {rows:,} 行和 {test_rows:,} 行，表头可以改名。\n"
        "2.  如有需要，在“{settings}”表中修改论文的参数。\n"
        "3.  查看顶部的彩色状态栏（出错时会说明原因），然后复制所需的表格和图。",
        data=DATA,
        test=study.test_sheet,
        settings=SETTINGS,
        rows=draft.capacity,
        test_rows=draft.test_capacity,
    )
    sheet.text(steps)
    tools = Text(
        "Recalculating needs the add-in (tobnn install). Without it, save the file and use tobnn run. For more, "
        "fewer or other columns, tobnn study builds this workbook from your data file.",
        "重新计算需要加载项（tobnn install）；没有加载项时，保存后用 tobnn run 计算。"
        "如果列数或指标不同，可用 tobnn study 由数据文件直接生成本工作簿。",
    )
    sheet.text(tools, "note")
    heading("Results", "结果")
    link = draft.book.format("", font_color=ACCENT, underline=1, valign="top")
    for part in parts:
        name = part.name.say(draft.lang)
        page.raw.write_url(sheet.row, 0, f"internal:{quote_sheetname(name)}!A1", link, name)
        sheet.row = page.paragraph(sheet.row, part.holds, 7, column=1)
    heading("How this workbook reads the paper", "本模板对论文的处理")
    for reading in study.readings:
        sheet.text(Text("•  {words}", "•  {words}", words=reading))
    heading("Source", "来源")
    sheet.text(study.paper)
    origin = Text(
        "The workbook follows the paper's procedure. The paper's data is not published, so its figures are not "
        "reproduced.",
        "本模板沿用论文的分析步骤。论文未公开原始数据，因此不复现其数值。",
    )
    sheet.text(origin, "note")


def count_simulated_rows(draft: Draft) -> None:
    """Names the count of sample rows that are still there, known by their first few inputs."""
    data = draft.data
    found = "0"
    if data.simulated:
        columns = range(len(data.labels), len(data.labels) + 4)
        rows = [*data.training, *data.test]
        sample = '&"|"&'.join(str(draft.work([row[j] for row in rows])) for j in columns)
        known = draft.array(sample, len(rows))
        present = (
            '&"|"&'.join(f"INDEX({name},0,{j + 1})" for j in columns)
            for name in ("training_data", "test_data")
        )
        found = "+".join(f"SUM(IF(ISNUMBER(MATCH({marks},{known},0)),1,0))" for marks in present)
    draft.name("simulated_rows", draft.array(found))


def write_status(draft: Draft) -> None:
    """The first check that fails. Each waits for the one before, so that a failure is explained only once."""
    chain = draft.reserve(len(draft.checks))
    links = [f'IF({chain.at(i)}<>"",{chain.at(i)},{check})' for i, check in enumerate(draft.checks[1:])]
    problem = draft.work([draft.checks[0], *links], chain).at(chain.rows - 1)
    names_row = f'OR(ISNUMBER(FIND(", row ",{problem})),ISNUMBER(FIND(" 行“",{problem})))'
    failure = f'"{FAILED}"&{problem}&IF({names_row},{draft.words(_ROW_ONE, row=HEADER_ROW + 1)},"")'
    counts = draft.words(_COUNTS, training=f"(training_rows-{draft.fact('rows_dropped')})", test="test_rows")
    dropped = (
        f'IF({draft.fact("rows_dropped")}>0," "&{draft.words(_DROPPED, rows=draft.fact("rows_dropped"))},"")'
    )
    mixed, simulated = draft.words(_MIXED, rows="simulated_rows"), draft.words(_SIMULATED)
    origin = f'IF(simulated_rows=0,"{FINE}","{DOUBT}"&IF(simulated_rows<training_rows+test_rows,{mixed},{simulated}))'
    draft.name("status", draft.work([f'IF({problem}<>"",{failure},{origin}&{counts}&{dropped})']))
