"""The routes, with one thin file for each protocol."""
