"""A thread on Reddit, from its Atom feed: the post, then its comments. The feed does not say which answers which."""

import re

from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.platforms import writer
from pagetext_retriever.extract.platforms.shapes import changed_shape
from pagetext_retriever.model.platforms.row import deleted

_LONG_THREAD = 200
"""The feed gives no count, so a thread of so many comments is taken to have more."""
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp)$", re.IGNORECASE)


def read(reading: Reading) -> Draft:
    try:
        feed = etree.fromstring(reading.document.body, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        raise changed_shape() from None
    entries = feed.findall("{*}entry")
    if not entries or not entries[0].findtext("{*}id", "").startswith("t3_"):
        raise changed_shape()
    post, *comments = map(_written, entries)
    if not comments and LexborHTMLParser(post.html).text(strip=True) in ("[deleted]", "[removed]"):
        raise deleted("Reddit", "thread")
    metadata = post.metadata(reading.document.url, "Reddit", entries[0].findtext("{*}title", ""))
    metadata.incomplete = len(comments) >= _LONG_THREAD
    return Draft(metadata, "<hr>".join(each.signed() for each in (post, *comments)))


def _written(entry: etree._Element) -> writer.Post:
    url = next((link.get("href", "") for link in entry.iterfind("{*}link")), "")
    if (html := entry.findtext("{*}content")) is None:
        raise changed_shape()
    attached = ""
    if entry.findtext("{*}id", "").startswith("t3_"):
        html, attached = _without_frame(html, url)
    return writer.Post(
        url=url,
        author=entry.findtext("{*}author/{*}name", "").removeprefix("/") or "[deleted]",
        html=writer.contained(html, url),
        attached_html=attached,
        date=entry.findtext("{*}published") or entry.findtext("{*}updated", ""),
    )


def _without_frame(html: str, url: str) -> tuple[str, str]:
    """A post's words, and what it links to. Around them stand a thumbnail and "submitted by … [link] [comments]"."""
    tree = LexborHTMLParser(html)
    links = [link.attributes.get("href") or "" for link in tree.css("span > a") if link.text() == "[link]"]
    words, thumbnail = tree.css_first("div.md"), tree.css_first("td:first-child > a > img")
    if words is None and not links:
        return html, ""
    target = links[-1] if links else url
    if _PICTURE.search(target.partition("?")[0]):
        attached = writer.picture(target, "")
    else:
        attached = writer.picture(thumbnail.attributes.get("src") or "", "") if thumbnail else ""
        attached += writer.card(target, "") if target != url else ""
    return (words.html or "") if words else "", attached
