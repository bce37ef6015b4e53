"""Which of an article's pictures are stored."""

from pagetext_common.listing import Listing
from pagetext_frontend.model.outcomes import Found
from pagetext_frontend.model.schemas import Article


def list_pictures(article: Article, found: Found) -> dict[str, str]:
    """The key for each picture's URL: the body's, in order, and then `image` unless `article` has none."""
    listing = Listing.unpack(found.pictures)
    return listing.keys(with_image=bool(article["image"]))
