"""Readers for MIME files: mail, and pages that a browser saved."""
