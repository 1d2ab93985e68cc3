"""Specs, plans and tasks, in our dialect and in those of four other tools."""
