"""Where a document comes from. All that touches the network is here."""
