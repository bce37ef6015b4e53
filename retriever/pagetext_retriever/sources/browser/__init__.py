"""Pages that need their scripts run, in a Chromium that has no network of its own."""
