"""The agent clients' own settings, and our entries in them."""
