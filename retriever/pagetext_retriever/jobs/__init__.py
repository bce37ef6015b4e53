"""One job for each page: the queue, and the steps that a job goes through."""
