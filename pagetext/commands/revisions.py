"""`pagetext get --revision`: one stored copy of a page, or else a list of those that there are."""

from collections.abc import AsyncIterator

from pagetext.commands.api import Api
from pagetext.commands.results import warn
from pagetext_frontend.model.schemas import Failed, Failure, Result


async def revision_result(
    api: Api, url: str, revision: str, formats: list[str], *, pictures: str, has_server: bool
) -> AsyncIterator[tuple[int, Result]]:
    """Yields once, as `results` does for one URL. The list follows the failure that is told of that result."""
    if not has_server:  # This process starts with an empty store, so its only revision is what the site says now.
        [(_, fetched)] = [each async for each in api.articles([url], [])]
        if fetched["status"] != "ok":
            yield 0, fetched
            return
    stored = await api.revisions(url)
    if any(each["revision"] == revision.strip() for each in stored):
        yield 0, await api.revision(url, revision, formats, pictures=pictures)
        return
    if not has_server:
        advice = "Earlier ones are kept only by a server: name it with --server. The site now has:"
    else:
        advice = "The server has:" if stored else "The server has no copy of this page."
    message = f"There is no revision {revision!r}. {advice}"
    error: Failure = {"code": "not_found", "message": message, "retryable": False}
    yield 0, Failed(url=url, status="error", cache="miss", error=error)
    for each in stored:
        facts = f"{each['revision']}  {each['fetched_at']}  {each['word_count']:>6} words"
        warn(f"  {facts}  {'current' if each['current'] else '':7}  {each['title'] or ''}")
