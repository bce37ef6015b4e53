"""One chapter as a tree. It is parsed as HTML, which forgives ill-formed markup and expands no entity of its own."""

import re
from html import escape

from lxml import etree
from lxml.html import HtmlElement
from lxml.html.builder import E
from w3lib.encoding import html_to_unicode

from pagetext_retriever.extract.epub.emphasis import Emphasis
from pagetext_retriever.extract.html.diagrams import DIAGRAM
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.repair.embeds import is_player
from pagetext_retriever.extract.html.repair.page import become
from pagetext_retriever.extract.zipped import address_of
from pagetext_retriever.extract.zips import Archive, encrypted, member_at

_SHOWN = re.compile(r"\s*(?:https?:|data:image/|//)", re.IGNORECASE)
"""Starts an address that a reader app can show as it is."""
_DOCTYPE = re.compile(r"<!DOCTYPE[^<>\[]*+\[.*?(?:\]\s*>|\Z)", re.DOTALL)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_PREFIX = re.compile(r"<(/?)(?!epub:)\w++:(?=\w)")
_SELF_CLOSED = re.compile(r"""<([\w:-]++)((?>[^<>"'/]++|"[^"<]*+"|'[^'<]*+'|/(?!>))*+)/>""")
_OPEN_TITLE = re.compile(r"<title>[^<]*+(?=</head>|<body)", re.IGNORECASE)
_PLAYERS = {"audio": "Audio", "video": "Video", "iframe": "Embedded page", "object": "Object", "embed": "Object"}
_PLAYERS |= {"canvas": "Drawing", "textarea": "Field"}


def read_chapter(archive: Archive, name: str, media_type: str, emphasis: Emphasis) -> HtmlElement:
    if name not in archive.members:
        source = f"<p>[Missing chapter: {escape(name)}]"
    elif media_type.startswith("image/") and "svg" not in media_type:
        source = f'<img src="{address_of(name)}">'
    elif media_type and not re.search("ml|text|oeb", media_type):
        source = f"<p>[Chapter in another format: {escape(name)}]"
    else:
        source = html_to_unicode(None, archive.read(name))[1]
        # Some shops encrypt chapters without listing them.
        if "\0" in source and not source.lstrip().startswith("<"):
            raise encrypted()
    root = parse(_as_html(source), whole=True)
    emphasis.mark(root, name)
    etree.strip_elements(root, "head", "script", "style", with_tail=False)
    _choose_cases(root)
    _spell_fences(root)
    _open_drawings(root)
    _mark_players(root)
    for picture in root.iter("img"):
        if not _SHOWN.match(address := picture.get("src", "")):
            picture.set("src", address_of(member_at(address, name)))
    root.tag = "div"
    return root


def _as_html(xhtml: str) -> str:
    """To HTML, `<title/>` is only a start tag, `</br>` a second break, and `<m:math>` no formula."""
    html = _CDATA.sub(lambda section: escape(section[1]), _OPEN_TITLE.sub("", _DOCTYPE.sub("", xhtml)))
    return _SELF_CLOSED.sub(r"<\1\2></\1>", _PREFIX.sub(r"<\1", html)).replace("</br>", "")


def _choose_cases(root: HtmlElement) -> None:
    """A switch says one thing in several ways."""
    for switch in list(root.iter("epub:switch")):
        formulas = [case for case in switch if case.find(".//math") is not None]
        switch[:] = formulas[:1] or switch[-1:]


def _spell_fences(root: HtmlElement) -> None:
    """Browsers have dropped MathML's `mfenced`, whose brackets and commas are attributes."""
    for fenced in list(root.iter("mfenced")):
        commas = "".join(fenced.get("separators", ",").split())
        for place, term in enumerate(fenced[1:] if commas else ()):
            term.addprevious(E.mo(commas[min(place, len(commas) - 1)]))
        fenced.insert(0, E.mo(fenced.get("open", "(")))
        fenced.append(E.mo(fenced.get("close", ")")))
        fenced.tag = "mrow"


def _open_drawings(root: HtmlElement) -> None:
    """An SVG that has not become a picture leaves the pictures that it wraps, as a cover does, and its words."""
    for svg in root.xpath("//svg[not(ancestor::svg)]"):
        before = svg.getprevious()
        drawn = before if before is not None and DIAGRAM in before.attrib and not before.tail else None
        images = [image.get("xlink:href") or image.get("href", "") for image in svg.iter("image")]
        words = " ".join("".join(text.itertext()) for text in svg.iter("text", "foreignobject"))
        label = svg.get("aria-label") or svg.findtext("title") or ""
        become(svg, "span", f" {words} ")
        if drawn is not None and images:
            drawn.drop_tree()
        for address in images or [""] * (drawn is None and not words):
            etree.SubElement(svg, "img", src=address, alt=label)


def _mark_players(root: HtmlElement) -> None:
    for player in list(root.iter(*_PLAYERS)):
        tag = str(player.tag)
        address = next(filter(None, (each.get("src") or each.get("data") for each in player.iter(tag, "source"))), "")
        if player.get("type", "").startswith("image/") and not player.text_content().strip():
            become(player, "img")
            player.set("src", address)
        elif is_player(address) or (tag in ("audio", "video") and _SHOWN.match(address)):
            player.set("src", address)
        else:
            player.tag, player.text = "span", f"[{_PLAYERS[tag]}] {player.text or ''}"
