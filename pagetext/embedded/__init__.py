"""What stands in for nginx when everything runs in one process."""
