"""All the authors of a scholarly paper, without their affiliations and marks."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.names import distinct, is_person, split_authors
from pagetext_retriever.extract.html.metadata.text import text_of, tidy
from pagetext_retriever.extract.html.metadata.visible import Visible

_MARK = re.compile(r"ltx_(?:note|sup|ERROR)")
_BETWEEN = re.compile(r"[,;·•*∗†‡§¶⋆\d\u2002\u2003]|\band\b|[ \xa0\u2000-\u200a]{3,}")


def paper_authors(head: Head, visible: Visible) -> list[str]:
    cited = (" ".join(name.split(", ", 1)[::-1]) for name in head.meta("citation_author bepress_citation_author"))
    names = [name for line in cited for name in split_authors(line)]
    return distinct(names or list(_from_latex(visible)) or list(_from_name_parts(visible)))


def _from_latex(visible: Visible) -> Iterator[str]:
    """LaTeXML gives what was written in \\author: a line or more of names, and then where they work."""
    for element in visible.index.classed("ltx_personname")[:500]:
        for group in re.split(r"(?<!\w )&", "".join(_written(element))):
            for at, line in enumerate(filter(str.strip, group.split("\n"))):
                parts = [tidy(part) for part in _BETWEEN.split(line.replace("&", ",")) if any(map(str.isalpha, part))]
                names = list(filter(is_person, parts))
                if at and not len(parts) == len(names) > 1:
                    break
                yield from names


def _written(element: HtmlElement, depth: int = 0) -> Iterator[str]:
    """With a line for each break, and a comma for each mark."""
    yield (element.text or "")[:5000].replace("\n", " ")
    for child in element[:500]:
        if child.tag in ("math", "sup") or depth > 5 or _MARK.search(child.get("class", "")):
            yield ","
        else:
            yield from "\n" if child.tag == "br" else _written(child, depth + 1)
        yield (child.tail or "")[:5000].replace("\n", " ")


def _from_name_parts(visible: Visible) -> Iterator[str]:
    """Given names and surnames in elements of their own, under the headline. Those further down are of references."""
    given = visible.index.classed("given-name", "given-names")[:500]
    if given and any(element is given[0] for element, _ in visible.near):
        groups = [box for box in islice(given[0].iterancestors(), 7) if "author" in box.get("class", "").lower()]
        for first in given if groups else ():
            last = first.getnext()
            if last is not None and "name" in last.get("class", "") and groups[-1] in islice(first.iterancestors(), 9):
                yield f"{text_of(first)} {text_of(last)}"
