"""Bytes in, article out, with no network."""
