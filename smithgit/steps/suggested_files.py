"""Suggests the files to start a step from. The index is used only if it can answer in time."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from smithgit.git.checkout import Checkout

FILES = 4
AT_ONCE = 5  # files to parse while somebody waits for `next`
ANY = 1 << 30
MAX_NAMED = 8
COLD = "If you do not know which files to read, run `git smith navigate` with a few words."


def named(checkout: Checkout, text: str) -> list[str]:
    """List the existing files that a task or a plan names, in its order."""
    words = (word.rstrip(".") for word in re.findall(r"[\w@./-]+", text))
    paths = dict.fromkeys(os.path.normpath(word) for word in words if "." in word or "/" in word)
    inside = (path for path in paths if not path.startswith(("/", "../")))
    return [path for path in inside if os.path.isfile(f"{checkout.root}/{path}")][:MAX_NAMED]


def for_step(checkout: Checkout, task: str, effort: int, first: Sequence[str] = ()) -> str:
    """List the files to start from. ``effort`` is how many new files may be parsed first."""
    found = None
    if effort > AT_ONCE or os.path.isdir(f"{checkout.local_dir}/index"):
        from smithgit.index import navigate, view

        found = view.consult_if_warm(
            checkout, lambda index: navigate.first_few(index, task, FILES), effort
        )
    if found is None and not first:
        return COLD
    # A named file gets no line ranges: words seldom show where new code or text belongs.
    others = (each.text() for each in found or () if each.path not in first)
    shown = [*first, *others][: max(FILES, len(first))]
    return "\n".join(["Start from:", *(f"- {line}" for line in shown)]) if shown else ""
