"""Write the kept blocks in the page's own markup, with every address made absolute."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from urllib.parse import quote, unquote

from lxml.html import HtmlElement, tostring

from pagetext_common.urls import resolve
from pagetext_retriever.extract.html.blocks import Block, Layout
from pagetext_retriever.extract.html.frames import frames_of, is_signature, with_whole_rows

_INLINE = {
    tag: tag
    for tag in "a abbr b bdi cite code del dfn em i ins kbd mark q rp rt ruby s samp small strong sub sup u var".split()
} | {"strike": "s", "tt": "code"}
_COPIED = {
    "ol": ("start", "type", "reversed"),
    "td": ("colspan", "rowspan"),
    "th": ("colspan", "rowspan", "scope"),
    "abbr": ("title",),
    "img": ("alt", "title", "width", "height"),
    "iframe": ("title", "width", "height"),
    "video": ("width", "height"),
    "li": ("value",),
    **dict.fromkeys(("p", "pre"), ("dir",)),
}
# These hold a first block of text directly. Any other gets a <p>.
_HOLD_TEXT = frozenset("li dt dd td th caption figcaption summary".split())
_LINES = frozenset("p pre h1 h2 h3 h4 h5 h6".split())
_SPACES = re.compile(r"[ \t\n\r\f]{2,}|[\t\n\r\f]")
_LOOSE_ENDS = re.compile(r"^(?:\s|<br>)+|(?<![\s>])\s+$|(?<!<br>)(?><br> ?)++$")
_DEEPEST_INLINE = 8
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:[^;]*?(lower|upper)-(alpha|latin|roman)")

Tag = tuple[object, str, str]
"""What it stands for, its start tag and its end tag."""


def emit(layout: Layout, kept: Sequence[Block], standfirst: Block | None, base: str, id_prefix: str) -> str:
    frames = frames_of(layout, kept)
    writer = _Writer(kept := with_whole_rows(layout, kept, frames), base, id_prefix)
    parts: list[str] = []
    around: Sequence[Tag] = ()
    for block in kept:
        if block is standfirst:
            parts.append(f"<header><p>{writer.content(block, preformatted=False)}</p></header>")
            continue
        boxes = frames[block.box]
        inner = boxes[-1].tag if boxes else ""
        tags = [writer.tag(box.element, box.tag) for box in boxes]
        fresh = tags[-1:] != around[len(tags) - 1 : len(tags)]
        if inner == "p":
            # Two line breaks cut a paragraph into blocks, each a paragraph to a reader.
            tags[-1] = (block, *tags[-1][1:])
        elif inner in _LINES and not fresh:
            parts.append("\n\n" if inner == "pre" else " ")
        elif inner not in _LINES and not _stands_alone(block, inner) and not (inner in _HOLD_TEXT and fresh):
            tags.append((block, "<p>", "</p>"))
        _move(parts, around, tags)
        around = tags
        parts.append(writer.content(block, preformatted=inner == "pre"))
    _move(parts, around, ())
    return "".join(parts)


def _written(text: str, preformatted: bool) -> str:
    if not preformatted and ("  " in text or not text.isprintable()):
        text = _SPACES.sub(" ", text)
    return escape(text, quote=False) if "&" in text or "<" in text or ">" in text else text


def _stands_alone(block: Block, inner: str) -> bool:
    return not block.text and (inner == "figure" or not block.media)


def _move(parts: list[str], old: Sequence[Tag], new: Sequence[Tag]) -> None:
    """Close the tags that have ended, and open those that begin."""
    shared = 0
    while old and new and shared < min(len(old), len(new)) and old[shared] is new[shared]:
        shared += 1
    for tag in old[shared:][::-1]:
        parts.append(tag[2])
    for tag in new[shared:]:
        parts.append(tag[1])


class _Writer:
    def __init__(self, kept: Sequence[Block], base: str, id_prefix: str) -> None:
        self._base, self._prefix = base, id_prefix
        self._tags: dict[HtmlElement, Tag] = {}
        self._chains: dict[HtmlElement | None, tuple[Tag, ...]] = {None: ()}
        address = cache(self._address)  # A paper cites one address many times.
        self._addresses = {link: address(link.get("href", "")) for block in kept for link in block.links}
        here = base.partition("#")[0] + "#"
        inward = {link: unquote(to[len(here) :]) for link, to in self._addresses.items() if to.startswith(here)}
        named = [anchor for block in reversed(kept) for anchor in block.anchors] if inward else []
        anchors = {name: anchor for anchor in named for name in (anchor.get("id"), anchor.get("name")) if name}
        # Only the ids that kept links lead to are written, so that few can clash with a reader app's own.
        self._ids: dict[HtmlElement, str] = {}
        for link, name in inward.items():
            if name in anchors:
                self._addresses[link] = "#" + quote(self._ids.setdefault(anchors[name], id_prefix + name), ":")

    def tag(self, element: HtmlElement, name: str) -> Tag:
        if element not in self._tags:
            start, end = f"<{name}{self._attributes(element, name)}>", f"</{name}>"
            if name == "pre":
                language = escape(element.get("data-language", ""))
                start += f'<code class="language-{language}">' if language else "<code>"
                end = "</code></pre>"
            elif name == "dt" and is_signature(element):
                start, end = f"{start}<code>", "</code></dt>"
            self._tags[element] = (element, start, end)
        return self._tags[element]

    def content(self, block: Block, *, preformatted: bool) -> str:
        parts: list[str] = []
        around: Sequence[Tag] = ()
        for element, text in block.pieces:
            if text == "" and (element not in self._ids or element in self._tags):
                continue
            if (tags := self._chains.get(element)) is None:
                tags = self._chain(element)
            if tags is not around:
                _move(parts, around, tags)
                around = tags
            if text is None:
                parts.append(self._whole(element))
            elif text:
                parts.append(_written(text, preformatted))
            elif element not in self._tags:
                parts += self.tag(element, "span")[1:]
        if around:
            _move(parts, around, ())
        html = "".join(parts)
        if preformatted:
            return html.strip("\n").rstrip()
        return _LOOSE_ENDS.sub("", html).strip() if "<br>" in html else html.strip()

    def _chain(self, element: HtmlElement | None) -> tuple[Tag, ...]:
        """The inline tags in force within an element, those that reach in from around its block included."""
        unknown = []
        while element not in self._chains and element is not None:
            unknown.append(element)
            element = element.getparent()
        chain = self._chains[element]
        for inner in reversed(unknown):
            name = _INLINE.get(str(inner.tag))
            if name and len(chain) < _DEEPEST_INLINE and (name != "a" or self._addresses.get(inner)):
                chain = (*chain, self.tag(inner, name))
            # Only a link is meant to reach into a block. Bold that does was left open by mistake.
            elif inner.tag in ("div", "table", "article", "section", "pre"):
                chain = tuple(tag for tag in chain if tag[2] == "</a>")
            self._chains[inner] = chain
        return chain

    def _whole(self, element: HtmlElement) -> str:
        name = str(element.tag)
        if name == "math":
            return tostring(element, encoding="unicode", with_tail=False)
        if name in ("br", "hr"):
            return f"<{name}>"
        source = element.get("src", "")
        if not (address := source if source.startswith("data:") else resolve(self._base, source)):
            return ""
        poster = resolve(self._base, element.get("poster"))
        attributes = f' src="{escape(address)}"' + (f' poster="{escape(poster)}"' if poster else "")
        return f"<{name}{attributes}{self._attributes(element, name)}>" + ("" if name == "img" else f"</{name}>")

    def _attributes(self, element: HtmlElement, name: str) -> str:
        written = f' href="{escape(self._addresses[element])}"' if name == "a" else ""
        if name in _COPIED:
            values = {key: element.get(key) for key in _COPIED[name]}
            if name == "ol" and (style := _LIST_STYLE.search(element.get("style", "").lower())):
                letter = "i" if style[2] == "roman" else "a"
                values["type"] = letter.upper() if style[1] == "upper" else letter
            written = "".join([f' {key}="{escape(value)}"' for key, value in values.items() if value is not None])
        return f'{written} id="{escape(self._ids[element])}"' if element in self._ids else written

    def _address(self, reference: str) -> str:
        reference = reference.strip()
        return reference if reference.startswith(("mailto:", "tel:")) else resolve(self._base, reference) or ""
