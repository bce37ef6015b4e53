"""The command line, and the launchers of both modes."""
