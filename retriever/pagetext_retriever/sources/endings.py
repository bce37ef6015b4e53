"""Whether a body is whole, when neither its connection nor its compression ended in good order."""

import re

from pagetext_common.spool import Spool

_TAIL_BYTES = 4096
_CLOSING_TAG = re.compile(rb"</(?:html|rss|(?:\w+:)?feed|rdf:RDF)\s*>(?>\s|<!--(?>(?!-->).)*+-->)*+\Z", re.I | re.S)


def has_closing_tag(body: Spool) -> bool:
    """Whether the root element of a page or a feed ends it. Caches often add a comment after that."""
    return bool(_CLOSING_TAG.search(body.read(_TAIL_BYTES, max(0, len(body) - _TAIL_BYTES))))
