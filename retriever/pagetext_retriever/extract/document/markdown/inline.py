"""One paragraph, heading or cell as Markdown."""

import re
from functools import lru_cache
from html import escape as escape_html
from operator import add
from typing import NamedTuple

from pagetext_common.markdown_text import ATOM, CLOSE, OPEN, entities, escape, flanks, heading
from pagetext_retriever.extract.document.maths import to_tex
from pagetext_retriever.extract.document.svg import PREFIX as SVG
from pagetext_retriever.extract.document.tree import BLOCKS, Node, Nodes, unescape

_EMPHASIS = {"strong": "strong", "b": "strong", "em": "em", "i": "em", "del": "del", "s": "del"}
_MARKS = {"strong": "**", "em": "*", "del": "~~", "strong em": "***"}
_AS_HTML = ("sub", "sup", "ruby", "rt", "rp")
_PLACE = re.compile(f"[{ATOM}{OPEN}{CLOSE}]")
_SPACES = re.compile(r"[^\S\xa0\u3000]{2,}|[^\S \xa0\u3000]")
_BREAKS = re.compile(r"\s*\n\s*|  +")
_ODD_IN_ADDRESS = re.compile(r"[\x00- \\<>`\x7f();]")
_TEX = re.compile(r"\\\((.{1,2000}?)\\\)|\\\[(.{1,2000}?)\\\]")
# TeX ignores spaces, and with them none of this is markup to a viewer that knows no maths.
_MARKUP_IN_TEX = re.compile(r"<|\](?=\()|(?<![^\W_])_|(?<!\\)[\[\]]|&(?=#?\w+;)|~")


class _Markup(NamedTuple):
    place: str
    text: str
    """For emphasis, its tags."""


def write(nodes: Nodes, *, line_break: str = "\\\n", is_heading: bool = False) -> str:
    if plain := _plain(nodes):
        return heading(plain) if is_heading else escape(plain, inline=line_break != "\\\n")
    line = _Line(line_break)
    line.add(nodes)
    return line.finish(is_heading=is_heading)


def _plain(nodes: Nodes) -> str:
    """Most cells, links and paragraphs are one text, with no TeX and no spaces to tidy."""
    if len(nodes) != 1 or not isinstance(text := nodes[0], str) or not text.isprintable():
        return ""
    return "" if "  " in text or "\\" in text or (text := unescape(text)) != text.strip() else text


class _Line:
    def __init__(self, line_break: str, active: frozenset[str] = frozenset()) -> None:
        self._break, self._active = line_break, active
        self._parts: list[str | _Markup] = []
        self._code = ""
        """Of the code span that was written last."""

    def add(self, nodes: Nodes) -> None:
        for node in nodes:
            if isinstance(node, str):
                text = unescape(node) if "&" in node else node
                text = text if text.isprintable() else _SPACES.sub(" ", text)
                if "\\" in text:
                    self._add_tex(text)
                elif text:
                    self._parts.append(text)
            elif node.tag in _EMPHASIS and _EMPHASIS[node.tag] not in self._active:
                self._add_emphasis(node)
            elif node.tag in ("code", "pre", "kbd", "samp"):
                self._add_code(" ".join(node.text().split("\n")))
            elif node.tag == "a" and ' href="' in node.attributes and "a" not in self._active:
                self._add_link(node)
            elif node.tag == "br" or node.tag in BLOCKS:
                self._parts.append("\n")
                self.add(node.children)
                self._parts.append("\n")
            elif node.tag in _AS_HTML:
                self._add_atom(f"<{node.tag}>")
                self.add(node.children)
                self._add_atom(f"</{node.tag}>")
            elif node.tag == "math" and (tex := node.get("alttext").strip() or to_tex(node).strip()):
                self._add_atom(_maths(tex, node.get("display") == "block"))
            elif node.tag in ("img", "iframe", "video", "audio"):
                self._add_atom(_media(node, "a" in self._active))
            else:
                self.add(node.children)

    def finish(self, *, is_heading: bool = False, in_link: bool = False) -> str:
        line = "".join([part if isinstance(part, str) else part.place for part in self._parts]).strip()
        if "\n" in line or "  " in line:
            line = _BREAKS.sub(lambda gap: "\n" if "\n" in gap[0] else " ", line)
        markup = [part.text for part in self._parts if not isinstance(part, str)]
        markup = _spell(line, markup) if OPEN in line else markup
        if is_heading:
            line = heading(line.replace("\n", " "), "".join(markup))
        else:
            line = escape(line, in_link=in_link, inline=in_link or self._break != "\\\n", markup="".join(markup))
        texts = _PLACE.split(line.replace("\n", self._break))
        return "".join(map(add, texts, [*markup, ""]))

    def _add_atom(self, markup: str) -> None:
        if markup:
            self._parts.append(_Markup(ATOM, markup))

    def _add_tex(self, text: str) -> None:
        at = 0
        for tex in _TEX.finditer(text):
            self._parts.append(text[at : tex.start()])
            self._add_atom(_maths(tex[1] or tex[2], tex[1] is None))
            at = tex.end()
        if text[at:]:
            self._parts.append(text[at:])

    def _add_code(self, code: str) -> None:
        if not code.strip():
            self._parts.append(code)
            return
        if "a" in self._active and "]:" in code:  # At a line's start, that would define a link.
            self._parts += [_Markup(ATOM, "<code>"), code, _Markup(ATOM, "</code>")]
            return
        if self._code and self._parts[-1] == _Markup(ATOM, _code_span(self._code)):
            code = self._code + code
            self._parts.pop()
        self._code = code
        self._add_atom(_code_span(code))

    def _add_emphasis(self, node: Node) -> None:
        inner = _Line(self._break, self._active | {kind := _EMPHASIS[node.tag]})
        inner.add(node.children)
        before, parts, after = _trimmed(inner._parts)
        wraps = len(parts) > 2 and [part for part in parts if _is_emphasis(part)] == [parts[0], parts[-1]]
        if wraps and isinstance(parts[0], _Markup) and {kind, parts[0].text} == {"strong", "em"}:
            kind, parts = "strong em", parts[1:-1]
        self._parts += [before] * bool(before)
        if parts:
            if self._parts[-1:] == [_Markup(CLOSE, kind)] and isinstance(parts[0], str):
                self._parts.pop()
            else:
                self._parts.append(_Markup(OPEN, kind))
            self._parts += [*parts, _Markup(CLOSE, kind)]
        self._parts += [after] * bool(after)

    def _add_link(self, node: Node) -> None:
        href, text, before, after = node.get("href"), _plain(node.children), "", ""
        if text:
            text = escape(text, in_link=True, inline=True)
        else:
            inner = _Line("<br>", self._active | {"a"})
            inner.add(node.children)
            before, inner._parts, after = _trimmed(inner._parts)
            text = inner.finish(in_link=True)
        if before:
            self._parts.append(before)
        if "://" in text and node.text() == href and re.fullmatch(r"https?://[\w./?=&#:~-]+", href, re.ASCII):
            self._add_atom(f"<{href}>")
        elif text:
            self._add_atom(f"[{text}]({_address(href)})")
        if after:
            self._parts.append(after)


def _is_emphasis(part: str | _Markup) -> bool:
    return isinstance(part, _Markup) and part.place != ATOM


def _trimmed(parts: list[str | _Markup]) -> tuple[str, list[str | _Markup], str]:
    """Markup must touch its text, so spaces at the ends go outside it."""
    filled = [at for at, part in enumerate(parts) if not isinstance(part, str) or part.strip()]
    if not filled:
        return "".join(map(str, parts)), [], ""
    before, after = "".join(map(str, parts[: filled[0]])), "".join(map(str, parts[filled[-1] + 1 :]))
    parts = parts[filled[0] : filled[-1] + 1]
    if isinstance(first := parts[0], str):
        parts[0], before = first.lstrip(), before + first[: -len(first.lstrip())]
    if isinstance(last := parts[-1], str):
        parts[-1], after = last.rstrip(), last[len(last.rstrip()) :] + after
    return before, parts, after


def _spell(line: str, markup: list[str]) -> list[str]:
    """Emphasis takes stars where every parser reads them so, and HTML elsewhere."""
    opened: list[tuple[int, int]] = []
    starred: set[int] = set()
    for number, place in enumerate(_PLACE.finditer(line)):
        if place[0] == OPEN:
            opened.append((number, place.start()))
        elif place[0] == CLOSE:
            (first, start), end, kind = opened.pop(), place.start(), markup[number]
            edges = (line[start - 1 : start], line[start + 1], line[end - 1], line[end + 1 : end + 2])
            nested_in_word = bool(opened) and flanks(*edges[:2])[1]
            if _stars_fit(edges) and not nested_in_word and starred.isdisjoint((start - 1, start + 1, end - 1)):
                starred |= {start, end}
                markup[first] = markup[number] = _MARKS[kind]
            else:
                markup[first] = "".join(f"<{tag}>" for tag in kind.split())
                markup[number] = "".join(f"</{tag}>" for tag in reversed(kind.split()))
    return markup


@lru_cache(maxsize=1024)
def _stars_fit(edges: tuple[str, ...]) -> bool:
    """Parsers differ on whether a symbol is punctuation, so both readings must agree."""
    as_letters = tuple(edge if edge.isascii() else "a" for edge in edges)
    return all(flanks(*each[:2])[0] and flanks(*each[2:])[1] for each in (edges, as_letters))


def fence(code: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", code))) if "`" in code else 0)


def _code_span(code: str) -> str:
    pad = " " if "`" in code[0] + code[-1] or code[0] == code[-1] == " " else ""
    return f"{fence(code, 1)}{pad}{code}{pad}{fence(code, 1)}"


def _maths(tex: str, display: bool) -> str:
    tex = " ".join(tex.split()).replace("`", "'").replace("*", " * ")
    tex = _MARKUP_IN_TEX.sub(
        lambda mark: mark[0] if mark[0] in "[]" and "](" not in tex else mark[0] + " ", tex
    ).strip()
    tex = f"{{}}{tex}" if tex.startswith("*") else tex
    tex += " {}" if tex.endswith(("*", "\\", "<", "_", "~")) else ""
    return f"$${tex}$$" if display else f"${tex}$"


def _media(node: Node, in_link: bool) -> str:
    source, alt, title = node.get("src"), " ".join(node.get("alt").split()), " ".join(node.get("title").split())
    if not source:
        return ""
    if source.startswith(SVG):  # Viewers refuse this address in Markdown's own syntax, and would print it.
        return f'<img src="{source}" alt="{escape_html(alt).replace("`", "&#96;")}">'
    title = re.sub(r'["\\`]|&(?=#?\w+;)', r"\\\g<0>", title)
    target = f'{_address(source)} "{title}"' if title else _address(source)
    if node.tag == "img":
        return f"![{escape(alt, in_link=True, inline=True)}]({target})"
    return "▶" if in_link else f"[▶]({target})"


def _address(url: str) -> str:
    if not _ODD_IN_ADDRESS.search(url):
        return url
    balanced = re.fullmatch(r"[^()]*+(?>\([^()]*+\)[^()]*+)*+", url)
    url = re.sub(r"[\x00- \\<>`\x7f]" if balanced else r"[\x00- \\<>`\x7f()]", lambda c: f"%{ord(c[0]):02X}", url)
    for at in reversed(entities(url)):
        url = f"{url[:at]}\\{url[at:]}"
    return url
