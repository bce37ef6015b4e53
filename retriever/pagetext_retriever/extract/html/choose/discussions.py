"""Questions with their answers, and discussions with their speakers."""

import re

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import Block, Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.pictures import upward

_ANSWERS = re.compile(r"(?:\d+ )?(?:answers?|antworten|réponses?|respuestas?|respostas?|ответ\w*)(?: \W?\d+\W?)?", re.I)
_ANSWER = re.compile(r"(?:suggested|accepted)answer|(?<![\w-])answers?(?![\w-])", re.IGNORECASE)
_PROFILE = re.compile(r"(?:^|/)(?:users?|u|members?|profiles?|people)(?:/|\?id=|\.php\?)[^/]|/[@~]\w+/?$")
_REPLY = re.compile(r"\W*(?:reply|quote|permalink|parent|report|antworten|répondre|responder)\W*", re.IGNORECASE)


def keep_answers(choice: BodyChoice) -> None:
    """Under a question, each answer is marked up as the question is."""
    if choice.total and choice.clues.title and _has_answers(choice):
        _keep_alike(choice, max(choice.kept, key=lambda block: (len(block.text), -block.position)))


def _keep_alike(choice: BodyChoice, sample: Block) -> None:
    model = sample.box.parent if sample.box.parent and sample.box.tag in ("p", "pre") else sample.box
    for box in choice.layout.boxes:
        if box.start > choice.headline and _kind(box) == _kind(model) and choice.linked(box.start, box.end) < 0.6:
            choice.kept.update(choice.texts[box.start : box.end])


def _has_answers(choice: BodyChoice) -> bool:
    if any(
        len(block.text) < 25 and block.box.tag[0] == "h" and _ANSWERS.fullmatch(block.text) for block in choice.texts
    ):
        return True
    marks = (box.element.get("itemprop") or box.element.get("class", "") for box in choice.layout.boxes)
    return choice.clues.title.endswith(("?", "？")) and any(map(_ANSWER.search, marks))


def _kind(box: Box) -> tuple[str, str | int]:
    return box.tag, box.element.get("class", "").strip() or box.path


def name_speakers(choice: BodyChoice) -> None:
    """Where the text is mostly posts, all are kept. Each has the name above it, and loses its controls."""
    posts = _posts(choice)
    held = {at for _, _, post in posts for at in range(post.start, post.end) if choice.has(at)}
    names = {link.get("href") for _, link, _ in posts}
    if len(posts) < 3 or len(names) < 2 or sum(choice.size(at, at + 1) for at in held) < 0.6 * choice.total:
        return
    _keep_alike(choice, max((choice.texts[at] for at in sorted(held)), key=lambda block: len(block.text)))
    choice.survey()
    for block, link, _ in _posts(choice):
        name = " ".join(link.text_content().split())
        block.pieces, block.text, block.links, block.media = [(link, name)], name, [link], []
        choice.kept.add(block)
    choice.kept -= {block for block in choice.kept if block.linked and _REPLY.fullmatch(block.text)}


def _posts(choice: BodyChoice) -> list[tuple[Block, HtmlElement, Box]]:
    """Each post's byline, the link in it that names the speaker, and its box."""
    posts: dict[int, tuple[Block, HtmlElement, Box]] = {}
    for block in choice.texts[max(choice.first - 12, 0) : max(choice.last, 0)]:
        link = next(filter(_names_member, block.links[:4]), None) if block.links and len(block.text) < 150 else None
        if link is not None and (post := _post_under(choice, block)):
            posts.setdefault(post.start, (block, link, post))
    return list(posts.values())


def _names_member(link: HtmlElement) -> bool:
    return _PROFILE.search(link.get("href", "")) is not None and 1 < len(link.text_content().strip()) < 40


def _post_under(choice: BodyChoice, byline: Block) -> Box | None:
    """The narrowest box that opens with the byline and holds kept text after it."""
    after = byline.position + 1
    post = next((box for box in upward(byline.box, 10) if choice.held(after, box.end) > 20), None)
    opens = post and choice.held(post.start, byline.position) < 40 and byline.position - post.start < 8
    return post if opens and byline.linked > 0.1 * len(byline.text) and byline.text[-1] not in ".!?" else None
