"""Rebuilds the model that chooses blocks."""
