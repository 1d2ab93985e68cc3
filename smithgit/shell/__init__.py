"""Reads a shell command into its effects, without running it. Knows nothing of policy."""
