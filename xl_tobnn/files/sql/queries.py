"""Only a single query that reads is sent to a database."""

import re

from xl_tobnn.errors import FileError
from xl_tobnn.text import Text

# Only forms that every dialect ends at the same place, so nothing can hide in one. Any other is read as code.
_QUOTED = r"""'[^'\\]*'|"[^"\\]*"|`\w+`|\[[\w %/()]+\]"""
_COMMENT = r"--(?:[ \t][^\r\n]*)?(?=[\r\n]|$)|/\*(?!M?!)(?:(?!/\*).)*?\*/"
_TOKEN = re.compile(
    rf"(?P<inert>{_QUOTED}|{_COMMENT})|(?P<unsure>['\"`$#\\]|--|/\*|\[[^\]]*['\"-])", re.DOTALL
)
_READS = re.compile(r"[\s(]*(?:select|with|values|table)\b", re.IGNORECASE)
# SQL Server needs no semicolon between statements, so the words count too.
_WRITES = re.compile(
    r";|\b(?:insert|update|delete|merge|into|create|alter|drop|truncate|grant|revoke|deny|commit|exec|execute"
    r"|backup|restore|shutdown|dbcc|kill)\b",
    re.IGNORECASE,
)


def _code(query: str) -> str:
    """The query without its strings, quoted names and comments, as far as they are certain."""
    code, at = [], 0
    for token in _TOKEN.finditer(query):
        if token["unsure"]:
            break
        code.append(query[at : token.start()])
        at = token.end()
    return " ".join([*code, query[at:]])


def check_reads_only(query: str) -> None:
    code = _code(query)
    code = re.sub(r"^(?:\s*--[^\r\n]*)*", "", code).rstrip("; \t\r\n")
    found = _WRITES.search(code)
    if found or not _READS.match(code):
        refusal = Text(
            "An import runs one SELECT query and never changes the database.",
            "导入只执行一条 SELECT 查询，不会修改数据库。",
        )
        if found:
            refusal += Text(
                'Remove "{word}", or quote it if it is a name.',
                "请去掉“{word}”；如果它是名称，请加上引号。",
                word=found[0],
            )
        raise FileError(refusal)
