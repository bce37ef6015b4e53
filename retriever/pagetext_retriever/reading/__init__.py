"""The read step of a job: from a site or a snapshot, through an extractor, to a result."""
