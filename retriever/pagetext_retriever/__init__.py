"""Fetches a page once and extracts it once. Stores nothing."""
