"""Stored pictures: finding them in an article, and pointing it at signed addresses on this server."""
