"""Tells the page of a domain that is for sale or has expired, which answers 200 at every address."""

import re

from pagetext_common import entry

_MOST_WORDS = 300
_DOMAIN = r"(?:(?:this|the) (?:domain|web ?site|web ?page)(?: name)?(?: \S+\.\w+)?|\S+\.[a-z]{2,})"
_OFFERED = r"(?:is|may be|might be) (?:now |currently )?(?:for sale|parked|available for (?:sale|purchase))"
_NOTICE = re.compile(
    rf"(?<!\S){_DOMAIN} (?:{_OFFERED}|has (?:expired|been (?:parked|suspended)))"
    r"|\bbuy this domain|\bdomain (?:name )?(?:for sale|parking)"
    r"|\bparked (?:domain|free)|\bdomain (?:steht zum verkauf|kaufen)|\bdomaine est (?:à vendre|en vente)"
    r"|\bdominio está (?:a la|en) venta",
    re.IGNORECASE,
)


def is_parked(payload: bytes) -> bool:
    """A short report about a domain may say the same, but it has a date or an author."""
    opened = entry.unpack(payload)
    about = opened.metadata
    if about.word_count > _MOST_WORDS or about.published or about.authors:
        return False
    return bool(_NOTICE.search(f"{about.title}\n{opened.text_start(3000)[:3000]}"))
