"""The HTML of posts, alike for every platform. Arguments are plain text unless they are named `html`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from pagetext_common.article import Metadata
from pagetext_retriever.extract.document.sanitise import sanitise
from pagetext_retriever.extract.document.text import to_text
from pagetext_retriever.extract.document.tree import to_html
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.extract.feeds.addresses import absolute_html
from pagetext_retriever.extract.html.metadata.dates import parse_date
from pagetext_retriever.extract.html.metadata.language import language_tag
from pagetext_retriever.extract.html.metadata.text import tidy

_TITLE_CHARACTERS = 80


@dataclass(frozen=True, slots=True, kw_only=True)
class Post:
    url: str
    author: str
    html: str
    attached_html: str = ""
    """Pictures, cards and quoted posts, which give no title."""
    warning: str = ""
    date: str = ""
    language: str = ""

    def written(self) -> str:
        warning = f"<p><strong>Content warning: {escape(self.warning)}</strong></p>" if self.warning else ""
        return warning + self.html + self.attached_html

    def signed(self, tag: str = "p", note: str = "") -> str:
        return f"<{tag}>{link(self.url, self.author)}{escape(note)}</{tag}>{self.written()}"

    def quoted(self) -> str:
        return f"<blockquote>{self.signed()}</blockquote>"

    def metadata(self, url: str, site: str, title: str) -> Metadata:
        return Metadata(
            url=url,
            canonical_url=self.url if self.url.startswith(("https://", "http://")) else url,
            kind="post",
            title=tidy(title) or None,
            authors=[author] if (author := tidy(self.author)) else [],
            published=parse_date(self.date),
            site_name=site,
            language=language_tag(self.language),
        )


UNAVAILABLE_QUOTE = "<blockquote><p>The quoted post is not available.</p></blockquote>"


def contained(html: str, base: str) -> str:
    """A platform's own HTML, sanitised alone, so that a tag left open cannot swallow the posts after it."""
    return to_html(sanitise(absolute_html(base, html)))


def link(url: str, text: str) -> str:
    return f'<a href="{escape(url)}">{escape(text)}</a>'


def picture(url: str, alt: str) -> str:
    return f'<figure><img src="{escape(url)}" alt="{escape(alt)}"></figure>'


def card(url: str, title: str, description: str = "") -> str:
    return f"<p>{link(url, title.strip() or url)}{'<br>' if description else ''}{escape(description)}</p>"


def post_title(author: str, site: str, text: str) -> str:
    if len(text) > _TITLE_CHARACTERS:
        # The cut falls between words, unless the script has no spaces near it.
        text = re.sub(r" \S{0,20}$|.$", "", text[: _TITLE_CHARACTERS + 1], count=1) + "…"
    if not author:
        return text
    return f"{author} on {site}: “{text}”" if text else f"{author} on {site}"


def thread_draft(url: str, site: str, posts: Sequence[Post], *, incomplete: bool) -> Draft:
    """One author's posts in order. The title and the excerpt show a content warning, and never what it covers."""
    first = posts[0]
    opening = tidy(first.warning or to_text(sanitise(first.html))[0])
    metadata = first.metadata(url, site, post_title(first.author, site, opening))
    metadata.excerpt = next((tidy(post.warning) for post in posts if post.warning), None)
    metadata.incomplete = incomplete
    return Draft(metadata, "<hr>".join(post.written() for post in posts))
