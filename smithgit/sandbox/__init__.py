"""Runs a project's checks with no network, no secrets, and write access only to the workspace."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from smithgit import processes
from smithgit.git.checkout import Checkout
from smithgit.processes import ProcessResult, StrPath
from smithgit.sandbox import bubblewrap, policy, seatbelt
from smithgit.support import temporary
from smithgit.support.errors import Refusal

backend = seatbelt if sys.platform == "darwin" else bubblewrap
SETUP_TRIES = 3  # A mount fails if a socket or a worktree goes away just after it was listed.
# The "entered" file distinguishes a failed check from a sandbox that never started.
ENTER = ': >"$TMPDIR/../entered" && cd "$1" && exec /bin/sh -c "$2"'


def require() -> None:
    """Refuse unless a command really runs in the sandbox on this machine."""
    with temporary.folder("probe-") as empty:
        run("true", empty, timeout=60)


def run(
    command: str,
    workspace: StrPath,
    cwd: StrPath = ".",
    timeout: float | None = None,
    log: StrPath | None = None,
    readable: Sequence[StrPath] = (),
    *,
    trusted: str | None = None,
    secrets: Sequence[Path] = (),
    must_stop: Callable[[int], bool] | None = None,
    copy_of: Checkout | None = None,
) -> ProcessResult:
    """Run a shell command in the sandbox. ``cwd`` is absolute or relative to the workspace.

    A script that the command names by its absolute path is readable even in the home folder. So
    for an agent's command, pass the ``trusted`` commands whose scripts are shown instead.
    The ``secrets`` are files that cannot be read or changed. If the workspace is a ``copy_of`` a
    checkout, that clone is hidden as it is from its own worktrees.
    """
    program = shutil.which(backend.PROGRAM)
    if program is None:
        raise Refusal(f"checks need a sandbox, and {backend.PROGRAM} is missing", backend.REMEDY)
    root = Path(workspace).resolve()
    trusted = command if trusted is None else trusted
    shell = ["/bin/sh", "-c", ENTER, "sh", str((root / cwd).resolve()), command]
    for _ in range(SETUP_TRIES):
        with temporary.folder("") as folder:
            private, substitutes = (Path(folder, name) for name in ("own", "git"))
            private.mkdir()
            substitutes.mkdir()
            rules = policy.build(trusted, root, private, substitutes, readable, secrets, copy_of)
            env = policy.environment(root, private)
            words = [program, *backend.arguments(rules), "--", *shell]
            finished = processes.run(
                words, root, env, timeout=timeout, log=log, must_stop=must_stop
            )
            if finished.timed_out or not finished.status or (private / "entered").exists():
                return finished
    cause = finished.tail.partition("\n")[0] or f"status {finished.status}"
    raise Refusal(f"the sandbox does not work here ({cause})", backend.REMEDY)
