"""The public API. It never fetches a page and never imports an extractor."""
