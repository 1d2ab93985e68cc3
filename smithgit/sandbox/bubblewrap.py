"""The sandbox on Linux."""

from __future__ import annotations

import os
from pathlib import Path

from smithgit.sandbox.policy import Policy

PROGRAM = "bwrap"
REMEDY = (
    "install the bubblewrap package (such as: sudo apt install bubblewrap), "
    "and let it create user namespaces"
)
ISOLATION = "--unshare-all --cap-drop ALL --die-with-parent --new-session".split()
SYSTEM = "--ro-bind / / --dev /dev --proc /proc".split()


def arguments(policy: Policy, cwd: Path) -> list[str]:
    hidden = [*policy.hidden, *filter(Path.is_dir, [Path("/run")])]
    mounts = {path: ["--tmpfs", str(path)] for path in hidden}
    mounts |= {path: ["--ro-bind", str(path), str(path)] for path in policy.readable}
    mounts |= {path: ["--bind", str(path), str(path)] for path in policy.writable}
    words = [*ISOLATION, *SYSTEM]
    for path in sorted(mounts):
        words += mounts[path]
    for path in hidden:
        words += ["--remount-ro", str(path)]
    return [*words, "--chdir", os.fspath(cwd), "--"]
