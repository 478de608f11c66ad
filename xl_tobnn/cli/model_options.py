"""What the commands that start from a model file share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from xl_tobnn.cli.console import words
from xl_tobnn.text import Lang, Text

ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help=words("A .json model file.", ".json 模型文件。"))
]
BookPath = Annotated[
    Path,
    typer.Option(
        "--output", "-o", metavar="BOOK.xlsx", help=words("The workbook to write.", "要写入的工作簿。")
    ),
]
Language = Annotated[
    str | None,
    typer.Option(
        metavar="en|zh", help=words("By default, that of the model's names.", "默认跟随模型的列名。")
    ),
]


def options_of(function: str, example: str) -> Any:
    return typer.Option(
        metavar="TEXT", help=words(f'As for {function}: "{example}".', f"同 {function}：“{example}”。")
    )


def said(rows: list[list[Any]], lang: Lang) -> list[list[Any]]:
    return [[cell.say(lang) if isinstance(cell, Text) else cell for cell in row] for row in rows]
