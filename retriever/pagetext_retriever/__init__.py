"""Fetches a page once, extracts it, and keeps the best copy."""
