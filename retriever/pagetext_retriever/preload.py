"""Imported once by the process that extractors are forked from, so that they start at once and share its memory."""

import gc
import importlib
import logging
import warnings

# What the parsing libraries say is about one page, and quotes it.
warnings.simplefilter("ignore")
logging.disable()

importlib.import_module("pagetext_retriever.extract.pipeline")
importlib.import_module("pagetext_retriever.work")
gc.freeze()
