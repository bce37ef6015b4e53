"""Title, authors and date. What a PDF says of itself is often only what its software filled in."""

import re
from datetime import date

from pagetext_common.article import Metadata
from pagetext_retriever.extract.pdf.blocks import PdfBlock
from pagetext_retriever.extract.pdf.lines import LARGER, same_size
from pagetext_retriever.extract.properties import authors_in, is_junk_title

_TOP = 10
"""The title is among this many blocks, after at most a masthead."""
# What typesetters call a job: a name with its range of pages, or the article's identifier.
_JOB_NAME = re.compile(r"\d ?\.\. ?\+?\d+$|^(?:doi|pii|arxiv): ?\S*\d", re.IGNORECASE)


def describe(
    url: str, info: dict[str, str], blocks: list[PdfBlock], body_size: float
) -> tuple[Metadata, list[PdfBlock]]:
    """The metadata, and the blocks less the title."""
    top = [block for block in blocks[:_TOP] if block.page == blocks[0].page]
    title = info.get("Title", "")
    if is_junk_title(title) or _JOB_NAME.search(title):
        title = _big_line(top, blocks, body_size)
    elif _is_code(title) and _letters(title) not in _letters("".join(block.text for block in top)):
        title = _big_line(top, blocks, body_size) or title
    metadata = Metadata(
        url=url,
        kind="pdf",
        title=title or None,
        authors=authors_in(info.get("Author", "")),
        published=_date(info.get("CreationDate", "")),
    )
    return metadata, _without(title, len(top), blocks) or blocks


def _is_code(title: str) -> bool:
    """Such as a manuscript's number: many digits, and hardly a word."""
    return sum(map(str.isdigit, title)) > 2 and sum(word.isalpha() and len(word) > 1 for word in title.split()) < 2


def _big_line(top: list[PdfBlock], blocks: list[PdfBlock], body_size: float) -> str:
    worded = [
        block
        for block in top
        if sum(map(str.isalpha, block.text)) > 1 and len(block.text) <= 300 and not (block.table or block.listing)
    ]
    biggest = max(worded, key=lambda block: block.size, default=None)
    if biggest is None or biggest.size < LARGER * body_size:
        return ""
    # One of several alike is the heading of a section, unless it has a cover to itself.
    on_cover = blocks[-1].page > biggest.page and sum(block.page == biggest.page for block in blocks) < 6
    alike = sum(same_size(block.size, biggest.size) for block in blocks)
    return biggest.text if alike == 1 or (on_cover and all(len(block.text) < 100 for block in top)) else ""


def _without(title: str, top: int, blocks: list[PdfBlock]) -> list[PdfBlock]:
    if wanted := _letters(title):
        for start in range(top):
            for end in range(start + 1, min(start + 3, top) + 1):
                if _letters("".join(block.text for block in blocks[start:end])) == wanted:
                    return blocks[:start] + blocks[end:]
    return blocks


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def _date(field: str) -> str | None:
    digits = field.removeprefix("D:")
    try:
        day = date.fromisoformat(digits[:10] if digits[4:5] == "-" else digits[:8])
    except ValueError:
        return None
    # The format dates from 1993, and the stroke of New Year is an unset clock.
    return day.isoformat() if 1993 <= day.year <= date.today().year + 1 and digits[4:14] != "0101000000" else None
