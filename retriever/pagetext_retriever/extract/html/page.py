"""From a web page to the draft of its article."""

from collections.abc import Sequence
from dataclasses import replace

from pagetext_common.urls import resolve
from pagetext_retriever.extract import trace
from pagetext_retriever.extract.draft import Draft, NextPage
from pagetext_retriever.extract.html import rules, stated
from pagetext_retriever.extract.html.body import Body, read_body
from pagetext_retriever.extract.html.clues import Clues
from pagetext_retriever.extract.html.declared import Declared
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.judge.listings import is_listing
from pagetext_retriever.extract.html.judge.shells import is_thin
from pagetext_retriever.extract.html.judge.signs import Signs
from pagetext_retriever.extract.html.judge.verdict import Is, Verdict, judge
from pagetext_retriever.extract.html.metadata import Head, LinkedData, describe
from pagetext_retriever.extract.html.overrides import override
from pagetext_retriever.extract.html.paging import find_next_page
from pagetext_retriever.extract.html.parse import drop_unread, parse
from pagetext_retriever.extract.html.referrer_policies import referrer_policies
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule


def read_page(source: str, document: Document, rule: Rule, number: int | None, visited: Sequence[str] = ()) -> Draft:
    source = rules.replace_strings(rule, source)
    url, index = document.url, Index(root := parse(source))

    # These read the tree as it came. Choosing the body repairs it.
    base, head, linked = _base(index, url), Head(index), LinkedData.of(index)
    metadata, declared = describe(index, url, base, head, linked), Declared.of(index, source, head, linked)
    next_page = find_next_page(index, url, base, number)
    policies = referrer_policies(index, base, document.referrer_policy)
    if rules.reads_scripts(rule):
        index = Index(root := parse(source, whole=True))
    override(metadata, rule, root)
    single_page, ruled_next = rules.single_page(rule, root, base), rules.next_page(rule, root, base)
    signs = Signs(source, index, base, head, metadata, declared, document.refresh, visited)

    clues, id_prefix = Clues.of(metadata, declared), f"page{number}-" if number else ""
    shown = _choose_body(index, rule, base, clues, id_prefix)
    verdict, body = _completed(judge(signs, shown), shown, signs, clues, id_prefix)
    if verdict.error:
        raise verdict.error
    if verdict.target:
        return Draft(metadata, "", moved_to=verdict.target)

    metadata.paywalled, metadata.rendered = verdict.page is Is.TEASER, document.rendered
    metadata.standfirst = body.standfirst
    metadata.confidence = None if body.confidence is None else round(body.confidence, 2)
    if ruled_next:
        next_page = NextPage(ruled_next.partition("#")[0], (number or 1) + 1, sure=True)
    elif next_page and not number and is_listing(signs, body.text):
        next_page = None
    thin = (body is shown or metadata.paywalled) and is_thin(signs, body.text)
    return Draft(
        metadata, body.html, next_page, single_page, characters=len(body.text), is_thin=thin, referrer_policies=policies
    )


def _completed(verdict: Verdict, shown: Body, signs: Signs, clues: Clues, id_prefix: str) -> tuple[Verdict, Body]:
    """With what the page only states. A teaser gets none of that, since the rest is not free."""
    if verdict.page in (Is.TEASER, Is.GONE, Is.PARKED):
        return verdict, verdict.opening or shown
    body = stated.fuller_body(shown, base=signs.base, clues=clues, id_prefix=id_prefix)
    if (body or verdict.page in (Is.ARTICLE, Is.EMPTY)) and not id_prefix:
        body = stated.with_recipe(body or shown, signs.declared) or stated.player_body(signs, body or shown) or body
    if body := body or (stated.post_body(signs) if verdict.page is Is.EMPTY else None):
        trace.note("judge", "what the page states was added: its text, a recipe, a video, a recording or a short post")
    return (Verdict(Is.ARTICLE), body) if body else (verdict, shown)


def _choose_body(index: Index, rule: Rule, base: str, clues: Clues, id_prefix: str) -> Body:
    trace.note_places(root := index.root)
    rules.strip(rule, root)
    within = rules.body(rule, root)
    if within:
        rules.strip(replace(rule.hinted(), body=rule.body), root)
    hint = None if within else rules.hint(rule, root)
    if rules.reads_scripts(rule):
        drop_unread(root)
    if within:
        body = read_body(
            root, base=base, clues=clues, within=within, prune=rule.prune is not False, id_prefix=id_prefix, index=index
        )
        if body.text or body.has_media:
            return body
        index = Index(root)
    if rule.body or (hint and rule.hinted().body and not hint.body):
        trace.note("rule", "no body line found an article, so general extraction chose it")
    return read_body(root, base=base, clues=clues, hint=hint, id_prefix=id_prefix, index=index)


def _base(index: Index, url: str) -> str:
    declared = (base.get("href") for base in index.tagged("base") if "href" in base.attrib)
    return resolve(url, next(declared, None)) or url
