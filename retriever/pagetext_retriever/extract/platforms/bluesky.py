"""A post on Bluesky with its author's thread, from the answers of `app.bsky.feed.getPostThread`."""

import re
from collections.abc import Iterator
from html import escape
from typing import Annotated
from urllib.parse import quote

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, OnErrorOmit
from pydantic.alias_generators import to_camel

from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.platforms import writer
from pagetext_retriever.extract.platforms.own_thread import own_thread
from pagetext_retriever.extract.platforms.shapes import changed_shape, parsed
from pagetext_retriever.model.answers import answers_of
from pagetext_retriever.model.platforms.bluesky import APP
from pagetext_retriever.model.platforms.row import deleted, private

_WITHHELD = {"!no-unauthenticated", "!hide", "!takedown"}
_WARNINGS = {
    "porn": "adult content",
    "sexual": "sexually suggestive",
    "nudity": "nudity",
    "graphic-media": "graphic media",
}


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Label(_Shape):
    val: str
    neg: bool = False


class _Author(_Shape):
    did: str
    handle: str
    display_name: str = ""
    labels: list[_Label] = []


class _Feature(_Shape):
    uri: str = ""
    did: str = ""
    tag: str = ""


class _Bytes(_Shape):
    byte_start: int
    byte_end: int


class _Facet(_Shape):
    index: _Bytes
    features: list[_Feature]


class _Reference(_Shape):
    uri: str


class _Reply(_Shape):
    parent: _Reference


class _Record(_Shape):
    text: str
    created_at: str = ""
    langs: list[str] = []
    facets: list[OnErrorOmit[_Facet]] = []
    reply: _Reply | None = None


class _Image(_Shape):
    fullsize: str
    alt: str = ""


class _Card(_Shape):
    uri: str
    title: str = ""
    description: str = ""


class _Unread(_Shape):
    """A post that is withheld, or a record of another kind, such as a list."""

    uri: str


class _Embed(_Shape):
    images: list[_Image] = []
    items: list[OnErrorOmit[_Image]] = []
    playlist: str = ""
    thumbnail: str = ""
    alt: str = ""
    external: _Card | None = None
    media: "_Embed | None" = None
    record: "_Post | _Unread | _Embed | None" = Field(None, union_mode="left_to_right")


class _Post(_Shape):
    uri: Annotated[str, Field(pattern=r"^at://[^/]+/app\.bsky\.feed\.post/[^/]+$")]
    author: _Author
    record: _Record = Field(validation_alias=AliasChoices("record", "value"))
    labels: list[_Label] = []
    embed: _Embed | None = None
    embeds: list[_Embed] = []
    reply_count: int = 0

    @property
    def marks(self) -> list[str]:
        return [label.val for label in self.labels if not label.neg]

    @property
    def is_public(self) -> bool:
        return not any(label.val in _WITHHELD and not label.neg for label in self.labels + self.author.labels)


class _Node(_Shape):
    post: _Post | None = None
    not_found: bool = False
    blocked: bool = False
    parent: "_Node | None" = None
    replies: "list[_Node] | None" = None


class _Answer(_Shape):
    thread: _Node


def read(reading: Reading) -> Draft:
    tops = [parsed(_Answer, body).thread for body in answers_of(reading.document)]
    if tops[0].not_found:
        raise deleted("Bluesky", "post")
    if tops[0].blocked or (tops[0].post and not tops[0].post.is_public):
        raise private("Bluesky", "post")
    if (linked := tops[0].post) is None:
        raise changed_shape()
    author = linked.author.did
    own = [(node.post, node) for top in tops for node in _nodes(top) if node.post and node.post.author.did == author]
    posts = {post.uri: post for post, _ in sorted(own, key=lambda each: each[0].record.created_at)}
    uris = own_thread(linked.uri, {uri: _parent(post) for uri, post in posts.items()})
    # At its depth, an answer counts replies without listing them.
    listed = {post.uri for post, node in own if node.replies is not None}
    ends_early = any(posts[uri].reply_count and uri not in listed for uri in uris[uris.index(linked.uri) :])
    starts_late = _parent(posts[uris[0]]).startswith(f"at://{author}/")
    shown = [_written(posts[uri]) for uri in uris if posts[uri].is_public]
    incomplete = starts_late or ends_early or len(shown) < len(uris)
    return writer.thread_draft(reading.document.url, "Bluesky", shown, incomplete=incomplete)


def _nodes(node: _Node) -> Iterator[_Node]:
    yield node
    for other in (node.parent, *(node.replies or ())):
        yield from _nodes(other) if other else ()


def _parent(post: _Post) -> str:
    return post.record.reply.parent.uri if post.record.reply else ""


def _address(uri: str) -> str:
    actor, _, rest = uri.removeprefix("at://").partition("/")
    collection, _, key = rest.partition("/")
    pages = {"app.bsky.feed.post": "post", "app.bsky.feed.generator": "feed", "app.bsky.graph.list": "lists"}
    if collection == "app.bsky.graph.starterpack":
        return f"{APP}/starter-pack/{actor}/{key}"
    return f"{APP}/profile/{actor}" + (f"/{pages[collection]}/{key}" if collection in pages else "")


def _written(post: _Post) -> writer.Post:
    url = _address(post.uri)
    return writer.Post(
        url=url,
        author=post.author.display_name.strip() or post.author.handle,
        html=_text(post.record),
        attached_html="".join(html for embed in (post.embed, *post.embeds) for html in _embedded(embed, url)),
        warning=", ".join(words for value, words in _WARNINGS.items() if value in post.marks),
        date=post.record.created_at,
        language=next(iter(post.record.langs), ""),
    )


def _text(record: _Record) -> str:
    """Facets count UTF-8 bytes. One that overlaps another, or would split a character, is skipped."""
    text, html, at = record.text.encode(), "", 0
    for facet in sorted(record.facets, key=lambda facet: facet.index.byte_start):
        start, end = facet.index.byte_start, facet.index.byte_end
        target = next(filter(None, map(_target, facet.features)), "")
        if target and at <= start < end <= len(text) and not any(0x80 <= (text + b" ")[n] < 0xC0 for n in (start, end)):
            html += escape(text[at:start].decode()) + writer.link(target, text[start:end].decode())
            at = end
    html += escape(text[at:].decode())
    return "<p>" + re.sub(r"\n\s*\n", "</p><p>", html.strip()).replace("\n", "<br>") + "</p>" if html.strip() else ""


def _target(feature: _Feature) -> str:
    if feature.did:
        return f"{APP}/profile/{feature.did}"
    return f"{APP}/hashtag/{quote(feature.tag)}" if feature.tag else feature.uri


def _embedded(embed: _Embed | None, url: str) -> Iterator[str]:
    if embed is None:
        return
    yield from (writer.picture(image.fullsize, image.alt) for image in embed.images + embed.items)
    if embed.playlist:
        # It is a stream that few browsers play by themselves.
        yield (writer.picture(embed.thumbnail, embed.alt) if embed.thumbnail else "") + writer.card(url, "Video")
    if embed.external:
        yield writer.card(embed.external.uri, embed.external.title, embed.external.description)
    yield from _embedded(embed.media, url)
    match embed.record:
        case _Embed() as inner:
            yield from _embedded(inner, url)
        case _Post() as post if post.is_public:
            yield _written(post).quoted()
        case _Unread(uri=uri) if "/app.bsky.feed.post/" not in uri:
            yield writer.card(_address(uri), "")
        case _Post() | _Unread():
            yield writer.UNAVAILABLE_QUOTE
