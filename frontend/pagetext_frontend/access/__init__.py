"""Who may call: keys, rates and callers' addresses."""
