"""What a retriever remembers, in one SQLite file: claims, articles, failures and snapshots."""
