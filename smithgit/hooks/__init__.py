"""The ways in for agent clients and git: one process for each event."""
