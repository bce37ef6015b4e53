"""A post on any Mastodon server with its author's thread, from the answers for its status and its context."""

import re
from collections.abc import Iterator
from html import escape

from pydantic import BaseModel

from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.platforms import writer
from pagetext_retriever.extract.platforms.own_thread import own_thread
from pagetext_retriever.extract.platforms.shapes import parsed
from pagetext_retriever.model.answers import answers_of
from pagetext_retriever.model.platforms.row import private

_QUOTE_LINK = re.compile(r'^<p class="quote-inline">.*?</p>')
"""What a server puts first for apps that show no quotes."""
_MOST_DESCENDANTS = 60
"""In a context that is asked for without signing in. It also ends 20 replies down, and 40 up."""


class _Account(BaseModel):
    id: str
    acct: str
    display_name: str = ""


class _Attachment(BaseModel):
    type: str
    url: str | None = None
    remote_url: str | None = None
    preview_url: str | None = None
    description: str | None = None


class _Card(BaseModel):
    url: str
    title: str = ""
    description: str = ""


class _Option(BaseModel):
    title: str


class _Poll(BaseModel):
    options: list[_Option]


class _Quote(BaseModel):
    state: str = ""
    quoted_status: "_Status | None" = None

    @property
    def shown(self) -> "_Status | None":
        """Its author must have agreed to be quoted."""
        quoted = self.quoted_status
        return quoted if quoted and quoted.is_public and self.state == "accepted" else None


class _Status(BaseModel):
    id: str
    uri: str
    url: str | None = None
    account: _Account
    content: str
    created_at: str
    visibility: str = "public"
    language: str | None = None
    spoiler_text: str = ""
    sensitive: bool = False
    in_reply_to_id: str | None = None
    in_reply_to_account_id: str | None = None
    replies_count: int = 0
    media_attachments: list[_Attachment] = []
    card: _Card | None = None
    poll: _Poll | None = None
    quote: _Quote | None = None
    reblog: "_Status | None" = None

    @property
    def is_public(self) -> bool:
        return self.visibility in ("public", "unlisted")


class _Context(BaseModel):
    ancestors: list[_Status]
    descendants: list[_Status]

    def lists_replies_to(self, status: _Status) -> bool:
        parent = self.ancestors[-1].id if self.ancestors else None
        return parent == status.in_reply_to_id and len(self.descendants) < _MOST_DESCENDANTS


def read(reading: Reading) -> Draft:
    url, (first, *others) = reading.document.url, answers_of(reading.document)
    linked, contexts = parsed(_Status, first), [parsed(_Context, body) for body in others]
    linked = linked.reblog or linked
    if not linked.is_public:
        raise private("Mastodon", "post")
    seen = {each.id: each for context in contexts for each in context.ancestors + context.descendants}
    seen[linked.id] = linked
    own = [each for each in seen.values() if each.account.id == linked.account.id and each.is_public]
    own.sort(key=lambda status: status.created_at)
    thread = [seen[each] for each in own_thread(linked.id, {each.id: each.in_reply_to_id for each in own})]
    start, last = thread[0], thread[-1]
    starts_late = bool(start.in_reply_to_id) and start.in_reply_to_account_id == linked.account.id
    lacks_replies = last.replies_count > sum(each.in_reply_to_id == last.id for each in seen.values())
    ends_early = lacks_replies and not any(context.lists_replies_to(last) for context in contexts)
    posts = [_written(each, url) for each in thread]
    return writer.thread_draft(url, "Mastodon", posts, incomplete=starts_late or ends_early)


def _written(status: _Status, base: str) -> writer.Post:
    is_quote_shown = status.quote and status.quote.shown
    return writer.Post(
        url=status.url or status.uri,
        author=status.account.display_name.strip() or status.account.acct,
        html=writer.contained(_QUOTE_LINK.sub("", status.content) if is_quote_shown else status.content, base),
        attached_html="".join(_attached(status, base)),
        warning=status.spoiler_text or ("sensitive media" if status.sensitive and status.media_attachments else ""),
        date=status.created_at,
        language=status.language or "",
    )


def _attached(status: _Status, base: str) -> Iterator[str]:
    if status.poll:
        yield f"<ul>{''.join(f'<li>{escape(option.title)}</li>' for option in status.poll.options)}</ul>"
    yield from map(_medium, status.media_attachments)
    if status.card:
        yield writer.card(status.card.url, status.card.title, status.card.description)
    if status.quote and (quoted := status.quote.shown):
        yield _written(quoted, base).quoted()
    elif status.quote and status.quote.state != "accepted":
        yield writer.UNAVAILABLE_QUOTE


def _medium(medium: _Attachment) -> str:
    url, alt = medium.url or medium.remote_url or "", medium.description or ""
    if medium.type == "image":
        return writer.picture(url, alt)
    if tag := {"video": "video", "gifv": "video", "audio": "audio"}.get(medium.type):
        player = f'<{tag} src="{escape(url)}" poster="{escape(medium.preview_url or "")}"></{tag}>'
        return f"<figure>{player}{f'<figcaption>{escape(alt)}</figcaption>' if alt else ''}</figure>"
    return writer.card(medium.remote_url or url, alt)
