"""From URLs to articles: the batch, the memory cache and the ring of retrievers."""
