"""The values that every layer shares: options, outcomes, refusals and the schemas of the API."""
