"""Before Python 3.11.5, a possessive repeat keeps what a failed round of it has read, unless its group is atomic."""

import ast
import re
from pathlib import Path

import pytest

SOURCES = ("common", "frontend", "retriever", "pagetext", "clients/python")
# An escape, a set, a group's start, or its end with any possessive quantifier.
TOKEN = re.compile(
    r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(\(\??.?(?<![(\\\[)]))|(\()|(\))((?:[*+?]|\{[\d,]+\})\+)?", re.DOTALL
)


def is_unsafe(pattern):
    starts = []
    for token in TOKEN.finditer(pattern):
        if token[1] or token[2]:
            starts.append(token[0])
        elif token[3] and starts and starts.pop() != "(?>" and token[4]:
            return True
    return False


@pytest.mark.parametrize(
    ("pattern", "unsafe"), [(r"(?:a(b)|[)])*+", True), (r"((a)){1,2}+", True), (r"(?>(?:a)|\()++[(]*+", False)]
)
def test_the_check_knows_a_group_that_is_not_atomic(pattern, unsafe):
    assert is_unsafe(pattern) == unsafe


def test_every_group_that_repeats_possessively_is_atomic():
    files = [file for folder in SOURCES for file in (Path(__file__).parents[1] / folder).rglob("*.py")]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    texts = [
        "".join(each.value for each in node.values if isinstance(each, ast.Constant))
        if isinstance(node, ast.JoinedStr)
        else node.value.decode("latin-1")
        if isinstance(node.value, bytes)
        else str(node.value)
        for node in nodes
        if isinstance(node, ast.Constant | ast.JoinedStr)
    ]
    assert sum("*+" in text for text in texts) > 20
    assert [text for text in texts if is_unsafe(text) and not text.endswith("*+,;=")] == []
