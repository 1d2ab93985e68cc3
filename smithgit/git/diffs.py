"""Which paths commits changed, for many commits from one git call."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from smithgit.git.program import Git


def changed_paths(
    git: Git, commits: Iterable[str], paths: Collection[str] = ()
) -> dict[str, list[str]]:
    """Each of ``commits`` is an id, or an id and the parent to compare it with."""
    diff = ("diff-tree", "--stdin", "--root", "-r", "-z", "--raw", "--ignore-submodules=none")
    request = "".join(f"{commit}\n" for commit in commits).encode()
    fields = iter(git.fields("--literal-pathspecs", *diff, "--", *paths, stdin=request))
    changed: dict[str, list[str]] = defaultdict(list)
    for field in fields:
        if not field.startswith(":"):
            names = changed[field]
        else:
            names.append(next(fields))
    return changed
