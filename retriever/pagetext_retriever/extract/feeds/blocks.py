"""Cuts an entry's own content into blocks of well-formed HTML."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from selectolax.lexbor import LexborNode as Node

from pagetext_common.feed_blocks import Block, Group, Media, Text
from pagetext_retriever.extract.feeds.phrases import ELLIPSIS, LinkSpan, text_block

_BLOCKS = set(
    "address article aside blockquote caption center dd details div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 "
    "header hr li main nav ol p pre section summary table tbody td tfoot th thead tr ul".split()
)
_ANY_BLOCK = ", ".join(sorted(_BLOCKS))
_VOID = set("area br col embed hr img input param source track wbr".split())
_PLAYERS = {"audio", "embed", "iframe", "object", "svg", "video"}
_ANY_MEDIA = ", ".join(["img", *sorted(_PLAYERS)])
# Browsers read what these hold as text, and some would take the article for it too.
_UNWRAPPED = {"plaintext", "xmp", "noembed", "noframes", "noscript"}
_NAME = re.compile(r"[A-Za-z][\w:.-]*")
_PIXEL_SIZE = re.compile(r"\s*[01](?:px)?\s*")
_PIXEL_STYLE = re.compile(r"(?<![\w-])(?:width|height)\s*:\s*[01](?:px)?\s*(?:[;!]|$)|display\s*:\s*none")
_EMOJI_CLASS = re.compile("emoji|smiley")
_ENDS_CUT = re.compile(rf"(?:{ELLIPSIS})\s*$")
_TEASER_LETTERS = 30
# The stored JSON has a limit on nesting.
_MOST_DEPTH = 40


def is_pixel(node: Node) -> bool:
    attributes = node.attributes
    sizes = [size for name in ("width", "height") if (size := attributes.get(name))]
    return any(map(_PIXEL_SIZE.fullmatch, sizes)) or bool(_PIXEL_STYLE.search(attributes.get("style") or ""))


def cut(body: Node) -> list[Block]:
    """`body` has no scripts, styles or tracking pixels."""
    cutter = _Cutter(body)
    try:
        return list(cutter.blocks(body, 0))
    except RecursionError:
        return [text_block([body.inner_html or ""], "", [])]


class _Cutter:
    def __init__(self, body: Node) -> None:
        self._first_picture = next((node.mem_id for node in body.css("img") if not _is_emoji(node)), None)

    def blocks(self, parent: Node, depth: int) -> Iterator[Block]:
        line = list[Node]()
        for node in parent.iter(include_text=True):
            is_group = _is_group(node)
            if is_group or node.tag in _BLOCKS or (node.tag == "a" and line and _is_teaser(line[-1])):
                yield from self._text(line)
                line = []
            if is_group and depth < _MOST_DEPTH:
                start, end = _tags(node)
                yield Group(kind="group", start=start, blocks=list(self.blocks(node, depth + 1)), end=end)
            elif is_group or node.tag in _BLOCKS:
                yield from self._text([node])
            else:
                line.append(node)
                if node.tag == "br":
                    yield from self._text(line)
                    line = []
        yield from self._text(line)

    def _text(self, nodes: Iterable[Node]) -> Iterator[Text]:
        line = _Line(self._first_picture)
        for node in nodes:
            line.add(node)
        if line.parts:
            yield text_block(line.parts, "".join(line.texts), line.links)


class _Line:
    """Collects the HTML, text and links of one block."""

    def __init__(self, first_picture: int | None) -> None:
        self.parts, self.texts, self.links = list[str | Media](), list[str](), list[LinkSpan]()
        self._length, self._first_picture = 0, first_picture

    def add(self, node: Node) -> None:
        if node.is_text_node:
            self.parts.append(escape(text := node.text(), quote=False))
            self._say(text)
        elif media := _media_in(node):
            source = media.attributes.get("src") or ""
            self.parts.append(
                Media(html=node.html or "", source=source, is_first_picture=media.mem_id == self._first_picture)
            )
        elif node.is_element_node:
            (start, end), offset = _tags(node), self._length
            self.parts.append(start)
            for child in node.iter(include_text=True):
                self.add(child)
            self.parts.append(end)
            if node.tag == "a" and (address := node.attributes.get("href")):
                self.links.append(LinkSpan(offset, self._length, address.strip()))
            if node.tag in _BLOCKS or node.tag == "br":
                self._say("\n")

    def _say(self, text: str) -> None:
        self.texts.append(text)
        self._length += len(text)


def _is_group(node: Node) -> bool:
    """Numbered lists, code and tables of data would mislead with a part missing, so each is one block."""
    if not node.is_element_node or node.tag in ("ol", "pre", "hr", *_PLAYERS):
        return False
    if node.tag == "table":
        return len(node.css("tr")) == 1 or node.css_first("p, div, br") is not None
    if node.tag == "a":
        return False
    return node.tag in _BLOCKS or node.css_first(_ANY_BLOCK) is not None


def _is_teaser(node: Node) -> bool:
    text = node.text() if node.is_text_node else ""
    return len(text) > _TEASER_LETTERS and bool(_ENDS_CUT.search(text[-20:]))


def _is_emoji(node: Node) -> bool:
    return bool(_EMOJI_CLASS.search(node.attributes.get("class") or ""))


def _media_in(node: Node) -> Node | None:
    """The picture or player that this is, or that is all it holds."""
    if node.tag in _PLAYERS:
        return node
    found = node.css(_ANY_MEDIA) if node.is_element_node else []
    return found[0] if len(found) == 1 and not _is_emoji(found[0]) and not node.text().strip() else None


def _tags(node: Node) -> tuple[str, str]:
    if node.tag in _UNWRAPPED or not _NAME.fullmatch(node.tag or ""):
        return "", ""
    pairs = (f' {name}="{escape(value or "")}"' for name, value in node.attributes.items() if _NAME.fullmatch(name))
    return f"<{node.tag}{''.join(pairs)}>", "" if node.tag in _VOID else f"</{node.tag}>"
