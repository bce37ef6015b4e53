"""The canonical link, the lead image and the icon."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from pagetext_common.urls import resolve
from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.linked import LinkedData
from pagetext_retriever.extract.html.metadata.visible import Visible, label_of

_MAX_LENGTH = 4000
_NO_PICTURE = re.compile(
    r"(?<![a-z])(?:(?:site)?logo|(?:fav)?icon|g?avatar|gravatar|placeholder|spacer|blank|sprite)(?![a-z])",
    re.IGNORECASE,
)


def find_canonical(head: Head, base: str) -> str | None:
    return next(_resolved(base, head.links("canonical") + head.addresses("og:url")), None)


def find_favicon(head: Head, base: str) -> str | None:
    return next(_resolved(base, head.links("icon apple-touch-icon apple-touch-icon-precomposed")), None)


def find_image(head: Head, linked: LinkedData, visible: Visible, base: str) -> str | None:
    candidates = chain(
        head.addresses("og:image og:image:secure_url og:image:url"),
        _linked_images(linked),
        head.addresses("twitter:image twitter:image:src"),
        head.links("image_src"),
        _shown_images(visible),
    )
    return next((url for url in _resolved(base, candidates) if not _NO_PICTURE.search(url.rpartition("/")[2])), None)


def _linked_images(linked: LinkedData) -> Iterator[str]:
    for image in linked.values("image") + linked.values("thumbnailUrl"):
        address = image.get("url") or image.get("contentUrl") if isinstance(image, dict) else image
        if isinstance(address, str):
            yield address.encode(errors="ignore").decode()


def _shown_images(visible: Visible) -> Iterator[str]:
    for image in islice((element for element, _ in visible.near if element.tag == "img"), 8):
        sizes = (image.get(side, "").removesuffix("px") for side in ("width", "height"))
        small = any(size.isdecimal() and len(size) < 4 and int(size) < 150 for size in sizes)
        link = image.getparent()
        leads_home = link is not None and link.get("href") == "/"
        if not (small or leads_home or _NO_PICTURE.search(label_of(image)) or visible.is_elsewhere(image)):
            yield from (image.get(name, "") for name in ("data-src", "data-lazy-src", "src"))


def _resolved(base: str, references: Iterable[str]) -> Iterator[str]:
    return filter(None, (resolve(base, reference) for reference in references if len(reference) <= _MAX_LENGTH))
