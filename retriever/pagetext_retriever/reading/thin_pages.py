"""Which to read of a thin page: what its scripts draw, or what the site sent."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from pagetext_common.errors import PageError
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.sources.browser.rendering import Browsers
from pagetext_retriever.sources.web import Web

Measure = Callable[[Document], Awaitable[int]]

_ENOUGH_CHARACTERS = 500
# A page with more text than this is no stub, wherever its scripts send the reader.
_LONGEST_STUB = 200


async def fuller(
    sent: Document, characters: int, browsers: Browsers, web: Web, ticket: Ticket, measure: Measure
) -> Document | Redirect:
    """`characters` are those of the article in `sent`. With none, whatever the browser finds is the answer."""
    validators, web.validators = web.validators, Validators()  # A shell stays the same while its article changes.
    try:
        drawn = await browsers.render(sent, web, ticket, partial(_is_enough, measure, characters))
        if isinstance(drawn, Redirect):
            is_better = characters <= _LONGEST_STUB
        else:
            drawn = replace(drawn, referrer_policy=sent.referrer_policy)
            is_better = not characters or await measure(drawn) > characters
    except PageError:
        if not characters:
            raise
        return sent
    if is_better:
        web.steps[sent.url] = drawn
        return drawn
    web.validators = validators
    return sent


async def _is_enough(measure: Measure, before: int, copy: Document) -> bool:
    return await measure(copy) > max(before, _ENOUGH_CHARACTERS - 1)
