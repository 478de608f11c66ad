import ast
import re
from pathlib import Path
from string import Formatter

import xl_tobnn
from xl_tobnn.text import Text, shortened


def literal_pairs():
    for path in Path(xl_tobnn.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_text = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Text", "words")
            if is_text and len(node.args) == 2 and all(isinstance(arg, ast.Constant) for arg in node.args):
                yield f"{path.name}:{node.lineno}", node.args[0].value, node.args[1].value, node.keywords


def test_both_halves_of_a_message_fill_in_the_values_given():
    for place, *halves, keywords in literal_pairs():
        given = {keyword.arg for keyword in keywords}
        for half in halves if given and None not in given else ():
            assert {name for _, name, _, _ in Formatter().parse(half) if name} <= given, place


def test_every_sentence_is_translated():
    pairs = list(literal_pairs())
    assert len(pairs) > 300
    for place, english, chinese, _ in pairs:
        if len(re.findall(r"\b[a-z]{2,}\b", re.sub(r"\{.*?\}", "", english))) >= 4:
            assert re.search("[\u4e00-\u9fff]", chinese), place


def test_users_braces_are_not_placeholders():
    inner = Text("{a}", "{a}", a="{x}")
    assert Text("in {b}", "在 {b}", b=inner).zh == "在 {x}"


def test_a_long_message_is_cut_at_a_word():
    assert shortened("word " * 60, 255) == "word " * 50 + "word…"
    assert len(shortened("字" * 300, 255)) == 255
