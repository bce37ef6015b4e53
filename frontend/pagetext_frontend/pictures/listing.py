"""Which of an article's pictures are stored."""

from itertools import islice

from pagetext_frontend.lookup.pictures import picture_key
from pagetext_frontend.model.outcomes import Found
from pagetext_frontend.model.schemas import Article
from pagetext_frontend.pictures.markup import picture_urls

MOST_PICTURES = 100


def list_pictures(article: Article, found: Found) -> dict[str, str]:
    """The key for each picture's URL: the first 100 in `html`, in order, and then `image`."""
    urls = [*islice(dict.fromkeys(picture_urls(article.get("html", ""))), MOST_PICTURES), article["image"]]
    return {url: key for url in urls if url and (key := picture_key(url, found))}
