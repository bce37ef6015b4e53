"""`auto_tags`: a few names from one vocabulary, by the votes of an article's words."""

import os

# The products here are too small to share out, and numpy's idle threads would spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
