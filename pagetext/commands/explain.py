"""`pagetext explain`: why a page gave the article that it did. It runs in this process, and stores nothing."""

import mimetypes
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from w3lib.encoding import html_to_unicode

from pagetext.commands.inputs import address_of
from pagetext.commands.report import report
from pagetext.commands.terminal import as_line
from pagetext.commands.xpaths import XPaths
from pagetext_common.errors import PageError, SetupError
from pagetext_common.files import read_bytes
from pagetext_common.settings import load
from pagetext_common.urls import host_of, normalise
from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.extract.html import rules
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.trace import note, tracing
from pagetext_retriever.model.admission import admit
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import Rule, SiteRules
from pagetext_retriever.sources.redirects import follow
from pagetext_retriever.sources.visit import Fetcher
from pagetext_retriever.sources.web import Web
from pagetext_retriever.tags.tagger import Tagger
from pagetext_retriever.tags.vocabulary import Vocabulary, page_of
from pagetext_retriever.tags.votes import choose

_FIELDS = (
    "title",
    "authors",
    "published",
    "language",
    "standfirst",
    "tags",
    "auto_tags",
    "word_count",
    "confidence",
    "paywalled",
)


async def explain(source: str | Path, url: str | None, report_path: Path) -> int:
    settings, failed = load(RetrieverSettings), False
    site_rules = SiteRules.load(*settings.site_rules)
    with tracing() as trace:
        try:
            if isinstance(source, Path):
                label = mimetypes.guess_type(source)[0] or ""
                address = normalise(address_of(source, url), settings.max_url_bytes)
                if target := _extract(Document(address, label, read_bytes(source)), settings, site_rules):
                    note("result", f"the page only forwards to {target}")
            else:
                await _follow(normalise(source, settings.max_url_bytes), settings, site_rules)
        except PageError as error:
            note("result", f"{error.failure.code}: {error.failure.message}")
            failed = True
    if trace.choice and not failed and (body := XPaths(trace.places).around(trace.choice)):
        trace.notes.append(("xpath", f"body: {body}"))
    for stage, text in trace.notes:
        print(as_line(f"{stage:<8} {text}"))
    if trace.choice:
        if isinstance(source, Path) and report_path.exists() and report_path.samefile(source):
            raise SetupError(f"The report would overwrite {source}. Name another file with --report.")
        try:
            report_path.write_text(report(str(source), trace), "utf-8", "replace")
        except OSError as error:
            raise SetupError(
                f"{report_path} cannot be written: {error.strerror}. Name another with --report."
            ) from None
        print(as_line(f"{'report':<8} {report_path}"))
    return int(failed)


async def _follow(url: str, settings: RetrieverSettings, site_rules: SiteRules) -> None:
    async def get(web: Web, address: str) -> Redirect | None:
        step = await web.get(address)
        while True:
            try:
                target = step.location if isinstance(step, Redirect) else _extract(step, settings, site_rules)
                break
            except PageError as error:
                step = await web.get_instead(address, error)
        if target:
            note("fetch", f"{address} leads to {target}")
        return Redirect(target) if target else None

    fetcher = Fetcher(settings)
    try:
        with fetcher.visit(Ticket()) as visit:
            await follow(url, partial(get, Web(visit, site_rules, Validators())), settings)
    finally:
        await fetcher.transfers.close()


def _extract(document: Document, settings: RetrieverSettings, site_rules: SiteRules) -> str | None:
    """Returns the redirect's target, if the page only redirects."""
    document, rule = admit(document.loaded(), settings), site_rules.for_host(host_of(document.url))
    note("read", f"{document.url}: {len(document.body):,} bytes of {document.kind}")
    if document.kind == "html":
        files = {line.place.partition(":")[0] for line in rule.lines} | {
            f"{host_of(document.url).removeprefix('www.')}.txt"
        }
        mistakes = [warning for warning in site_rules.warnings if warning.partition(":")[0] in files]
        for text in [*mistakes, *_rule_lines(rule, document)] or [f"there is none for {host_of(document.url)}"]:
            note("rule", text)
    draft = pipeline.draft(document, rule, settings=settings.for_readers)
    if draft.moved_to:
        return draft.moved_to
    if draft.is_thin:
        note("judge", "the text is thin, so a server with PAGETEXT_BROWSER would render the page")
    if draft.wanted:
        note("paging", f"the article goes on at {draft.wanted}; only this page is explained")
    metadata = (article := finish(draft)).metadata
    tagger, pages = Tagger(Vocabulary(settings.vocabulary)), [page_of(document.url)]
    choices = choose(tagger.packed, metadata, article.text)
    for choice in choices:
        shown = "".join(tagger.vocabulary.names([choice.id], pages)) or "not shown"
        note("tags", f"{shown} ({choice.id}): {', '.join(choice.reasons)}")
    metadata.auto_tags = tagger.vocabulary.names([choice.id for choice in choices], pages)
    for name in _FIELDS:
        note("result", f"{name}: {getattr(metadata, name)}")
    return None


def _rule_lines(rule: Rule, document: Document) -> Iterator[str]:
    source = html_to_unicode(document.content_type, document.body)[1]
    root = parse(rules.replace_strings(rule, source), whole=True)
    for line in rule.lines:
        found = rules.found_by(line, source, root)
        matched = f"matched {len(found)}, first: {found[0][:80]}" if found else "matched nothing"
        yield f"{line.place}: {line.directive}: {line.value}" + ("" if found is None else f" → {matched}")
