"""Sites that offer a link's words at another public address. `table.py` lists them."""
