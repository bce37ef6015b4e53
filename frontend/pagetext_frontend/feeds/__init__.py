"""A feed in, the full-text feed out."""
