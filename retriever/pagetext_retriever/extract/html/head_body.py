"""Pages whose head holds all that there is to read: a short post, or a video and its description."""

import re
from html import escape

import orjson
from lxml.html import HtmlElement

from pagetext_common.article import Metadata
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.metadata import LinkedData
from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.linked import kind_of
from pagetext_retriever.extract.html.metadata.text import key
from pagetext_retriever.extract.html.repair.embeds import is_player

_PLAYERS = "og:video:secure_url og:video:url og:video twitter:player embedurl"
_FILM = re.compile(r"https?://[^?#]+\.(?:mp4|webm)(?:\?.*)?")
_POST_ADDRESS = re.compile(r"/@[^/]+/(?:\w+/)?[\w-]*\d|/profile/[^/]+/post/|/status(?:es)?/\d|/notes/\w*\d")
_STRING_END = re.compile(r'(?:[^"\\]|\\.){0,20000}+"')
_OWN_CHARACTERS = 1500


def video_body(root: HtmlElement, source: str, linked: LinkedData, metadata: Metadata, shown: Body) -> Body | None:
    if len(shown.text) > _OWN_CHARACTERS or "<iframe" in shown.html or "<video" in shown.html:
        return None
    head, videos = Head(root), [node for node in linked.nodes if "videoobject" in kind_of(node)]
    kind = next(head.meta("og:type"), "")
    if not (kind.startswith("video") or "player" in head.meta("twitter:card") or (videos and kind != "article")):
        return None
    addresses = head.addresses(_PLAYERS) + [url for node in videos for url in linked.texts(node.get("embedUrl"))]
    addresses += [link.get("href", "") for link in root.iter("link") if link.get("itemprop") == "embedUrl"]
    if player := next(filter(is_player, addresses), None):
        html = f'<p><iframe src="{escape(player)}"></iframe></p>'
    elif film := next(filter(_FILM.fullmatch, addresses), None):
        html = f'<p><video src="{escape(film)}"></video></p>'
    else:
        return None
    text = _in_full(metadata.excerpt or "", source)
    if len(shown.text) > max(len(text), 300) or (text and key(text) in key(shown.text)):
        return Body(html + shown.html, shown.text, True)
    return Body(html + _paragraphs(text), text, True)


def post_body(root: HtmlElement, source: str, metadata: Metadata) -> Body | None:
    """Only for a script's shell. Any site's shell has a description, so something must say that this is a post."""
    text, head = metadata.excerpt or "", Head(root)
    alternates = [f"{link.get('type')} {link.get('href')}" for link in root.iter("link")]
    federated = any("activity+json" in link or " at://" in link for link in alternates)
    quoted = len(text) > 40 and key(text[:25]) in key(head.title) and re.search(r"[:：] [\"“„«]", head.title)
    if not text or not (federated or quoted or _POST_ADDRESS.search(metadata.url)):
        return None
    text = _in_full(next((raw for raw in head.addresses("og:description") if key(raw) == key(text)), text), source)
    metadata.incomplete = text.endswith(("…", "..."))
    return Body(_paragraphs(text), text, False)


def _in_full(description: str, source: str) -> str:
    """A description is cut short. The page's scripts often hold all of it, as a string that starts the same."""
    start, texts = '"' + re.split(r"[^\w ,]", description[:30])[0], [description]
    at = source.find(start) if len(start) > 12 and description.endswith(("…", "...")) else -1
    while at >= 0 and len(texts) < 20:
        end = _STRING_END.match(source, at + 1)
        try:
            texts.append(orjson.loads(source[at : end.end()]) if end and source[at - 1] != "=" else "")
        except orjson.JSONDecodeError:
            texts.append("")
        at = source.find(start, at + 1)
    return max(texts, key=len)


def _paragraphs(text: str) -> str:
    parts = (escape(part.strip()).replace("\n", "<br>") for part in re.split(r"\n\s*\n", text))
    return "".join(f"<p>{part}</p>" for part in parts if part)
