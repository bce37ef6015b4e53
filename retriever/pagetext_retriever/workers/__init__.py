"""The extractor processes, and their task."""
