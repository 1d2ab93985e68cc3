"""Looks back over the project: where it stands, what it shipped, and what needs attention."""
