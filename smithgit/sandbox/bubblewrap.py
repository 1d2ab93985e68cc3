"""The sandbox on Linux."""

from __future__ import annotations

import os
from pathlib import Path

from smithgit import files
from smithgit.sandbox.policy import Policy

PROGRAM = "bwrap"
REMEDY = (
    "install the bubblewrap package (such as: sudo apt install bubblewrap), "
    "and let it create user namespaces"
)
# Root would keep its capabilities, and with them could undo the mounts.
ISOLATION = "--unshare-all --cap-drop ALL --die-with-parent --new-session".split()
SYSTEM = "--ro-bind / / --dev /dev --proc /proc".split()


def arguments(policy: Policy) -> list[str]:
    mounts = {path: ["--tmpfs"] for path in policy.hidden}
    mounts |= {path: ["--ro-bind", str(path)] for path in policy.readable}
    mounts |= {path: ["--bind", str(path)] for path in policy.writable}
    # A read-only mount does not stop a connection, so each socket in sight is covered.
    mounts |= {path: ["--ro-bind", os.devnull] for path in _sockets() if policy.shows(path)}
    words = [*ISOLATION, *SYSTEM]
    for path in sorted(mounts):
        words += [*mounts[path], str(path)]
    for path in policy.hidden:
        words += ["--remount-ro", str(path)]
    return words


def _sockets() -> set[Path]:
    """The host's sockets that are files. The others stay behind in its network namespace."""
    rows = os.fsdecode(files.read("/proc/net/unix") or b"").split("\n")
    names = {row[row.index(" /") + 1 :] for row in rows if " /" in row}
    return {Path(name).resolve() for name in names if os.path.exists(name)}
