"""Readers of what platforms answer. Their rows, with the requests, are in `model/platforms/`."""
