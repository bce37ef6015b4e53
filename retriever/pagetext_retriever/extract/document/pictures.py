"""The limits on a document's own pictures."""

LARGEST, LARGEST_TOGETHER = 256 << 10, 1 << 20
"""Of data: pictures, in characters. Larger ones would outweigh the article in every cache and answer."""
