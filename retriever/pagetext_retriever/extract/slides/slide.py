"""One slide. A placeholder takes its place and its bullets from the slide's layout, and that from its master."""

from html import escape

from pagetext_retriever.extract.docx.objects import drawn
from pagetext_retriever.extract.docx.parts import WordPart, is_on, local, number, within
from pagetext_retriever.extract.slides.order import Box, in_reading_order
from pagetext_retriever.extract.slides.text import table_html, text_html
from pagetext_retriever.extract.zipped import Element

Templates = dict[str, list[Element]]
"""By a layout's name, its XML and its master's. Each is read once."""

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "dt", "ftr", "hdr", "sldImg")
_BODIES = ("body", "obj")


class Slide:
    def __init__(self, part: WordPart, root: Element, templates: Templates) -> None:
        self._part, self._root = part, root
        layout = part.related("slideLayout")
        if layout.name not in templates:
            templates[layout.name] = [layout.optional(), layout.related("slideMaster").optional()]
        self._layout, self._master = templates[layout.name]
        titles = (shape for shape in root.iter("{*}sp") if _role(shape) in _TITLES and not _is_hidden(shape))
        self._heading = next(titles, None)
        pieces = () if self._heading is None else self._heading.iter("{*}p", "{*}br", "{*}t")
        self.title = " ".join("".join((each.text or "") if local(each) == "t" else " " for each in pieces).split())

    def written(self, count: int) -> str:
        heading = f'<h2 id="slide-{count}">{escape(self.title) or f"Slide {count}"}</h2>'
        part = self._part.related("notesSlide")
        shapes = (shape for shape in part.optional().iter("{*}sp") if _role(shape) not in _FURNITURE)
        notes = "".join(text_html(shape, part) for shape in shapes)
        return heading + self._group(self._root) + f"<h3>Notes</h3>{notes}" * bool(notes)

    def _group(self, group: Element) -> str:
        boxes = []
        for shape in within(group, "sp", "pic", "graphicFrame", "grpSp"):
            if shape is not self._heading and _role(shape) not in _FURNITURE and not _is_hidden(shape):
                lineage = [shape, *self._inherited(shape)]
                if html := self._shape(shape, lineage):
                    boxes.append(_box(lineage, html))
        return "".join(box.html for box in in_reading_order(boxes))

    def _shape(self, shape: Element, lineage: list[Element]) -> str:
        if local(shape) == "grpSp":
            return self._group(shape)
        if local(shape) == "sp":
            styles = [style for each in lineage for style in each.iterfind("{*}txBody/{*}lstStyle")]
            styles += self._master.findall("{*}txStyles/{*}bodyStyle") if _role(shape) in _BODIES else []
            return text_html(shape, self._part, styles)
        if (table := shape.find(".//{*}tbl")) is not None:
            return table_html(table, self._part)
        alt = next((each.get("descr") or each.get("title", "") for each in shape.iterfind("*/{*}cNvPr")), "")
        if drawing := "".join(html for html, _ in drawn(shape, self._part, alt)):
            return f"<p>{drawing}</p>"
        return "" if shape.find(".//{*}oleObj") is None else "<p>[Object]</p>"

    def _inherited(self, shape: Element) -> list[Element]:
        if not (role := _role(shape)):
            return []
        in_layout = [each for each in self._layout.iter("{*}sp") if _role(each) and _index(each) == _index(shape)]
        in_master = [each for each in self._master.iter("{*}sp") if _role(each) == "body" and role in _BODIES]
        return in_layout[:1] + in_master[:1]


def _role(shape: Element) -> str:
    """Empty unless it is a placeholder."""
    return next((each.get("type", "obj") for each in shape.iterfind("*/{*}nvPr/{*}ph")), "")


def _index(shape: Element) -> str:
    return next((each.get("idx", "0") for each in shape.iterfind("*/{*}nvPr/{*}ph")), "")


def _is_hidden(shape: Element) -> bool:
    return any(is_on(each.get("hidden")) for each in shape.iterfind("*/{*}cNvPr"))


def _box(lineage: list[Element], html: str) -> Box:
    for shape in lineage:
        for frame in (*shape.iterfind("{*}xfrm"), *shape.iterfind("*/{*}xfrm")):
            if (corner := frame.find("{*}off")) is not None and (size := frame.find("{*}ext")) is not None:
                top, left = number(corner.get("y")), number(corner.get("x"))
                return Box((top, left), (top + number(size.get("cy")), left + number(size.get("cx"))), html)
    return Box((0, 0), (1, 1), html)
