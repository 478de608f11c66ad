"""A drift check as a report: the statement, a table, and a control chart of the errors."""

from functools import partial
from typing import Any

import numpy as np

from xl_tobnn import terms
from xl_tobnn.analysis import drift_tables
from xl_tobnn.analysis.drift import Drift, Track
from xl_tobnn.analysis.drift_wording import conclusion, finding, remarks, track_name
from xl_tobnn.analysis.statistic_cells import number_or_blank
from xl_tobnn.atomic import PathLike
from xl_tobnn.numerics import control
from xl_tobnn.numerics.arrays import Ints
from xl_tobnn.studies import charts
from xl_tobnn.studies.report_sheet import Block, Marked, ReportSheet, new_report, round_range
from xl_tobnn.text import Text

STATUS_STYLES = {"drifted": "bad", "stable": "good", "too-few": "doubtful"}
_TREND = Text("Moving average", "移动平均")
_SEQUENCE = Text("Order in time", "时间顺序")
_MOST_POINTS, _MOST_CHARTS = 500, 60
_RED, _ORANGE = 5, 1


def drift_report(result: Drift, path: PathLike) -> None:
    """Writes a workbook with the result of `drift`."""
    with new_report(path, result.lang, Text("Drift check", "漂移检查"), result.model.handle) as sheet:
        sheet.paragraph(conclusion(result), f"bold {STATUS_STYLES[result.status]}")
        for remark in remarks(result):
            sheet.paragraph(remark)
        names = [track_name(result, track) for track in result.tracks]
        sheet.heading(Text("Errors now and in training", "当前误差与训练时的比较"))
        scores = zip(names, drift_tables.track_scores(result), strict=True)
        sheet.table([[terms.OUTPUT, *drift_tables.SCORE_HEADER], *([name, *cells] for name, cells in scores)])
        found = [Marked(finding(result, track), STATUS_STYLES[track.status]) for track in result.tracks]
        sheet.table([[terms.OUTPUT, terms.VERDICT], *map(list, zip(names, found, strict=True))], wide=1)
        sheet.heading(Text("Control charts", "残差控制图"))
        add_control_charts(sheet, result)


def add_control_charts(sheet: ReportSheet, result: Drift) -> None:
    words = Text(
        "Each point is one row's error (predicted − measured). The limits are ±3 held-out RMSEs. "
        "One point beyond them calls for a check of that row; a moving average that stays off zero is drift.",
        "每个点是一行的误差（预测值−实测值），控制限为 ±3 倍留出样本均方根误差。"
        "个别点超限时应复核该行；移动平均线持续偏离零则表明发生了漂移。",
    )
    tracks = [track for track in result.tracks if track.group is not None]
    if len(tracks) > _MOST_CHARTS or any(len(track.rows) > _MOST_POINTS for track in tracks):
        tracks = sorted(tracks, key=lambda track: track.change is None)[:_MOST_CHARTS]
        words += Text(
            "There are at most {charts} charts, of the latest {points} rows each; the check used all rows.",
            "最多绘制 {charts} 张图，每张显示最近 {points} 行；检查本身使用了全部样本。",
            charts=_MOST_CHARTS,
            points=_MOST_POINTS,
        )
    sheet.note(words)
    # Time runs to the right. Row numbers serve for it only if they rise with it.
    as_given = bool((np.diff(result.order) > 0).all())
    times = result.data.numbers if as_given else np.argsort(result.order) + 1
    blocks = [sheet.block(track_name(result, track), _points(result, track, times)) for track in tracks]
    x_title = terms.ROW if as_given else _SEQUENCE
    sheet.charts([partial(_chart, block, x_title) for block in blocks], across=1, rows=11)


def _points(result: Drift, track: Track, times: Ints) -> list[list[Any]]:
    data, at = result.data, (track.rows, track.output)
    limit = result.limits[at]
    beyond = np.where(result.beyond[at], track.errors, np.nan)
    trend = control.trend(track.errors.clip(-limit, limit))
    numbers = np.column_stack(
        [data.measured[at], data.predicted[at], track.errors, trend, -limit, limit, beyond]
    )
    header = [terms.ROW, terms.MEASURED, terms.PREDICTED, drift_tables.ERROR, _TREND]
    header += [drift_tables.LOWER_LIMIT, drift_tables.UPPER_LIMIT, drift_tables.BEYOND, _SEQUENCE]
    latest = track.rows[-_MOST_POINTS:]
    body = zip(
        data.numbers[latest].tolist(), numbers[-_MOST_POINTS:].tolist(), times[latest].tolist(), strict=True
    )
    return [header, *([number, *map(number_or_blank, row), time] for number, row, time in body)]


def _chart(block: Block, x_title: Text) -> Any:
    x, body = block.ref(8), block.rows[1:]
    series = [
        charts.Series(x, block.ref(3), drift_tables.ERROR, "both" if len(body) <= 100 else "points", 0),
        charts.Series(x, block.ref(4), _TREND, "line", _ORANGE),
        charts.Series(x, block.ref(5), Text("Control limits", "控制限"), "dashed", _RED),
        charts.Series(x, block.ref(6), None, "dashed", _RED),
    ]
    if any(row[7] is not None for row in body):
        series.append(charts.Series(x, block.ref(7), drift_tables.BEYOND, "points", _RED))
    reach = 1.1 * max(max(abs(row[3]), row[6]) for row in body)
    ends = np.array([body[0][8], body[-1][8]], float)
    return charts.scatter(
        block.sheet.book,
        series,
        block.caption,
        x_title,
        drift_tables.ERROR,
        x_range=round_range(ends),
        y_range=round_range(np.array([-reach, reach])),
        x_step=1 if np.ptp(ends) < 10 else None,
    )
