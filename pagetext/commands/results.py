"""The result for each URL or file that a command is given, and what the user is told of it."""

import mimetypes
import re
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from tqdm import tqdm

from pagetext.commands.api import Api
from pagetext.commands.inputs import address_of
from pagetext.commands.terminal import as_line
from pagetext_common.errors import SetupError
from pagetext_common.files import read_bytes
from pagetext_frontend.model.schemas import Failed, Result

_URL_LIST = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+https?://\S++)++\s*", re.IGNORECASE)


async def results(
    api: Api, inputs: Sequence[str | Path], formats: list[str], url: str | None, *, pictures: str
) -> AsyncIterator[tuple[int, Result]]:
    """Each input's result, with its index, as it is ready."""
    places = [index for index, source in enumerate(inputs) if isinstance(source, str)]
    for index, source in enumerate(inputs):
        if isinstance(source, Path):
            yield index, await _from_file(api, source, formats, url, pictures)
    async for number, result in api.articles([str(inputs[index]) for index in places], formats, pictures=pictures):
        yield places[number], result


async def _from_file(api: Api, path: Path, formats: list[str], url: str | None, pictures: str) -> Result:
    try:
        document = read_bytes(path)
        if _URL_LIST.fullmatch(document):
            raise SetupError("This is a list of URLs. Give it with --input.")
        content_type = mimetypes.guess_type(path)[0] or ""
        result = await api.extraction(address_of(path, url), content_type, document, formats, pictures)
    except SetupError as error:
        result = Failed(
            url="", status="error", cache="miss", error={"code": "not_read", "message": str(error), "retryable": False}
        )
    result["url"] = as_line(str(path))
    return result


def report(result: Result) -> None:
    """Names a failure, an article from a web archive, or one of which a part is missing."""
    if result["status"] == "ok" and (archived_at := result["article"].get("archived_at")):
        warn(f"{result['url']}: the link is dead: this is a web archive's copy from {archived_at[:10]}.")
    if result["status"] == "error":
        warn(f"{result['url']}: {result['error']['code']}: {result['error']['message']}")
    elif result["status"] == "ok" and (result["article"]["paywalled"] or result["article"]["incomplete"]):
        reason = "it is behind a paywall" if result["article"]["paywalled"] else "later pages are missing"
        warn(f"{result['url']}: only part of the article: {reason}.")


def warn(line: str) -> None:
    tqdm.write(as_line(line), file=sys.stderr)
