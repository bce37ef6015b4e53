"""What every kind of document ends with: from its draft to the article."""
