"""CSV and other delimited text as a grid."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from xl_tobnn import limits, progress
from xl_tobnn.analysis.cells import plain
from xl_tobnn.atomic import file_errors
from xl_tobnn.errors import CellError, FileError, OptionError
from xl_tobnn.files.reading.grid import CODE, Grid, Kind, kind_of
from xl_tobnn.files.writer import FORMULA_START
from xl_tobnn.text import Text, shortened

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252"]
# On a tie the earlier wins: a comma may be a decimal mark, and the others hardly can.
_DELIMITERS = "\t;,|，"
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_EXCEL_DELIMITER_LINE = re.compile(r'"?sep=(.)"?[,;]*(?:\r\n?|\n)', re.IGNORECASE)
# One name over numbers with decimal commas.
_ONE_COLUMN = re.compile(r"[^\d,;\t\r\n][^,;\t\r\n]*(?:[\r\n]++-?\d*+(?:,\d*+)?)++")
_ERROR = re.compile(r"#(?:N/A|NAME\?|[A-Z/0_]{3,12}!)|Err:5\d\d")
_NUMBERED_ID = re.compile(r"\n\s*+(?:0\d|\d{16})")
_CODES = re.compile(rf"(?:\n{CODE})++")
_ROWS_PER_STEP = 1_000
_READING = Text("Reading", "正在读取")


def read_delimited(path: Path, encoding: str | None, delimiter: str | None) -> Grid:
    with file_errors(path):
        limits.UNZIPPED_BYTES.check(path.stat().st_size)
        _check_cells(path)
        text, codec = _decoded(path.read_bytes(), path, encoding)
    if re.match(r"\s*<(?:\?xml|!doctype|html|table|meta|head|style)", text, re.IGNORECASE):
        raise FileError(
            Text(
                "{path} is a web page or XML file. Open it in Excel and save it as .xlsx.",
                "{path} 实际上是网页或 XML 文件。请用 Excel 打开后另存为 .xlsx。",
                path=path,
            )
        )
    if declared := _EXCEL_DELIMITER_LINE.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    delimiter = _given_delimiter(delimiter) if delimiter else _likeliest_delimiter(text)
    rows = _rows(text, delimiter, path)
    counts = np.fromiter(map(len, rows), np.int64, len(rows))
    width = int(counts.max(initial=0))
    limits.CELLS.check(len(rows) * width)
    for short in np.flatnonzero(counts < width).tolist():
        rows[short] += [""] * (width - len(rows[short]))
    typed = np.fromiter(chain.from_iterable(rows), object, len(rows) * width).reshape(len(rows), width)
    grid = Grid("", np.empty_like(typed), typed, np.empty(typed.shape, np.uint8), field_counts=counts)
    grid.ends_abruptly = not text.endswith(("\n", "\r"))
    grid.guessed_encoding = "" if encoding or codec.lower().startswith("utf") else codec
    known = _Known()
    for start in progress.track(range(0, len(rows), _ROWS_PER_STEP), _READING):
        for column in range(width):
            _interpret(grid, (slice(start, start + _ROWS_PER_STEP), column), known)
    return grid


def _check_cells(path: Path) -> None:
    """By counting likely delimiters, before the file is held in memory."""
    marks = np.zeros(256, np.int64)
    if path.stat().st_size > limits.CELLS.most:
        with path.open("rb") as stream:
            while chunk := stream.read(1 << 20):
                marks += np.bincount(np.frombuffer(chunk, np.uint8), minlength=256)
    limits.CELLS.check(marks[list(b"\t;,|")].max() + marks[list(b"\r\n")].max())


def _decoded(data: bytes, path: Path, encoding: str | None) -> tuple[str, str]:
    import chardet

    codec = (
        encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if codec is None:
        raise FileError(
            Text(
                "{path} is not a workbook or a text table. Give an .xlsx, .xlsm, .xls, .ods or CSV file.",
                "{path} 不是工作簿或文本表格。请提供 .xlsx、.xlsm、.xls、.ods 或 CSV 文件。",
                path=path,
            )
        )
    try:
        # Fixed-width exports pad with NUL, and old Windows programs end a file with Ctrl-Z.
        return data.decode(codec).replace("\0", "").lstrip("\ufeff").rstrip("\x1a"), codec
    except (LookupError, UnicodeError):
        raise FileError(
            Text(
                "Cannot read {path} as {codec} text. Name its encoding, as in --encoding gbk.",
                "无法按 {codec} 编码读取 {path}。请指定编码，如 --encoding gbk。",
                path=path,
                codec=shortened(codec, 40),
            )
        ) from None


def _given_delimiter(typed: str) -> str:
    delimiter = _DELIMITER_NAMES.get(typed.lower(), typed)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise OptionError(
            Text(
                '--delimiter must be one character, tab or space, not "{typed}".',
                "--delimiter 应为单个字符、tab 或 space，而不是“{typed}”。",
                typed=shortened(typed, 40),
            )
        )
    return delimiter


def _reader(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )


def _likeliest_delimiter(text: str) -> str:
    """The one that leaves the most numbers standing alone. csv.Sniffer trips on titles and decimal commas."""
    sample = text[:50_000]
    if _ONE_COLUMN.fullmatch(sample):
        return ";"

    def numbers(delimiter: str) -> int:
        rows = islice(_reader(sample, delimiter, strict=False), 100)
        return sum(kind_of(cell) >= Kind.DATE for row in rows if len(row) > 1 for cell in row)

    present = [delimiter for delimiter in _DELIMITERS if delimiter in sample]
    best = max(present, key=lambda delimiter: (numbers(delimiter), -present.index(delimiter)), default=",")
    return " " if not numbers(best) and numbers(" ") > sample.count("\n", 0, 1_000) else best


def _rows(text: str, delimiter: str, path: Path) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(_reader(text, delimiter, strict=True))
    except csv.Error:
        raise FileError(
            Text(
                '{path}, row {row}, has a quotation mark (") that is unclosed or out of place, '
                "or the file is cut off there. Correct that row.",
                '{path} 第 {row} 行的引号（"）未闭合或位置有误，或文件在此处被截断。请更正该行。',
                path=path,
                row=len(rows) + 1,
            )
        ) from None
    return rows


def _are_plain(lines: str) -> bool:
    """Nothing that float() would accept but change: 007, a 16-digit id, 2024_01, inf or nan."""
    return not ("_" in lines or "n" in lines or "N" in lines or _NUMBERED_ID.search(lines))


def _interpret(grid: Grid, run: tuple[slice, int], known: "_Known") -> None:
    """Fills in the cells and kinds of a run of one column."""
    fields = grid.typed[run].tolist()
    lines = "\n" + "\n".join(fields)
    if _CODES.fullmatch(lines):
        grid.cells[run], grid.kinds[run] = fields, Kind.TEXT
        return
    if _are_plain(lines):
        with suppress(ValueError):
            grid.cells[run] = [float(field) if field else None for field in fields]
            grid.kinds[run] = (
                np.where(grid.typed[run] == "", Kind.EMPTY, Kind.NUMBER) if "" in fields else Kind.NUMBER
            )
            return
    grid.cells[run] = [known[field][0] for field in fields]
    grid.kinds[run] = np.frombuffer(bytes([known[field][1] for field in fields]), np.uint8)


class _Known(dict[str, tuple[Any, Kind]]):
    """Each field's cell and kind, worked out once: labels, dates and rounded numbers repeat."""

    def __missing__(self, field: str) -> tuple[Any, Kind]:
        cell = _cell(field)
        self[field] = found = (cell, kind_of(cell))
        return found


def _cell(field: str) -> Any:
    text = field.strip()
    if not text:
        return None
    if not text[0].isalpha() and _are_plain("\n" + text):
        try:
            return float(text)
        except ValueError:
            pass
    if text[0] == "'" and FORMULA_START.match(text):
        return text[1:]
    if text[0] in "#E" and _ERROR.fullmatch(plain(text)):
        return CellError(text)
    # Exports write ="007" to stop Excel from dropping the zeros.
    return text[2:-1] if text.startswith('="') and text.endswith('"') and text.count('"') == 2 else text
