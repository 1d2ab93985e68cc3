"""Keeps the temporary folders of runs and proofs in one place, which the sandbox hides."""

from __future__ import annotations

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from smithgit.support.errors import SmithError


def parent() -> Path:
    path = Path(tempfile.gettempdir()).resolve() / f"smith-{os.getuid()}"
    with suppress(FileExistsError):
        path.mkdir(mode=0o700)
    found = path.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
        raise SmithError(f"{path} is not a folder of yours", "set TMPDIR to a folder of your own")
    return path


def folder(prefix: str, inside: str | None = None) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory("", prefix, inside or parent(), ignore_cleanup_errors=True)
