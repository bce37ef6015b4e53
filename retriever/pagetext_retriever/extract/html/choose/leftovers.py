"""What is left with no purpose once the rest has been chosen."""

from pagetext_retriever.extract.html.blocks import Block
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import HEADINGS
from pagetext_retriever.extract.html.choose.pictures import upward
from pagetext_retriever.extract.html.class_words import bits

_QUOTE = bits("quote", "quote_tag")


def drop_repeats(choice: BodyChoice) -> None:
    """Pages hold a second copy of a lead or a figure for small screens. An author's own repeats are marked up alike."""
    seen: dict[str, tuple[Block, int]] = {}
    for block in choice.blocks():
        key = block.text or " ".join(element.get("src", "") for element in block.media)
        first, count = seen.setdefault(key, (block, len(seen)))
        if first is block or not key or block.box.tag in ("td", "th", "pre", "dd", "dt"):
            continue
        if block.text and block.box.tag != "figcaption":
            is_alike = _kinds(block) == _kinds(first) and (
                len(seen) > count + 1 or block.box.parent is first.box.parent
            )
            copied = first is choice.standfirst or (len(key) > 60 and not is_alike)
        else:
            copied = block.position - first.position < 3
        if copied and not (block.text and block.media):
            choice.kept.remove(block)


def _kinds(block: Block) -> list[int]:
    return [box.kind for box in upward(block.box, 2)]


def drop_pull_quotes(choice: BodyChoice) -> None:
    """They only repeat a sentence of the text."""
    quotes = [box for box in choice.layout.boxes if box.groups & _QUOTE and 40 < choice.held(box.start, box.end) < 500]
    text = "\n".join(block.text for block in choice.kept) if quotes else ""
    for box in quotes[:20]:
        words = max((block.text for block in choice.texts[box.start : box.end]), key=len).strip("“”„«»\"'‘’.… ")
        if len(words) > 40 and any(words in line and len(line) > len(words) + 15 for line in text.split("\n")):
            choice.kept.difference_update(choice.texts[box.start : box.end])


def drop_empty_headings(choice: BodyChoice) -> None:
    """One that ends the article, or whose section was dropped and that another of its rank follows."""
    following: Block | None = None
    for block in reversed(choice.blocks()):
        if block.box.tag in HEADINGS and block is not choice.standfirst and not block.media:
            skips = following and following.position > block.position + 1
            emptied = following is None or (
                skips and following.box.tag in HEADINGS and following.box.tag <= block.box.tag
            )
            if emptied and len(block.text) < min(120, 0.3 * choice.total):
                choice.kept.remove(block)
                continue
        following = block if block.text or block.media else following


def drop_idle_rules(choice: BodyChoice) -> None:
    """A horizontal rule needs something on both sides."""
    rules: list[Block] = []
    started = False
    for block in choice.blocks():
        if block.pieces and not (block.text or block.media):
            rules.append(block)
        else:
            choice.kept.difference_update(rules[started:])
            rules, started = [], True
    choice.kept.difference_update(rules)
