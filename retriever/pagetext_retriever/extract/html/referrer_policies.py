"""What a page lets its pictures' sites know of it: by its header, its meta tags and each picture's attribute."""

from collections.abc import Iterator

from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from pagetext_retriever.extract.document.attributes import valid_value
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.model.referrer_policy import OLD_NAMES, POLICIES


def referrer_policies(index: Index, base: str, header: str) -> dict[str, str]:
    """By a picture's URL, and the page's own under "". Of several the last counts, and an unknown one is ignored."""
    stated = [name.strip() for name in header.lower().split(",")]
    for meta in index.tagged("meta"):
        if meta.get("name", "").lower() == "referrer":
            stated.append(OLD_NAMES.get(content := meta.get("content", "").strip().lower(), content))
    known = [name for name in stated if name in POLICIES]
    policies = {"": known[-1]} if known else {}
    for element in index.having("referrerpolicy"):
        name = element.get("referrerpolicy", "").strip().lower()
        if name in POLICIES and element.tag not in ("a", "iframe", "link", "script"):
            policies |= dict.fromkeys(_addresses(element, base), name)
    return policies


def _addresses(picture: HtmlElement, base: str) -> Iterator[str]:
    """All that a repair may choose for it: from a srcset, a lazy loader's attribute, a source or a link around it."""
    around = picture.getparent()
    others = [around, *around.iter("source")] if around is not None and around.tag in ("picture", "a") else []
    for value in (value for each in (picture, *others) for value in each.attrib.values()):
        words = [word.strip(",") for word in str(value).split()]
        for candidate in {str(value).strip(), *words, *(word.partition(",")[2] for word in words)}:
            if candidate and (url := resolve(base, candidate)):
                yield valid_value("src", url) or url
