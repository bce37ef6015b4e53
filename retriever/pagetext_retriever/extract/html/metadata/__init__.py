"""What an HTML page says about itself."""

from itertools import chain

from pagetext_common.article import Metadata
from pagetext_common.urls import host_of
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.addresses import find_canonical, find_favicon, find_image
from pagetext_retriever.extract.html.metadata.authors import find_authors
from pagetext_retriever.extract.html.metadata.dates import parse_date
from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.language import find_direction, find_language
from pagetext_retriever.extract.html.metadata.linked import LinkedData
from pagetext_retriever.extract.html.metadata.names import split_authors
from pagetext_retriever.extract.html.metadata.published import find_published
from pagetext_retriever.extract.html.metadata.tags import find_tags
from pagetext_retriever.extract.html.metadata.titles import find_titles
from pagetext_retriever.extract.html.metadata.visible import Visible

__all__ = ["Head", "LinkedData", "describe", "parse_date", "split_authors"]


def describe(index: Index, url: str, base: str, head: Head, linked: LinkedData) -> Metadata:
    """The metadata of a tree that has not been repaired. The tree is left as it is."""
    title, site_name, headline = find_titles(index, head, linked, host_of(url))
    visible = Visible(index, headline)
    language = find_language(index.root, head, linked)
    descriptions = chain(head.meta("og:description description twitter:description"), linked.said("description"))
    return Metadata(
        url=url,
        canonical_url=find_canonical(head, base),
        title=title,
        authors=find_authors(head, linked, visible, site_name, host_of(url)),
        published=find_published(head, linked, visible, url, language),
        site_name=site_name,
        language=language,
        direction=find_direction(index, headline, title),
        excerpt=next(descriptions, None),
        image=find_image(head, linked, visible, base),
        favicon=find_favicon(head, base),
        tags=find_tags(head, linked, visible),
    )
