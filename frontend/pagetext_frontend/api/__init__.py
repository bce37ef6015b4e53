"""The routes and their schemas, with one thin file for each protocol."""
