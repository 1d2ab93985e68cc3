"""Workflows: markers, phases, artifacts, merges and the trace."""
