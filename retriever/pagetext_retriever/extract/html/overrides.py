"""What a site's rule says about a page, in place of what the page says about itself."""

import re

from lxml.html import HtmlElement

from pagetext_common.article import Metadata
from pagetext_common.urls import host_of
from pagetext_retriever.extract.html import rules
from pagetext_retriever.extract.html.metadata import parse_date, split_authors
from pagetext_retriever.extract.html.metadata.dates import writes_month_first
from pagetext_retriever.extract.html.metadata.text import key, tidy
from pagetext_retriever.site_rules import Rule

_SUFFIXED = re.compile(r"(.+)(?: [-–—·•»/] | :: |\|)(.+)")


def override(metadata: Metadata, rule: Rule, root: HtmlElement) -> None:
    """Each field that the rule does not find keeps its value. A public rule only fills those that are empty."""
    if rule.hints:
        hinted = rule.hinted()
        gaps = Rule(
            title=() if metadata.title else hinted.title,
            author=() if metadata.authors else hinted.author,
            date=() if metadata.published else hinted.date,
        )
        rule = rule.then(gaps)
    if title := tidy(rules.title(rule, root) or "", 500):
        metadata.title = _without_site(title, metadata)
    if authors := [name for byline in rules.authors(rule, root)[:50] for name in split_authors(byline)]:
        metadata.authors = list(dict.fromkeys(authors))
    if date := rules.date(rule, root):
        month_first = writes_month_first(metadata.language)
        metadata.published = parse_date(date, month_first=month_first) or metadata.published


def _without_site(title: str, metadata: Metadata) -> str:
    """Rules often name og:title, which may end in the site's name."""
    host = host_of(metadata.url).removeprefix("www.")
    sites = {key(name) for name in (metadata.site_name or "", host, *host.split(".")[:-1])}
    parts = _SUFFIXED.fullmatch(title)
    if parts and (key(parts[2]) in sites or key(parts[1]) == key(metadata.title or "")):
        return parts[1].strip()
    return title
