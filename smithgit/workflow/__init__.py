"""Workflows: markers, phases, artifacts, merges and the trace."""

SPECS = ".specify/specs/"
