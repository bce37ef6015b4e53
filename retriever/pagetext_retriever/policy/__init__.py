"""The decide step of a job, and when a record is stale. Nothing here does I/O."""
