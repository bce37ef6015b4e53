"""From a web page to its article: repair, choose, describe, and tell walls apart."""
