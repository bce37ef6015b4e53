"""Starts servers: in one process, or as programs under supervisor."""

import gc

# Collect garbage less often: imports and batches make many thousands of objects, and hardly any cycles.
gc.set_threshold(20_000)
