"""The lasting copy of every article, in an object store that all retrievers share."""
