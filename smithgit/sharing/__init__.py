"""Moves records through a git remote, and lets several machines share one queue."""
