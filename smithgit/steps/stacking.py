"""Finds other workflows' unmerged code below a branch. No review of the branch looks at it."""

from __future__ import annotations

from smithgit.git import commits
from smithgit.git.checkout import Checkout
from smithgit.git.ids import EMPTY_TREE
from smithgit.steps import changes
from smithgit.workflow import SPECS, markers, survey, trailers
from smithgit.workflow.branches import Branches
from smithgit.workflow.survey import Workflow


def below(checkout: Checkout, workflow: Workflow) -> list[str]:
    """The branches of the workflows whose code a merge of this one would bring along."""
    marker, fork = workflow.marker, changes.fork_point(checkout, workflow)
    if not workflow.targets or fork in (EMPTY_TREE, *workflow.targets):
        return []
    names = dict.fromkeys(
        name
        for commit in commits.select(checkout, fork, *(f"^{each}" for each in workflow.targets))
        if any(changes.is_code(marker, p) and not p.startswith(SPECS) for p in commit.paths)
        for name in trailers.values(commit.message, trailers.WORKFLOW)
    )
    return [name for name in names if name != marker.branch and _is_unmerged(checkout, name)]


def _is_unmerged(checkout: Checkout, branch: str) -> bool:
    """Of a workflow that this clone has no record of, nothing is known."""
    if workflow := survey.on_branch(Branches(checkout), branch):
        return workflow.fate.state != "merged"
    closed = (each for each in markers.scan_archive(checkout)[0] if each.branch == branch)
    last = max(closed, key=lambda each: each.closed or "", default=None)
    return bool(last and last.outcome != "merged")
