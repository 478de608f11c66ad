"""Ranges that describe the same samples: one header decision and one trim, so that rows never shift."""

from dataclasses import replace

import numpy as np

from xl_tobnn import limits
from xl_tobnn.analysis.cells import is_empty, is_name
from xl_tobnn.analysis.names import refuse_duplicates
from xl_tobnn.analysis.options import Options
from xl_tobnn.analysis.table import Data, Table, as_table, is_pandas
from xl_tobnn.errors import DataError, speaking
from xl_tobnn.text import Lang, Text, language_of

_SETTLE = Text(
    "Select ranges that all have a header row or all have none, or add headers=yes or headers=no.",
    "请让各区域都包含表头或都不包含，或加上 headers=yes 或 headers=no。",
)


def paired(options: Options, **sources: Data) -> list[Table]:
    """The sources as tables of equal length, in the order given. Their keywords name them in messages."""
    _refuse_misaligned(sources)
    tables = [as_table(data, source) for source, data in sources.items()]
    first_rows = [table.cells[0].tolist() for table in tables if len(table) and not table.headed]
    lang = options.lang or language_of(cell for row in first_rows for cell in row if is_name(cell))
    with speaking(options.lang or ("zh" if lang == "zh" else language(options, *tables))):
        tables = _trimmed(_split_headers(tables, options.headers))
        for table in tables:
            limits.COLUMNS.check(table.width)
            refuse_duplicates(table.names, table.source)
    return tables


def language(options: Options, *tables: Table) -> Lang:
    return options.lang or language_of(name for table in tables for name in table.names)


def _refuse_misaligned(sources: dict[str, Data]) -> None:
    """Rows pair by position, which is a mistake when pandas knows them to be in different orders."""
    indexes = [data.index for data in sources.values() if is_pandas(data)]
    for index in indexes[1:]:
        if not index.equals(indexes[0]) and len(index) == len(indexes[0]) and index.isin(indexes[0]).all():
            raise DataError(
                Text(
                    "The tables hold the same index in different orders. Sort them alike first.",
                    "各表的索引相同但顺序不同。请先按相同顺序排序。",
                )
            )


def _split_headers(tables: list[Table], headers: bool | None) -> list[Table]:
    bare = [table for table in tables if not table.headed and len(table)]
    if not bare or headers is False:
        return tables
    start = 0
    if len(bare) == len(tables):
        shortest = min(map(len, bare))
        while start < shortest - 1 and all(is_empty(c) for t in bare for c in t.cells[start].tolist()):
            start += 1
    if headers is None:
        votes = {table.source: _starts_with_header(table, start) for table in bare}
        if len(set(votes.values()) - {None}) > 1:
            disagreement = Text(
                "{headed} starts with a header row, but {bare} does not.",
                "{headed} 的首行是表头，而 {bare} 的不是。",
                headed=next(source for source, vote in votes.items() if vote),
                bare=next(source for source, vote in votes.items() if vote is False),
            )
            raise DataError(disagreement + _SETTLE)
        if not any(votes.values()):
            return tables
    return [
        table
        if table.headed or not len(table)
        else table.take_rows(slice(start, None)).with_first_row_as_header()
        for table in tables
    ]


def _starts_with_header(table: Table, row: int) -> bool | None:
    """None when the row is empty, which says nothing either way."""
    cells = table.cells[row].tolist()
    filled = [cell for cell in cells if not is_empty(cell)]
    names = [cell for cell in filled if is_name(cell)]
    if names and len(names) < len(filled):
        mixed = Text(
            '{source}, row {row}, mixes names ("{name}" in column {column}) with values, '
            "so it is neither a header nor data.",
            "{source} 第 {row} 行既有名称（第 {column} 列的“{name}”）又有数值，无法判断是表头还是数据。",
            source=table.source,
            row=row + 1,
            name=names[0][:40],
            column=cells.index(names[0]) + 1,
        )
        raise DataError(mixed + _SETTLE)
    return bool(names) if filled else None


def _trimmed(tables: list[Table]) -> list[Table]:
    filled = [table.filled_length() for table in tables]
    length = max(filled)
    for table, rows in zip(tables, filled, strict=True):
        if not rows:
            raise DataError(Text("{source} holds no data.", "{source} 中没有数据。", source=table.source))
        if len(table) < length:
            raise DataError(
                Text(
                    "{short} has {few} rows but {long} has {many}. Select the same rows in both.",
                    "{short} 有 {few} 行，而 {long} 有 {many} 行。请选择相同的行。",
                    short=table.source,
                    few=len(table),
                    long=tables[int(np.argmax(filled))].source,
                    many=length,
                )
            )
    return [replace(t, cells=t.cells[:length], row_numbers=t.row_numbers[:length]) for t in tables]
