"""What a workflow has changed: on its branch, and in the worktree but not yet committed."""

from __future__ import annotations

from smithgit.files import is_within
from smithgit.gate.rule import is_own
from smithgit.git import commits, diffs
from smithgit.git.checkout import Checkout
from smithgit.git.commits import Commit
from smithgit.git.ids import EMPTY_TREE
from smithgit.workflow.markers import Marker
from smithgit.workflow.survey import Workflow


def dirty(checkout: Checkout) -> dict[str, str]:
    """Each path that differs from HEAD, with git's two status letters. Not ignored files."""
    entries = checkout.git.status("--untracked-files=all")
    return {path: letters for letters, path in entries if not path.endswith("/")}


def uncommitted(checkout: Checkout, marker: Marker) -> list[str]:
    """The dirty paths that are code: neither the workflow's artifacts nor the tool's setup."""
    return [path for path in dirty(checkout) if is_code(marker, path)]


def is_code(marker: Marker, path: str) -> bool:
    return not (is_own(path) or is_within(path, marker.spec_dir))


def fork_point(checkout: Checkout, workflow: Workflow) -> str:
    """What a pull request would be compared with: where the branch last met its target."""
    tip, others = workflow.tip, [*workflow.targets, *filter(None, [workflow.marker.base])]
    return (tip and others and checkout.git.maybe("merge-base", tip, *others)) or EMPTY_TREE


def committed(checkout: Checkout, workflow: Workflow) -> list[str]:
    """The paths that the branch changes."""
    if not workflow.tip:
        return []
    return diffs.between(checkout.git, fork_point(checkout, workflow), workflow.tip)


def history(checkout: Checkout, workflow: Workflow) -> list[Commit]:
    """The branch's own commits, newest first."""
    if not workflow.tip:
        return []
    fork = fork_point(checkout, workflow)
    before = [] if fork == EMPTY_TREE else [f"^{fork}"]
    return commits.select(checkout, workflow.tip, *before)[::-1]
