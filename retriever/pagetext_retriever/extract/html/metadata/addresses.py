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
# A host or a folder of avatars, whose files are named by a hash or a number.
_AVATAR = re.compile(
    r"[/._-](?:gr|libr)?avatars?\d*[/.]|/(?:userpics?|profile[-_](?:image|photo|pic|picture)s?)/", re.I
)
_PORTRAIT = re.compile(r"avatar|author|byline")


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
    return next(filter(_is_picture, _resolved(base, candidates)), None)


def _is_picture(url: str) -> bool:
    return not (_NO_PICTURE.search(url.rpartition("/")[2]) or _AVATAR.search(url))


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
        holders = (image, *islice(image.iterancestors("a", "span", "p", "div"), 1))
        portrait = any(_PORTRAIT.search(label_of(holder)) for holder in holders if len(holder) < 4)
        if not (small or leads_home or portrait or _NO_PICTURE.search(label_of(image)) or visible.is_elsewhere(image)):
            yield from (image.get(name, "") for name in ("data-src", "data-lazy-src", "src"))


def _resolved(base: str, references: Iterable[str]) -> Iterator[str]:
    return filter(None, (resolve(base, reference) for reference in references if len(reference) <= _MAX_LENGTH))
