"""Which pages show a stored picture. A purge of pages takes it only with the last of them."""

from dataclasses import replace

from pagetext_common.urls import address_of, digest
from pagetext_retriever.model.records import Record, Showing

# Each new page has the picture written again. One that more pages show is the site's own, and goes with its host.
_MOST_PAGES = 50
_EVERY_PAGE = Showing([], [])
_EARLIER = 1e-5


def with_showing(key: str, picture: Record, showing: Showing) -> Record | None:
    """None if the record says that already."""
    first = Showing(sorted({*picture.addresses} - {digest(address_of(key))}), picture.purges)
    known = list(picture.shown_by) or [first]
    same = next((each for each in known if each.addresses == showing.addresses), None)
    if same and same.is_gone == showing.is_gone and {*showing.purges} <= {*same.purges}:
        return None
    if not same and len(known) >= _MOST_PAGES:
        if _EVERY_PAGE in known:
            return None
        showing = _EVERY_PAGE
    # Of two records of a picture the earlier stays, and this one must win over its own older object.
    return replace(
        picture, shown_by=[*(each for each in known if each is not same), showing], turn=picture.turn - _EARLIER
    )
