"""The result for each link or file that a command is given."""

from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pagetext.commands.api import Api, failed
from pagetext.commands.export_text import best_result
from pagetext.commands.inputs import Source
from pagetext.commands.lists.link import Link
from pagetext.commands.saved_files import file_result
from pagetext_frontend.model.schemas import Result


class Read(NamedTuple):
    place: int
    result: Result
    why_from_export: str = ""
    """What is wrong with the link, if the article is the text that an export kept."""


async def results(
    api: Api, sources: Mapping[int, Source], formats: list[str], url: str | None, *, pictures: str
) -> AsyncIterator[Read]:
    """As they are ready. The sources are by their places among the inputs."""

    async def of_link(place: int, link: Link, result: Result) -> Read:
        if result["status"] == "ok":
            result["article"]["title"] = result["article"]["title"] or link.title or None
        return Read(place, *await best_result(api, link, result, formats, pictures))

    links: list[tuple[int, Link]] = []
    for place, source in sources.items():
        if isinstance(source, Path):
            yield Read(place, await file_result(api, source, formats, url, pictures))
        elif source.refusal:
            yield await of_link(place, source, failed(source.url, "invalid_url", source.refusal))
        else:
            links.append((place, source))
    async for number, result in api.articles([link.url for _, link in links], formats, pictures=pictures):
        yield await of_link(*links[number], result)
