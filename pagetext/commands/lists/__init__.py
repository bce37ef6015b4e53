"""The lists that `--input` takes: a link on each line, or another reader's export."""
