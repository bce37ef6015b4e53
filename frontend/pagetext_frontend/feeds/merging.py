"""What an entry's content becomes: what the article lacks of its own content, a rule, and the article."""

import re
from collections.abc import Iterable
from html import escape

from pagetext_common.feed import Dialect, FeedEntry
from pagetext_common.feed_blocks import Block
from pagetext_frontend.feeds.old_entries import whole_content
from pagetext_frontend.feeds.repeats import Repeats
from pagetext_frontend.model.schemas import Article

# An entry that is a picture stays as it was, unless the page has one too or this many words more.
_WORDS_FOR_A_PICTURE = 50
_SPACING = re.compile(r"<(?:[bh]r|/?(?:p|div|span|td|th))\b[^>]*>|\s")


def gives_more(article: Article, entry: FeedEntry) -> bool:
    has_media = any(f"<{name} " in article["html"] for name in ("img", "video", "audio", "iframe"))
    if entry.has_media and not has_media:
        return article["word_count"] >= entry.words + _WORDS_FOR_A_PICTURE
    return article["word_count"] + (has_media and not entry.has_media) > entry.words


def merged(entry: FeedEntry, dialect: Dialect, article: Article, followed: str) -> str:
    """`followed` is the link that led to the article. If it is not the entry's own, that one is shown too."""
    own = whole_content(entry, dialect) if entry.blocks is None else _kept(entry.blocks, Repeats(article, followed))
    if entry.link not in ("", followed) and f'href="{(link := escape(entry.link))}"' not in own:
        own += f'<p><a href="{link}">{link}</a></p>'
    return f"{own}<hr>{article['html']}" if own else article["html"]


def _kept(blocks: Iterable[Block], repeats: Repeats) -> str:
    """Nothing, if only line breaks and rules are left. A space keeps the neighbours of a dropped block apart."""
    pieces = list[str]()
    for block in blocks:
        if block["kind"] == "group":
            inner = _kept(block["blocks"], repeats)
            # An empty cell holds the others in their columns.
            is_cell = block["end"] in ("</td>", "</th>")
            pieces.append(block["start"] + inner + block["end"] if inner or is_cell else " ")
            continue
        is_covered = repeats.covers(block)
        for part in block["parts"]:
            if isinstance(part, str):
                pieces.append(" " if is_covered else part)
            elif not repeats.has_media(part):
                pieces.append(part["html"])
    html = "".join(pieces)
    return html if _SPACING.sub("", html) else ""
