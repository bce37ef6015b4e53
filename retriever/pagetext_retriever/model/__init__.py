"""The values that the other folders share: documents, kinds, records and results."""
