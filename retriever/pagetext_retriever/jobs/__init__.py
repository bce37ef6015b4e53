"""One job for each page: claims, gates, retries, and which copy to keep."""
