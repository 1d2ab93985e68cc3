"""The ways in over MCP: the conductor's tools, and the resident gate."""
