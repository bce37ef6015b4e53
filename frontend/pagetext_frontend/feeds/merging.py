"""What an entry's content becomes, once its article is known."""

from pagetext_common.feed import FeedEntry
from pagetext_frontend.model.schemas import Article

# An entry that is a picture keeps it, unless the page has this many words more.
_WORDS_FOR_A_PICTURE = 50


def gives_more(article: Article, entry: FeedEntry) -> bool:
    has_media = any(f"<{name} " in article["html"] for name in ("img", "video", "audio", "iframe"))
    if entry.has_media and not has_media:
        return article["word_count"] >= entry.words + _WORDS_FOR_A_PICTURE
    return article["word_count"] + (has_media and not entry.has_media) > entry.words
