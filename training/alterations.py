"""Altered copies of a page. Real pages are too tidy: their classes say too much, and their articles are too alike."""

import copy
import random
from dataclasses import dataclass, replace

from lxml.etree import SubElement
from lxml.html import Element, HtmlElement

from pagetext_retriever.extract.html.blocks import Block, Box, Layout, cut
from pagetext_retriever.extract.html.class_words import GROUPS, bits
from pagetext_retriever.extract.html.clues import Clues

_TAG_GROUPS = bits("folded", *(group for group in GROUPS if group.endswith("_tag")))
_HTML5_GROUPS = bits(*(f"{tag}_tag" for tag in ("article", "main", "nav", "aside", "header", "footer", "section")))
_TELLING = bits("comments", "related", "teaser", "popular")


@dataclass(frozen=True)
class Sample:
    layout: Layout
    clues: Clues
    labels: dict[tuple[HtmlElement, str], tuple[float, float]]
    """Whether a block is wanted, and how sure that is. Any other block is unwanted."""

    def label(self, block: Block) -> tuple[float, float]:
        return self.labels.get((block.box.element, block.text), (0, 1))

    @property
    def wanted(self) -> list[Block]:
        return [block for block in self.layout.texts if all(self.label(block))]

    def copy(self) -> "Sample":
        root = self.layout.boxes[0].element
        twins = dict(zip(root.iter(), (new := copy.deepcopy(root)).iter(), strict=True))
        labels = {(twins[element], text): label for (element, text), label in self.labels.items() if element in twins}
        return Sample(cut(new), self.clues, labels)

    def cut_again(self) -> "Sample":
        return replace(self, layout=cut(self.layout.boxes[0].element))

    def article_box(self) -> Box:
        wanted = self.wanted
        holders = (box for box in self.layout.boxes if box.start <= wanted[0].position <= wanted[-1].position < box.end)
        return list(holders)[-1]

    def distractions(self) -> list[HtmlElement]:
        """Boxes of comments or teasers."""
        texts, found, end = self.layout.texts, [], self.wanted[-1].position + 1
        for box in self.layout.boxes:
            if box.start >= end and box.groups & _TELLING and 2 < box.end - box.start < 150:
                prose = [len(block.text) - block.linked for block in texts[box.start : box.end]]
                if sum(size for size in prose if size > 60) > 250:
                    found.append(box.element)
                    end = box.end
        return found


def without_class_words(sample: Sample, chance: random.Random) -> Sample:
    """In place. Half lose HTML5's tags too."""
    mask = _TAG_GROUPS & ~(_HTML5_GROUPS if (old := chance.random() < 0.5) else 0)
    for box in sample.layout.boxes:
        box.groups &= mask
        box.tag = "div" if old and box.tag == "article" else box.tag
    for block in sample.layout.texts:
        block.groups &= mask
    return replace(sample, clues=replace(sample.clues, is_article=False)) if old else sample


def shortened(sample: Sample, chance: random.Random) -> Sample:
    """One to three paragraphs of the article, in the rest of its page."""
    wanted = sample.wanted
    last = [block for block in wanted if len(block.text) > 80][: chance.randint(1, 3)][-1].position
    for box in sample.layout.boxes:
        if last < box.start < box.end <= wanted[-1].position + 1 and (parent := box.element.getparent()) is not None:
            parent.remove(box.element)
    return sample.cut_again()


def lengthened(sample: Sample, chance: random.Random, others: list[Sample]) -> Sample:
    """With sections of other articles' text, in the markup of its own paragraphs."""
    paragraphs = [block.box.element for block in sample.wanted if block.box.tag == "p" and len(block.text) > 80]
    if not paragraphs:
        return sample
    at, rank = paragraphs[-1], chance.choice(("h1", "h2", "h2", "h3"))
    wrapper, attributes = chance.choice(("span", "section", "section", "div")), {"class": at.get("class", "")}
    for other in chance.choices(others, k=chance.randint(3, 9)):
        section = holder = Element(wrapper)
        for number, block in enumerate(other.wanted[:14]):
            if number and chance.random() < 0.15:
                holder = SubElement(chance.choice((section, holder)), wrapper)
            is_heading = not len(holder)
            line = SubElement(holder, (rank if holder is section else "h4") if is_heading else "p", attributes)
            line.text = " ".join(block.text.split()[:5]).rstrip(".,")[:60] if is_heading else block.text
            sample.labels[line, line.text] = (1, 1)
        at.addnext(section)
        at = section
    return sample.cut_again()


def run_together(sample: Sample, chance: random.Random) -> Sample:
    """Paragraphs that only line breaks set apart, as older sites write them."""
    breaks, holders = chance.randint(1, 2), set()
    for block in sample.wanted:
        if block.box.tag == "p" and block.box.parent:
            block.box.element.tag = "span"
            block.box.element.extend(Element("br") for _ in range(breaks))
            holders.add(block.box.parent.element)
    sample = sample.cut_again()
    sample.labels.update({(b.box.element, b.text): (1, 1) for b in sample.layout.texts if b.box.element in holders})
    return sample


def grafted(sample: Sample, chance: random.Random, other: Sample, distraction: HtmlElement | None) -> Sample:
    """After the article: another site's comments or teasers, another article, or its own template refilled."""
    box, kind = sample.article_box(), chance.random()
    if kind < 0.6 and distraction is not None:
        graft, steps = copy.deepcopy(distraction), chance.choice((0, 0, 1, 1, 2))
    elif kind < 0.8:
        graft, steps = copy.deepcopy(_with_headline(other).element), chance.randint(1, 2)
    else:
        box = _with_headline(sample)
        graft, steps = _refilled(box.element, other), 0
    if kind < 0.8 and chance.random() < 0.75:
        for element in graft.iter():
            name = "".join(str(ord(letter) % 10) for letter in element.get("class", "")[:12])
            element.attrib.pop("id", None)
            element.set("class", f"x{name}x")
    for _ in range(steps):
        box = box.parent if box.parent and box.parent.tag not in ("body", "html") else box
    if box.tag not in ("body", "html") and graft.tag not in ("body", "html"):
        graft.tail = None
        box.element.addnext(graft)
    return sample.cut_again()


def _with_headline(sample: Sample) -> Box:
    box = sample.article_box()
    headline = next((b.position for b in sample.layout.texts[: box.end] if b.text == sample.clues.title), box.start)
    while box.parent and box.start > headline > box.start - 12:
        box = box.parent
    return box


def _refilled(template: HtmlElement, other: Sample) -> HtmlElement:
    words, filled = " ".join(block.text for block in other.wanted), copy.deepcopy(template)
    at = 0
    for element in filled.iter():
        for name in ("text", "tail"):
            if len(old := (getattr(element, name) or "").strip()) > 25:
                setattr(element, name, (words[at:] + words)[: len(old) - 1] + old[-1])
                at = (at + len(old)) % len(words)
    return filled
