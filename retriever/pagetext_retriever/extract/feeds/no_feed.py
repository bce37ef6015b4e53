"""Names a wall, an outage notice or a soft 404 that stands where a feed was expected."""

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.html.page import read_page
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule


def refuse_wall(html: str, document: Document) -> None:
    """Raises PageError if the page is a wall or an error page."""
    try:
        read_page(html, document, Rule(), None)
    except PageError as error:
        if error.failure.code in (Code.BLOCKED, Code.UNREACHABLE, Code.NOT_FOUND):
            raise
