"""Each way of asking for articles, as a thin file over the same batch."""
