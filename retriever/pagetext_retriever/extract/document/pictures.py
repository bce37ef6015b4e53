"""A document's pictures."""

from pagetext_common.article import Picture
from pagetext_retriever.extract.document.tree import Node

LARGEST, LARGEST_TOGETHER = 256 << 10, 1 << 20
"""Of data: pictures, in characters. Larger ones would outweigh the article in every cache and answer."""


def pictures_of(root: Node) -> tuple[Picture, ...]:
    """Those on the web, in order. One that is shown twice is listed twice, since its alt text may differ."""
    shown = (img for img in root.nodes("img") if ' src="data:' not in img.attributes)
    return tuple(Picture(img.get("src"), img.get("alt")) for img in shown)
