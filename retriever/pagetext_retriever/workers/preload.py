"""Imported once by the process that extractors are forked from, so that they start at once and share its memory."""

import gc
import importlib
import logging
import warnings

# What the parsing libraries say is about one page, and quotes it.
warnings.simplefilter("ignore")
logging.disable()
gc.set_threshold(50_000)  # A page makes many small objects, and nearly all live until it is done.

for module in ("workers.serving", "workers.task", "extract.html.reader", "tags.votes"):
    importlib.import_module(f"pagetext_retriever.{module}")
importlib.import_module("pagetext_retriever.extract.html.choose.model").shipped()
importlib.import_module("pagetext_retriever.extract.finish.article")
importlib.import_module("pagetext_retriever.extract.finish.language").language_model()
importlib.import_module("pagetext_retriever.tags.words").word_table()
gc.freeze()
