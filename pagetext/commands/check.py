"""`pagetext check`: do the sources that once broke still give their articles?"""

import unicodedata
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from pagetext.commands.api import connect
from pagetext.commands.terminal import as_line
from pagetext_common.files import Table, Text, read_toml
from pagetext_frontend.model.schemas import Result

_QUOTES = str.maketrans("‘’“”", "''\"\"")


class CheckedSource(Table):
    url: Text
    note: Text
    contains: Annotated[list[Text], BeforeValidator(lambda v: [v] if isinstance(v, str) else v), Field(min_length=1)]


class _SourceList(Table):
    sources: list[CheckedSource] = Field(min_length=1)


async def check(path: Path, server: str | None) -> int:
    sources = read_toml(path, _SourceList).sources
    async with connect(server, afresh=True) as api:
        results = api.articles([source.url for source in sources], ["text"])
        reasons = {index: _reason(sources[index], result) async for index, result in results}
    rows = [["RESULT", "URL", "NOTE", "REASON"]]
    for index, source in enumerate(sources):
        cells = (source.url, " ".join(source.note.split()), reasons[index])
        rows.append(["red" if reasons[index] else "green", *map(as_line, cells)])
    widths = [min(max(map(len, column)), 70) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    red = sum(map(bool, reasons.values()))
    print(f"{len(sources) - red} green, {red} red")
    return 1 if red else 0


def _reason(source: CheckedSource, result: Result) -> str:
    if result["status"] != "ok":
        return f"{result['error']['code']}: {result['error']['message']}" if result["status"] == "error" else "pending"
    text = _fold(f"{result['article']['title'] or ''} {result['article']['text']}")
    missing = [f'"{" ".join(phrase.split())}"' for phrase in source.contains if _fold(phrase) not in text]
    return f"missing {', '.join(missing)}" if missing else ""


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_QUOTES).casefold().split())
