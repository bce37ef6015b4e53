"""Spreadsheets. Each format's reader gives rows of text, and `tables.py` makes the article."""
