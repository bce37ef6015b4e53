"""Starts servers: in one process, or as programs under supervisor."""
