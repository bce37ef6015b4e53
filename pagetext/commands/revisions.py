"""`pagetext get --revision`: one stored copy of a page, or else a list of those that there are."""

from collections.abc import AsyncIterator

from pagetext.commands.api import Api, failed
from pagetext.commands.results import Read
from pagetext.commands.terminal import warn


async def revision_result(
    api: Api, url: str, revision: str, formats: list[str], *, pictures: str, has_server: bool
) -> AsyncIterator[Read]:
    """Yields once, as `results` does for one URL. The list follows the failure that is told of that result."""
    if not has_server:  # This process starts with an empty store, so its only revision is what the site says now.
        [(_, fetched)] = [each async for each in api.articles([url], [])]
        if fetched["status"] != "ok":
            yield Read(0, fetched)
            return
    stored = await api.revisions(url)
    if any(each["revision"] == revision.strip() for each in stored):
        yield Read(0, await api.revision(url, revision, formats, pictures=pictures))
        return
    if not has_server:
        advice = "Earlier ones are kept only by a server: name it with --server. The site now has:"
    else:
        advice = "The server has:" if stored else "The server has no copy of this page."
    yield Read(0, failed(url, "not_found", f"There is no revision {revision!r}. {advice}"))
    for each in stored:
        facts = f"{each['revision']}  {each['fetched_at']}  {each['word_count']:>6} words"
        warn(f"  {facts}  {'current' if each['current'] else '':7}  {each['title'] or ''}")
