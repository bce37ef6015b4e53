"""Cut a tree, in one walk, into blocks: the runs of text and pictures that a browser sets on lines of their own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

from lxml.html import HtmlElement

from pagetext_retriever.extract.html import class_words

_BOXES = frozenset(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup legend li main menu nav ol p pre section summary table tbody td tfoot "
    "th thead tr ul".split()
)
_SKIPPED = frozenset("head title script select textarea datalist canvas map meta link noembed noframes".split())
_FIELDS = frozenset(("input", "select", "textarea"))
MEDIA = frozenset(("img", "iframe", "video", "audio"))
PART = "data-pagetext-part"
"""The attribute of a box that belongs whole to the article if it stands in its text, as a gallery does."""
_BOLD = frozenset(("b", "strong"))
_QUIET = frozenset(("i", "em", "small", "time", "cite"))
_MEANINGFUL_INLINE = frozenset(("a", "br", "hr", "math", *_BOLD, *_QUIET, *MEDIA))
_TELLING = frozenset(("class", "id", "itemprop", "data-testid", "data-component", "role", "aria-hidden", "name"))
_TAG_GROUPS = {tag: class_words.of_mark(f"<{tag}>") for tag in (*_BOXES, "a", "label")}
_UNSEEN = class_words.of_mark("aria-hidden")

Piece = tuple[HtmlElement, str | None]
"""Text and the element that holds it; or, with None, an element that stands for itself, such as an image."""


@dataclass(slots=True, eq=False)
class Box:
    """An element that holds blocks: the text blocks from `start` up to `end`."""

    element: HtmlElement
    tag: str
    parent: "Box | None"
    groups: int
    path: int
    """Boxes share this number when their tags and classes, from the root down, are alike."""
    kind: int
    """The same for its own tag and class alone, as nested sections share them."""
    depth: int
    start: int
    end: int = 0
    images: int = 0
    linked_images: int = 0
    fields: int = 0


@dataclass(slots=True, eq=False)
class Block:
    box: Box
    position: int
    """How many text blocks come before it."""
    pieces: list[Piece] = field(default_factory=list)
    text: str = ""
    media: list[HtmlElement] = field(default_factory=list)
    links: list[HtmlElement] = field(default_factory=list)
    anchors: list[HtmlElement] = field(default_factory=list)
    """Elements that a link within the page may lead to."""
    linked: int = 0
    bold: int = 0
    quiet: int = 0
    groups: int = 0
    """Of the inline elements around its longest piece."""
    longest: int = 0


@dataclass(slots=True)
class Layout:
    boxes: list[Box]
    blocks: list[Block]
    """In page order, with those that hold only pictures, a rule or an empty cell."""
    texts: list[Block]


def cut(root: HtmlElement) -> Layout:
    return _Cutter(root).run()


class _Cutter:
    def __init__(self, root: HtmlElement) -> None:
        self.root = root
        self.box = Box(root, "html", None, 0, 0, 0, 0, 0)
        self.layout = Layout([self.box], [], [])
        self.block = Block(self.box, 0)
        self.paths: dict[tuple[int, str, str], int] = {}
        self.kinds: dict[tuple[str, str], int] = {}
        self.link: HtmlElement | None = None
        self.bold = self.quiet = self.inline_groups = 0
        self.after_break = False

    def run(self) -> Layout:
        """This loop runs for every element of the page, so it calls as little as it can."""
        outer: list[tuple[HtmlElement, Iterator[HtmlElement], bool, HtmlElement | None, int, int, int]] = []
        parent, children = self.root, iter([self.root])
        while True:
            if (element := next(children, None)) is not None:
                is_box = (tag := cast(str, element.tag)) in _BOXES
                outer.append((parent, children, is_box, self.link, self.bold, self.quiet, self.inline_groups))
                if not self.enter(element, tag, is_box):
                    if (text := element.text) and not (is_box and tag != "pre" and text.isspace()):
                        self.write(element, text)
                    if len(element):
                        parent, children = element, iter(element)
                        continue
            elif outer:
                element = parent
            else:
                self.close()
                return self.layout
            parent, children, is_box, link, bold, quiet, inline_groups = outer.pop()
            if is_box:
                self.close()
            self.link, self.bold, self.quiet, self.inline_groups = link, bold, quiet, inline_groups
            if (text := element.tail) and (self.block.pieces or not text.isspace()):
                self.write(parent, text)

    def enter(self, element: HtmlElement, tag: str, is_box: bool) -> bool:
        """True when what the element holds is not to be read."""
        if tag in _SKIPPED or tag == "input":
            self.box.fields += tag in _FIELDS
            if tag != "input":
                return True
        groups, classes, named = _TAG_GROUPS.get(tag, 0), "", False
        for name in element.keys():  # noqa: SIM118 (an element is no dict)
            if name not in _TELLING:
                continue
            value = element.get(name, "")
            if name == "class":
                classes = value
                groups |= class_words.of_names(value)
            elif name == "role":
                groups |= class_words.of_mark(f"role={value}")
            elif name == "aria-hidden":
                groups |= _UNSEEN if value == "true" else 0
            elif name == "name":
                named |= tag == "a"
            else:
                groups |= class_words.of_names(value)
                named |= name == "id"
        if is_box:
            self.open(element, tag, 0 if tag == "body" else groups | self.inline_groups, classes)
        else:
            self.inline_groups |= groups | class_words.of_names(tag) if "-" in tag else groups
        if named:
            self.block.anchors.append(element)
            self.block.pieces.append((element, ""))
        return tag in _MEANINGFUL_INLINE and self.enter_inline(element, tag)

    def enter_inline(self, element: HtmlElement, tag: str) -> bool:
        block = self.block
        if tag == "a" and element.get("href") is not None:
            self.link = element
        elif tag in _BOLD:
            self.bold = 1
        elif tag in _QUIET:
            self.quiet = 1
        elif tag == "br":
            if self.after_break:
                self.flush()
            else:
                block.pieces.append((element, None))
            self.after_break = not self.after_break
        elif tag == "hr":
            self.flush()
            self.layout.blocks.append(Block(self.box, len(self.layout.texts), [(element, None)]))
        elif tag in MEDIA or tag == "math":
            block.pieces.append((element, None))
            self.after_break = False
            if tag == "math":
                block.text += "".join(part.text or "" for part in element.iter("mi", "mn", "mo", "mtext"))
            else:
                block.media.append(element)
                block.groups |= 0 if block.text else self.inline_groups
                self.box.images += 1
                self.box.linked_images += self.link is not None
                self.note_link()
            return True
        return False

    def write(self, holder: HtmlElement, text: str) -> None:
        block = self.block
        block.pieces.append((holder, text))
        if size := len(text.strip()):
            self.after_break = False
            if self.link is not None:
                block.linked += size
                self.note_link()
            block.bold += size * self.bold
            block.quiet += size * self.quiet
            if size > block.longest:
                block.longest, block.groups = size, self.inline_groups

    def note_link(self) -> None:
        if self.link is not None and self.block.links[-1:] != [self.link]:
            self.block.links.append(self.link)

    def open(self, element: HtmlElement, tag: str, groups: int, classes: str) -> None:
        self.after_break = False
        if self.block.pieces:
            self.flush()
        parent = self.box
        # Later classes often differ from one sibling to the next, and numbered ones always do.
        kind = classes.partition(" ")[0].rstrip("0123456789") if tag != "li" else ""
        path = self.paths.setdefault((parent.path, tag, kind), len(self.paths) + 1)
        own, start = self.kinds.setdefault((tag, kind), len(self.kinds) + 1), len(self.layout.texts)
        self.box = self.block.box = Box(element, tag, parent, groups, path, own, parent.depth + 1, start)
        self.layout.boxes.append(self.box)
        self.inline_groups = 0

    def close(self) -> None:
        self.after_break = False
        if self.block.pieces:
            self.flush()
        box = self.box
        box.end = len(self.layout.texts)
        if box.tag in ("td", "th") and box.start == box.end and not box.images:
            self.layout.blocks.append(Block(box, box.end))
        if box.parent:
            if box.images:
                box.parent.images += box.images
                box.parent.linked_images += box.linked_images
            box.parent.fields += box.fields
            self.box = self.block.box = box.parent

    def flush(self) -> None:
        block, layout = self.block, self.layout
        self.after_break = False
        if not block.pieces:
            return
        if block.longest or block.text:
            words = "".join([" " if text is None else text for _, text in block.pieces]) + block.text
            block.text = " ".join(words.replace("\u200b", "").replace("\ufeff", "").split())
        if not block.text and not block.media:
            # Its anchors pass to the next block.
            del block.anchors[:-8]
            block.pieces = [(anchor, "") for anchor in block.anchors]
            block.longest = block.linked = block.bold = block.quiet = block.groups = 0
            block.links.clear()
            return
        layout.blocks.append(block)
        if block.text:
            layout.texts.append(block)
        self.block = Block(self.box, len(layout.texts), [], "", [], [], [])
