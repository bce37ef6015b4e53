"""The reader for a mail: metadata from its header fields, and the article from the parts that a mail app shows."""

import re
from base64 import b64decode
from contextlib import suppress
from datetime import UTC
from email.utils import getaddresses, parsedate_to_datetime
from html import escape, unescape

from pagetext_common.article import Metadata
from pagetext_common.errors import Code, PageError
from pagetext_common.urls import resolve
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.html.metadata import parse_date
from pagetext_retriever.extract.mail.html_part import whole_html
from pagetext_retriever.extract.mail.mime import MimePart, parse_parts, words
from pagetext_retriever.extract.mail.plain_part import text_html
from pagetext_retriever.extract.mail.resources import Resources, with_addresses
from pagetext_retriever.extract.mail.smime import signed_content
from pagetext_retriever.extract.own_pictures import INSIDE
from pagetext_retriever.extract.word_count import count_words
from pagetext_retriever.extract.zips import damaged
from pagetext_retriever.model.mime_start import without_lead

_NEXT_IN_MBOX = re.compile(rb"\nFrom \S+ +\w{3} \w{3} [^\n]{10,40}\n(?=[\w-]+:)")
_ESCAPED_IN_MBOX = re.compile(rb"^>(?=>*From )", re.MULTILINE)
_BODY = re.compile(rb"\n\r?\n[ \t]*+\S")
_SIGNATURE = re.compile(r"application/(?:x-)?(?:pgp|pkcs7)-signature")
_WRAPPED = re.compile(r"application/(?:x-)?pkcs7-mime")
_ARMOURED = re.compile(r"\s*-----BEGIN PGP MESSAGE-----")
_SHOWN = ("text/plain", "text/html", "text/markdown")
_NO_WORDS = re.compile(r"<[^<>]*>|https?://\S+|&\w+;")
_PICTURE = re.compile(r'<img src="([^"]*)"')
_LONGEST_STUB = 150

Piece = str | MimePart
"""HTML, or a file that the HTML may or may not show."""


class _EncryptedError(Exception):
    pass


def read(reading: Reading) -> Draft:
    content, is_mbox = without_lead(reading.document.body)
    content, has_more = _first_message(content, is_mbox)
    message, resources = parse_parts(content), Resources()
    try:
        html = _Body(message, resources).html()
    except _EncryptedError:
        raise PageError(Code.UNREADABLE, "The mail is encrypted. Save a decrypted copy, and send that.") from None
    if not html and message.is_cut_short():
        raise damaged()
    metadata = Metadata(
        url=reading.document.url,
        kind="email",
        title=words(message.get("subject", "")) or None,
        authors=_senders(message),
        published=_sent_at(message),
        incomplete=has_more or message.is_cut_short(),
    )
    return Draft(metadata, resources.finish(html))


def _first_message(content: bytes, is_mbox: bool) -> tuple[bytes, bool]:
    """And whether others follow. A mail that was cut from an mbox may end with the first lines of the next."""
    following = _NEXT_IN_MBOX.search(content)
    has_more = following is not None and _BODY.search(content, following.end()) is not None
    if following and (is_mbox or not has_more):
        content = content[: following.start()]
    return (_ESCAPED_IN_MBOX.sub(b"", content), has_more) if is_mbox else (content, False)


def _senders(message: MimePart) -> list[str]:
    field = message.get("from", "")[:500]
    # "Quill, Ada <ada@example.com>" lacks its quotation marks, but is one sender.
    if field.count("@") <= 1 and (name := words(field.partition("<")[0]).strip("\"' ")) and "@" not in name:
        return [re.sub(r"\\(.)", r"\1", name)]
    with suppress(RecursionError):
        return [*filter(None, (words(name or address) for name, address in getaddresses([field])))]
    return []


def _sent_at(message: MimePart) -> str | None:
    field = message.get("date", "")
    with suppress(ValueError, OverflowError, IndexError):
        moment = parsedate_to_datetime(field)
        # -0000 is UTC from a sender whose own zone is not told.
        field = (moment.replace(tzinfo=UTC) if "-0000" in field else moment).isoformat()
    return parse_date(field)


class _Body:
    def __init__(self, message: MimePart, resources: Resources) -> None:
        self._message, self._resources = message, resources
        self._by_id = resources.add(message.leaves())
        self._subject, self._base = words(message.get("subject", "")), message.get("content-base")

    def html(self) -> str:
        pieces = self._pieces(self._message)
        shown = {unescape(found) for piece in pieces if isinstance(piece, str) for found in _PICTURE.findall(piece)}
        return "".join(piece if isinstance(piece, str) else self._file(piece, shown) for piece in pieces)

    def _pieces(self, part: MimePart) -> list[Piece]:
        media = part.get_content_type()
        if media == "multipart/encrypted":
            raise _EncryptedError
        if media.startswith("multipart/"):
            if not part.children:
                raise damaged()
            if media == "multipart/alternative":
                return self._best(part.children)
            return [piece for child in part.children for piece in self._pieces(child)]
        if media in ("message/rfc822", "message/global") and part.children:
            return [self._forwarded(part)]
        if _WRAPPED.fullmatch(media) and (part is self._message or part.file_name() in ("", "smime.p7m")):
            if (content := signed_content(part.content())) is None:
                raise _EncryptedError
            return [_Body(parse_parts(content, part), self._resources).html()]
        if media in _SHOWN and (part is self._message or part.get_content_disposition() != "attachment"):
            return [self._text(part)]
        return [] if _SIGNATURE.fullmatch(media) else [part]

    def _best(self, alternatives: list[MimePart]) -> list[Piece]:
        """The last is the richest, unless it only says that the message is elsewhere."""
        readable = [part for part in reversed(alternatives) if part.children or part.get_content_type() in _SHOWN]
        best, best_words = list[Piece](), -1
        for part in sorted(readable or alternatives[-1:], key=lambda it: it.get_content_type() == "text/plain"):
            pieces = self._pieces(part)
            html = " ".join(piece for piece in pieces if isinstance(piece, str))
            count = count_words(_NO_WORDS.sub(" ", html)) if html.strip() else -1
            if not best or count > 2 * best_words + 3 or best_words < 0:
                best, best_words = pieces, count
            if best_words > _LONGEST_STUB:
                break
        return best

    def _text(self, part: MimePart) -> str:
        text = part.text()
        if part.get_content_type() == "text/html":
            location = part.get("content-base") or part.get("content-location") or self._base
            base, prefix = resolve(INSIDE, location) or INSIDE, self._resources.id_prefix()
            return whole_html(with_addresses(text, self._by_id), base, self._subject, prefix)
        if _ARMOURED.match(text):
            raise _EncryptedError
        is_flowed, deletes_space = (
            part.parameter("format").lower() == "flowed",
            part.parameter("delsp").lower() == "yes",
        )
        return text_html(text, is_flowed=is_flowed, deletes_space=deletes_space)

    def _forwarded(self, part: MimePart) -> str:
        message = part.children[0]
        if part.get("content-transfer-encoding", "").lower() == "base64":  # Forbidden, but some mailers do it.
            with suppress(ValueError):
                message = parse_parts(b64decode(message.content()), part)
        subject = escape(words(message.get("subject", "")))
        byline = escape(", ".join(filter(None, [*_senders(message), (_sent_at(message) or "")[:10]])))
        try:
            html = _Body(message, self._resources).html()
        except _EncryptedError:
            html = "<p>[Encrypted message]</p>"
        return f"<h2>{subject or 'Forwarded message'}</h2>" + (f"<p>From {byline}</p>" if byline else "") + html

    def _file(self, part: MimePart, shown: set[str]) -> str:
        address, name = self._resources.address_of(part), escape(part.file_name())
        if address in shown:
            return ""
        if part.get_content_maintype() == "image" and part.get_content_disposition() != "attachment":
            return f'<p><img src="{escape(address)}" alt="{name}"></p>'
        return f"<p>[Attachment: {name or escape(words(part.get_content_type()))}]</p>"
