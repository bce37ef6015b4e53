"""What goes into a reader, and the draft of an article that comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from w3lib.encoding import html_to_unicode

from pagetext_common.article import Metadata
from pagetext_common.errors import PageError
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.reader_settings import ReaderSettings
from pagetext_retriever.site_rules import Rule


@dataclass(frozen=True, slots=True)
class Reading:
    """What the reader of any kind is given."""

    document: Document
    rule: Rule
    page_number: int | None = None
    """The page's place in an article whose earlier pages have been read."""
    visited: Sequence[str] = ()
    """The addresses that led to an article's first page, or to a feed."""
    previous: bytes = b""
    """For a kind that is no article, what its reader gave the last time."""
    key: str = ""
    settings: ReaderSettings = field(default_factory=ReaderSettings)

    def decoded(self) -> str:
        return html_to_unicode(self.document.content_type, self.document.body, url=self.document.url)[1]


class Shell(PageError):
    """The page is empty until its scripts run."""


@dataclass(frozen=True, slots=True)
class NextPage:
    url: str
    number: int
    sure: bool
    """Whether the link alone proves that it leads on in the same article. If not, the headline there must agree."""


@dataclass(slots=True)
class Draft:
    metadata: Metadata
    html: str
    """Not sanitised yet."""
    next_page: NextPage | None = None
    single_page: str | None = None
    """Where a site rule finds the whole article on one page."""
    moved_to: str | None = None
    """Where a page with no article of its own sends its reader."""
    characters: int = 0
    """Of a web page's text."""
    is_thin: bool = False
    """Whether its scripts might draw more."""
    kind: str = "html"
    """The row in the table of kinds whose reader made it."""
    referrer_policies: Mapping[str, str] = field(default_factory=dict)
    """By a picture's URL, and the page's own under ""."""

    @property
    def wanted(self) -> str:
        """The address to read next."""
        return self.single_page or (self.next_page.url if self.next_page else "")
