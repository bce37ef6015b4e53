"""What a page states in its head but leaves to a script to show: an article, a recipe, a player or a short post."""

import re
from dataclasses import replace
from html import escape, unescape

import orjson

from pagetext_common.urls import resolve
from pagetext_retriever.extract.html.body import Body, read_body
from pagetext_retriever.extract.html.clues import Clues, terms
from pagetext_retriever.extract.html.declared import Declared, PageKind
from pagetext_retriever.extract.html.judge.signs import Signs
from pagetext_retriever.extract.html.metadata.text import key
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.repair.embeds import is_player

_FILM = re.compile(r"https?://[^?#]+\.(?:mp4|webm)(?:\?.*)?")
_POST_ADDRESS = re.compile(r"/@[^/]+/(?:\w+/)?[\w-]*\d|/profile/[^/]+/post/|/status(?:es)?/\d|/notes/\w*\d")
_STRING_END = re.compile(r'(?>[^"\\]|\\.){0,20000}+"')
_TAG = re.compile(r"</(?:p|div|h\d|li|a|em|strong)>|<br ?/?>", re.IGNORECASE)
# A page that shows this much has its own body, and the longer text is likely padded with captions or code.
_OWN_CHARACTERS = 1500


def fuller_body(shown: Body, *, base: str, clues: Clues, id_prefix: str) -> Body | None:
    stated = clues.declared.article_body if len(shown.text) < _OWN_CHARACTERS else None
    if not stated or len(stated) <= 2 * len(shown.text):
        return None
    if not _TAG.search(stated):
        # int() refuses a numeric entity of thousands of digits.
        stated = unescape(re.sub(r"&#\d{9,};?", "", stated))
    if not _TAG.search(stated):
        stated = "".join(f"<p>{escape(line)}</p>" for line in stated.splitlines() if line.strip())
    root = parse(f"<div>{stated}")
    body = read_body(root, base=base, clues=clues, within=root.findall("body/*"), id_prefix=id_prefix)
    # A picture's page may describe itself in a line.
    return body if len(body.text) > 2 * len(shown.text) + 200 * shown.has_media else None


def with_recipe(shown: Body, declared: Declared) -> Body | None:
    """Adds the ingredients or the steps, if the page does not show them."""
    if not declared.ingredients:
        return None
    words, html, lines = set(terms(shown.text)), "", []
    for tag, part in (("ul", declared.ingredients), ("ol", declared.steps)):
        wanted = set(terms(" ".join(part)))
        if len(wanted - words) > len(wanted) / 2:
            items = "\n".join(part).split("\n")
            html += f"<{tag}>{''.join(f'<li>{escape(item)}</li>' for item in items)}</{tag}>"
            lines += items
    return replace(shown, html=shown.html + html, text="\n".join([shown.text, *lines]).lstrip()) if lines else None


def player_body(signs: Signs, shown: Body) -> Body | None:
    """The page's own video or recording, then its notes: those that it shows, or else those that it declares."""
    declared = signs.declared
    if not (player := _player(signs.base, declared, shown)):
        return None
    text = max(_in_full(signs.metadata.excerpt or "", signs.source), declared.notes, key=len)
    is_furniture = len(shown.text) <= (100 if declared.audio else max(len(text), 300))
    if len(shown.text) > _OWN_CHARACTERS or key(text[:60]) in key(shown.text):
        text = ""
    elif is_furniture:
        return Body(f"<p>{player}</p>{_paragraphs(text)}", text, True)
    # The standfirst stays first.
    at = shown.html.find("</header>") + len("</header>") if shown.standfirst else 0
    html = f"{shown.html[:at]}<p>{player}</p>{_paragraphs(text)}{shown.html[at:]}"
    return replace(shown, html=html, text=f"{text}\n{shown.text}".strip(), has_media=True)


def _player(base: str, declared: Declared, shown: Body) -> str:
    if audio := resolve(base, declared.audio) if declared.audio else None:
        return "" if "<audio" in shown.html else f'<audio src="{escape(audio)}"></audio>'
    is_subject = declared.kind in (PageKind.VIDEO, PageKind.EPISODE) or len(shown.text) <= _OWN_CHARACTERS
    if not is_subject or "<iframe" in shown.html or "<video" in shown.html:
        return ""
    addresses = [address for each in declared.players if (address := resolve(base, each))]
    if frame := next(filter(is_player, addresses), None):
        return f'<iframe src="{escape(frame)}"></iframe>'
    if film := next(filter(_FILM.fullmatch, addresses), None):
        return f'<video src="{escape(film)}"></video>'
    # A player that may not be framed is still worth a link.
    return f'<a href="{escape(addresses[0])}">{escape(addresses[0])}</a>' if addresses and declared.notes else ""


def post_body(signs: Signs) -> Body | None:
    """Only for a script's shell. Any site's shell has a description, so something must say that this is a post."""
    metadata, head = signs.metadata, signs.head
    text = metadata.excerpt or ""
    alternates = [f"{link.get('type')} {link.get('href')}" for link in signs.index.tagged("link")]
    federated = any("activity+json" in link or " at://" in link for link in alternates)
    quoted = len(text) > 40 and key(text[:25]) in key(head.title) and re.search(r"[:：] [\"“„«]", head.title)
    if not text or not (federated or quoted or _POST_ADDRESS.search(metadata.url)):
        return None
    with_breaks = next((raw for raw in head.addresses("og:description") if key(raw) == key(text)), text)
    text = _in_full(with_breaks, signs.source)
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
