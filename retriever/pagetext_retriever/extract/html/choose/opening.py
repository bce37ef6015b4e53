"""What opens an article: the standfirst under its headline, and its lead picture."""

import re
from collections import Counter
from urllib.parse import unquote

from pagetext_retriever.extract.html.blocks import Block
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.pictures import (
    figure_of,
    is_caption,
    is_picture,
    sides,
    stays_on_page,
    upward,
)
from pagetext_retriever.extract.html.class_words import bits
from pagetext_retriever.extract.html.clues import tokens

_NAMED = bits("lead")
_NO_STANDFIRST = bits("nav_tag", "author", "caption", "legal", "consent", "newsletter", "related", "folded", "contents")
_NO_LEAD = bits("nav_tag", "footer_tag", "aside_tag", "author", "advert", "related", "newsletter", "comments")
_FARTHEST = 40
_SMALLEST_LEAD = 250
_SENTENCE_END = re.compile(r"[.!?。！？।]\W?$")
_NAME = re.compile(r"[^\W_][\w-]{5,}")
_SIZE = re.compile(r"[-_]\d{2,4}x\d{2,4}|-scaled|[-_]\d{3,4}w?$")


def find_standfirst(choice: BodyChoice) -> None:
    """It is like the description or is named a summary, and is set apart from the first paragraph."""
    if not (paragraph := _first_paragraph(choice)):
        return
    start = _headline(choice, paragraph) + 1
    between = choice.texts[start : paragraph.position + 1]
    described = tokens(choice.clues.description)
    points, _, best = max(
        ((_points(choice, b, paragraph, start, described), -b.position, b) for b in between), default=(0, 0, None)
    )
    if not best or points < 2 or len(best.text) > 0.6 * (choice.total + len(best.text) * (best not in choice.kept)):
        return
    # Moved to the top, a later paragraph of the text would stand before those that it follows.
    if any(_is_prose(b) and b in choice.kept and b.box.path == best.box.path for b in between[: between.index(best)]):
        return
    # A summary that only begins the first paragraph adds nothing.
    if best is paragraph or best.text == paragraph.text or not paragraph.text.startswith(best.text[:-4]):
        choice.standfirst = best
        choice.kept.add(best)


def _is_prose(block: Block) -> bool:
    return len(block.text.encode()) > 100 and _SENTENCE_END.search(block.text[-3:]) is not None


def _points(choice: BodyChoice, block: Block, paragraph: Block, start: int, described: set[str]) -> float:
    text, size = block.text, len(block.text.encode())
    own = [box for box in upward(block.box, 4) if box.end - box.start <= 3]
    groups = block.groups
    for box in own:
        groups |= box.groups
    if not (30 < size < 1200 and len(text) < 700) or block.linked > 0.3 * len(text) or is_caption(block):
        return 0
    if block.box.tag in ("pre", "th", "h1") or figure_of(block.box) or text == choice.clues.title:
        return 0
    words = tokens(text)
    like = len(described) > 3 and len(words & described) >= 0.6 * max(4, min(len(words), len(described)))
    named, bold = bool(groups & _NAMED), block.bold > 0.9 * len(text)
    if block is paragraph:
        return 2 * (size > 70 and (named or (bold and (like or choice.clues.is_article))))
    apart = block.box.parent is not paragraph.box.parent or block.box.tag != paragraph.box.tag or named or bold
    if not apart or ((groups | choice.home(block.box)[1]) & _NO_STANDFIRST and not like):
        return 0
    sentence = size > 60 and _SENTENCE_END.search(text) is not None
    first = all(len(other.text) < 30 for other in choice.texts[start : block.position])
    under_headline = first and choice.clues.is_article and choice.texts[start - 1].box.tag == "h1"
    subtitle = (
        under_headline and size > 45 and block.box.tag in ("p", "h2") and block.box.parent is not paragraph.box.parent
    )
    dated = not sentence and sum(map(str.isdigit, text)) > 4
    return 3 * like + 2 * named + sentence + under_headline + subtitle - 2 * dated


def find_lead_picture(choice: BodyChoice) -> None:
    """The picture that the page declares and shows, or else the first large one between headline and text."""
    if not (paragraph := _first_paragraph(choice)):
        return
    headline, declared = _headline(choice, paragraph), _names(choice.clues.image)
    above = [block for block in choice.layout.blocks if block.media and block.position <= paragraph.position]
    ranked: list[tuple[bool, bool, bool, bool, int, Block]] = []
    for block in above[-30:]:
        image, figure = block.media[0], figure_of(block.box)
        if not is_picture(image) or len(block.media) > 2 or (block.text and not figure and block not in choice.kept):
            continue
        source, captioned = image.get("src", ""), figure and figure.end > figure.start
        is_declared = not declared.isdisjoint(_names(source)) and block.position >= headline - _FARTHEST
        large = max(sides(image), default=_SMALLEST_LEAD) >= _SMALLEST_LEAD and not source.endswith(".svg")
        near = block.position > headline or (headline - 4 <= block.position and _shares_box(block, headline))
        own = (stays_on_page(block) or captioned) and not (choice.home(block.box)[1] | block.groups) & _NO_LEAD
        if (is_declared and (near or (large and own))) or (near and large and own):
            ranked.append(
                (
                    not is_declared,
                    block not in choice.kept,
                    not captioned,
                    block.position <= headline,
                    len(ranked),
                    block,
                )
            )
    if not ranked or (lead := min(ranked)[-1]) in choice.kept:
        return
    names = _names(lead.media[0].get("src", "")) or {lead.media[0].get("src", "")}
    sources = [image.get("src", "") for block in choice.kept for image in block.media]
    if not any(names == (_names(source) or {source}) for source in sources):
        figure = figure_of(lead.box)
        captions = filter(is_caption, choice.texts[figure.start : figure.end]) if figure else ()
        choice.lead_picture = list(dict.fromkeys([lead, *captions]))
        choice.kept.update(choice.lead_picture)


def _first_paragraph(choice: BodyChoice) -> Block | None:
    """The first kept block that is marked up as most of the text is."""
    kept = [block for block in choice.texts[choice.first : choice.last + 1] if block in choice.kept]
    kept = [block for block in kept if block is not choice.standfirst]
    sizes, counts = Counter[int](), Counter(block.box.path for block in kept)
    for block in kept:
        sizes[block.box.path] += len(block.text)
    most = max(sizes.values(), default=0)
    usual = (b for b in kept[:6] if sizes[b.box.path] >= most * (0.25 if counts[b.box.path] > 1 else 1))
    first = next(usual, kept[1] if len(kept) > 1 else kept[0] if kept else None)
    # A lone paragraph in the headline's box stands apart from the text, however like it it looks.
    if first and len(rest := kept[kept.index(first) + 1 :]) > 1 and (box := first.box.parent):
        apart = box.start <= choice.headline < box.end <= rest[0].position and rest[0].box.path == first.box.path
        return rest[0] if apart else first
    return first


def _headline(choice: BodyChoice, paragraph: Block) -> int:
    """Its position, or where it would be."""
    return choice.headline if 0 < paragraph.position - choice.headline < _FARTHEST else max(choice.first - 3, 0) - 1


def _shares_box(picture: Block, headline: int) -> bool:
    """Whether the box around both starts just above them, and so is no frame of the whole page."""
    box = next((box for box in upward(picture.box, 10) if box.end > headline), None)
    return box is not None and box.tag not in ("body", "html") and box.start >= headline - 6 and box.start > 0


def _names(address: str) -> set[str]:
    """What the sizes of one picture have in common: its file's name, or an id in its path."""
    folders, _, file = unquote(address[:1000]).replace("//", "", 1).partition("/")[2].rpartition("/")
    names = {_SIZE.sub("", name) for name in _NAME.findall(file.partition("?")[0]) or _NAME.findall(folders)[-1:]}
    return {name for name in names if len(name) > 11 or not name.isalpha()}
