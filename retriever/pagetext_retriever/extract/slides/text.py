"""The paragraphs, lists and tables in a slide's shapes."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from pagetext_retriever.extract.docx.equations import equation_html
from pagetext_retriever.extract.docx.parts import R, WordPart, is_on, local, number, within
from pagetext_retriever.extract.zipped import Element

_BULLETS = {"buNone": "", "buChar": "ul", "buBlip": "ul", "buAutoNum": "ol"}


def text_html(shape: Element, part: WordPart, list_styles: Sequence[Element] = ()) -> str:
    """`list_styles` say which levels have bullets, the nearest first."""
    html: list[str] = []
    lists: list[tuple[int, str]] = []
    for paragraph in shape.iterfind("{*}txBody/{*}p"):
        if not (line := line_html(paragraph, part)):
            continue
        own = paragraph.findall("{*}pPr")
        level = number(own[0].get("lvl")) if own else 0
        said = [*own, *(each for style in list_styles for each in style.iterfind(f"{{*}}lvl{level + 1}pPr"))]
        bullet = next((child for each in said for child in each if local(child) in _BULLETS), None)
        tag = "" if bullet is None else _BULLETS[local(bullet)]
        while lists and (not tag or lists[-1][0] > level or (lists[-1][0] == level and lists[-1][1] != tag)):
            html.append(f"</li></{lists.pop()[1]}>")
        if bullet is None or not tag:
            html.append(f"<p>{line}</p>")
        elif lists and lists[-1][0] == level:
            html.append(f"</li><li>{line}")
        else:
            lists.append((level, tag))
            start = number(bullet.get("startAt"), 1)
            html.append(f"<{tag}" + f' start="{start}"' * (start != 1) + f"><li>{line}")
    return "".join(html) + "".join(f"</li></{tag}>" for _, tag in reversed(lists))


def line_html(paragraph: Element, part: WordPart) -> str:
    html = []
    for (link, tags), runs in groupby(within(paragraph, "r", "fld", "br", "oMath"), lambda run: _look(run, part)):
        text = "".join(map(_run_html, runs))
        for tag in tags if text.strip() else ():
            text = f"<{tag}>{text}</{tag}>"
        html.append(f'<a href="{escape(link)}">{text}</a>' if link else text)
    return "".join(html).strip()


def table_html(table: Element, part: WordPart) -> str:
    has_header = any(is_on(each.get("firstRow")) for each in table.iterfind("{*}tblPr"))
    html = []
    for at, row in enumerate(table.iterfind("{*}tr")):
        tag = "th" if has_header and at == 0 else "td"
        html.append("<tr>")
        for cell in row.iterfind("{*}tc"):
            if not is_on(cell.get("hMerge")) and not is_on(cell.get("vMerge")):
                spans = {"colspan": number(cell.get("gridSpan")), "rowspan": number(cell.get("rowSpan"))}
                attributes = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
                lines = (line_html(paragraph, part) for paragraph in cell.iterfind("{*}txBody/{*}p"))
                html.append(f"<{tag}{attributes}>{'<br>'.join(filter(None, lines))}</{tag}>")
        html.append("</tr>")
    return f"<table>{''.join(html)}</table>"


def _run_html(run: Element) -> str:
    if local(run) == "oMath":
        return equation_html(run)
    return "<br>" if local(run) == "br" else escape(run.findtext("{*}t") or "")


def _look(run: Element, part: WordPart) -> tuple[str, list[str]]:
    """Its link, if that leads out of the file, and its tags."""
    if (said := run.find("{*}rPr")) is None:
        return "", []
    link = next((part.target(each.get(R + "id")) for each in said.iterfind("{*}hlinkClick")), "")
    raised = said.get("baseline", "0")
    tags = {
        "strong": is_on(said.get("b")),
        "em": is_on(said.get("i")),
        "s": said.get("strike", "noStrike") != "noStrike",
        "sub" if raised.startswith("-") else "sup": raised not in ("0", "0%"),
    }
    return link if ":" in link else "", [tag for tag, is_set in tags.items() if is_set]
