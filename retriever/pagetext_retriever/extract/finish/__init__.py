"""What every kind of document ends with: sanitising, and the formats."""
