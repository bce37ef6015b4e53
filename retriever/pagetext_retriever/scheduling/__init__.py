"""Fair semaphores, at which work waits for a host, a fetch slot, an extractor or a browser."""
