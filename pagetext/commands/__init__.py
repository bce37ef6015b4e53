"""The commands that are not servers."""
