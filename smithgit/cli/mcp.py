"""`mcp`."""

import gc


def mcp() -> None:
    """Serve a conductor over MCP, on stdio. It reads, drafts and proposes; you decide."""
    gc.disable()  # the SDK is slow to import, and holds no garbage to search for
    from smithgit.mcp import conductor

    conductor.serve()
