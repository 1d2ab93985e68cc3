"""`mcp`."""


def mcp() -> None:
    """Serve a conductor over MCP, on stdio. It reads, drafts and proposes; you decide."""
    from smithgit.mcp import conductor  # the SDK takes longer to import than any other command

    conductor.serve()
