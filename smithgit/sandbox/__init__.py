"""Runs a project's checks with no network, no secrets, and only their workspace to write."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from smithgit import processes
from smithgit.errors import Refusal
from smithgit.processes import Finished, StrPath
from smithgit.sandbox import bubblewrap as backend
from smithgit.sandbox import policy

__all__ = ["Finished", "require", "run"]


def require() -> None:
    """Refuse unless a command really runs in the sandbox on this machine."""
    with tempfile.TemporaryDirectory(prefix="smith-probe-") as empty:
        probe = run("true", empty, empty, timeout=30)
    if probe.status:
        cause = probe.tail.strip().partition("\n")[0] or f"status {probe.status}"
        raise Refusal(f"the sandbox does not work here ({cause})", backend.REMEDY)


def run(
    command: str,
    workspace: StrPath,
    cwd: StrPath = ".",
    timeout: float | None = None,
    log: StrPath | None = None,
    readable: Sequence[StrPath] = (),
) -> Finished:
    """Run a shell command in ``cwd``, which is absolute or starts at the workspace."""
    program = shutil.which(backend.PROGRAM)
    if program is None:
        raise Refusal(f"checks need a sandbox, and {backend.PROGRAM} is missing", backend.REMEDY)
    root = Path(workspace).resolve()
    with tempfile.TemporaryDirectory(prefix="smith-", ignore_cleanup_errors=True) as folder:
        private = Path(folder).resolve()
        rules = policy.draw_up(command, root, private, readable)
        words = [program, *backend.arguments(rules, root / cwd), "/bin/sh", "-c", command]
        return processes.run(words, root, policy.environment(private), timeout=timeout, log=log)
