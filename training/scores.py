"""How near a returned article is to its labels, by the method that goes with each kind of label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from urllib.parse import unquote

from lxml import html as markup
from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from training.pages import Page

Row = dict[str, float]

_WORD = re.compile(r"\w+")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LINES = (*_HEADINGS, *"blockquote br caption dd div dt figcaption header hr li p pre summary td th".split())
_PARTS = {tag: (tag,) for tag in "a blockquote figcaption img li pre table".split()} | {"heading": _HEADINGS}


def score(page: Page, html: str) -> Row:
    if "html" in page.labels:
        return _by_structure(_tree(html), _tree(page.labels["html"]), page.url)
    # Labellers disagree on the standfirst, so it counts whichever way is better.
    rows = (_by_text(page, html, "figcaption", "annotation", *more) for more in ((), ("header",)))
    return max(rows, key=lambda row: row.get("word F1", -row.get("wrong", 0)))


def _by_text(page: Page, html: str, *left_out: str) -> Row:
    root = _tree(html)
    for unscored in list(root.iter(*left_out)):
        unscored.drop_tree()
    text = " ".join(root.text_content().split())
    if "with" in page.labels:
        found, leaked = (sum(" ".join(s.split()) in text for s in page.labels[key]) for key in ("with", "without"))
        return {"found": found, "wrong": leaked + len(page.labels["with"]) - found}
    got, wanted = _runs(text, 4), _runs(page.labels["text"], 4)
    row = {
        name: (got & wanted).total() / all_.total() for name, all_ in (("precision", got), ("recall", wanted)) if all_
    }
    got, wanted = _runs(text.lower(), 1), _runs(page.labels["text"].lower(), 1)
    got -= (got - wanted) & _runs(" ".join(page.labels.get("optional", [])).lower(), 1)
    row["bad"] = (got & wanted).total() < 0.8 * max(got.total(), wanted.total())
    f1 = 2 * (got & wanted).total() / (got + wanted).total() if got or wanted else 1
    return row | {"word F1": f1} | ({f"word F1, {page.labels['type']}": f1} if "type" in page.labels else {})


def summarise(rows: Iterable[Row]) -> Row:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    means = {name: fmean(values) for name, values in sorted(columns.items())}
    if "found" in means:
        return {"snippet F1": 2 * means["found"] / (2 * means["found"] + means["wrong"])}
    if "recall" in means:
        precision, recall = means.pop("precision", 0), means.pop("recall")
        return {"shingle F1": 2 * precision * recall / ((precision + recall) or 1), **means}
    return {"structure": fmean(means[part] for part in _PARTS if part in means), **means}


def _tree(html: str) -> HtmlElement:
    root = markup.document_fromstring(f"<body>{html}", parser=markup.HTMLParser(huge_tree=True))
    for line in root.iter(*_LINES):
        line.text, line.tail = f" {line.text or ''}", f" {line.tail or ''}"
    return root


def _runs(text: str, length: int) -> Counter[tuple[str, ...]]:
    words = _WORD.findall(text)
    return Counter(tuple(words[start : start + length]) for start in range(max(len(words) - length + 1, bool(words))))


def _by_structure(got: HtmlElement, wanted: HtmlElement, url: str) -> Row:
    row = {}
    for part, tags in _PARTS.items():
        ours, theirs = (Counter(filter(None, (_name(e, url) for e in root.iter(*tags)))) for root in (got, wanted))
        if theirs:
            row[part] = (ours & theirs).total() / theirs.total()
        if part == "img" and ours:
            row["img precision"] = (ours & theirs).total() / ours.total()
    return row


def _name(element: HtmlElement, url: str) -> str:
    """A link or a picture is known by its address, and any other part by its first letters."""
    if element.tag not in ("a", "img"):
        return "".join(_WORD.findall(element.text_content()))[:60]
    address = element.get("href" if element.tag == "a" else "src", "")
    if not address or address.startswith("data:"):
        return ""
    return unquote(resolve(url, address) or address).split("//", 1)[-1].rstrip("/")
