"""From a web page to the draft of its article."""

from dataclasses import replace

from pagetext_common.errors import Code, PageError
from pagetext_common.urls import resolve
from pagetext_retriever.extract import trace
from pagetext_retriever.extract.draft import Draft, NextPage
from pagetext_retriever.extract.html import rules
from pagetext_retriever.extract.html.body import Body, read_body
from pagetext_retriever.extract.html.clues import Clues
from pagetext_retriever.extract.html.declared import Declared
from pagetext_retriever.extract.html.forwarding import (
    LONGEST_NOTICE,
    find_frame,
    find_refresh,
    find_script_target,
    find_wrapped,
    only_forwards,
)
from pagetext_retriever.extract.html.head_body import player_body, post_body
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata import Head, LinkedData, describe
from pagetext_retriever.extract.html.overrides import override
from pagetext_retriever.extract.html.paging import find_next_page, is_listing
from pagetext_retriever.extract.html.parse import drop_unread, parse
from pagetext_retriever.extract.html.paywalls import is_teaser, without_pitch
from pagetext_retriever.extract.html.structured import fuller_body, with_recipe
from pagetext_retriever.extract.html.walls import Signs, find_wall, has_mount, is_thin
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule


def read_page(source: str, document: Document, rule: Rule, number: int | None) -> Draft:
    source = rules.replace_strings(rule, source)
    url, root = document.url, parse(source)
    index = Index(root)
    base, head, linked, signs = _base(index, url), Head(index), LinkedData.of(index), Signs.of(root, source)

    # These read the tree as it came. Choosing the body repairs it.
    metadata = describe(index, url, base, head, linked)
    declared = Declared.of(index, source, head, linked)
    refresh, frame = find_refresh(root, document.refresh, url, base), find_frame(root, base)
    next_page = find_next_page(root, url, base, number)
    if rules.reads_scripts(rule):
        index = Index(root := parse(source, whole=True))
    override(metadata, rule, root)
    single_page, ruled_next = rules.single_page(rule, root, base), rules.next_page(rule, root, base)

    clues, id_prefix = Clues.of(metadata, declared), f"page{number}-" if number else ""
    body = _choose_body(index, rule, base, clues, id_prefix)
    metadata.paywalled = is_teaser(root, source, declared, body.text)
    if metadata.paywalled:
        trace.note("judge", "the text is only the free opening of a paid article")
        body = without_pitch(body)
    else:
        body = fuller_body(body, base=base, clues=clues, id_prefix=id_prefix)

    wall = find_wall(root, signs, metadata, body)
    thin, metadata.rendered = is_thin(source, body), document.rendered
    is_wall = wall is not None and wall.failure.code is not Code.NO_CONTENT
    if len(body.text) <= LONGEST_NOTICE:
        refresh = refresh or find_script_target(root, source, url, base, is_wall=is_wall)
        refresh = refresh or (None if is_wall or has_mount(source) else frame)
        if refresh and only_forwards(refresh, body, is_wall=is_wall):
            return Draft(metadata, "", moved_to=refresh.url)
        is_story = clues.is_article or signs.in_article or metadata.published
        if not (is_wall or is_story) and (target := find_wrapped(root, url, base, signs.headline, body)):
            return Draft(metadata, "", moved_to=target)
    if not is_wall and not metadata.paywalled:
        completed = (
            None if number else with_recipe(body, declared) or player_body(source, base, declared, metadata, body)
        )
        if from_head := completed or (post_body(root, source, metadata) if wall else None):
            trace.note("judge", "what the page declares was added: a recipe, a video, a recording or a short post")
            body, wall, thin = from_head, None, False
    if metadata.paywalled and not body.text and not body.has_media:
        raise PageError(
            Code.BLOCKED,
            "The article is for subscribers, and the page shows none of it. Sign in with your browser.",
        )
    if wall:
        raise wall

    metadata.standfirst = body.standfirst
    metadata.confidence = None if body.confidence is None else round(body.confidence, 2)
    if ruled_next:
        next_page = NextPage(ruled_next.partition("#")[0], (number or 1) + 1, sure=True)
    elif next_page and not number and is_listing(root, url, base, declared, body.text):
        next_page = None
    return Draft(metadata, body.html, next_page, single_page, characters=len(body.text), is_thin=thin)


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
