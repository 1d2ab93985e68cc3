"""Keeps a workflow's uncommitted files in git's stash while its worktree is on another branch."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from smithgit.gate.rule import is_own
from smithgit.git import diffs, refs, stash, worktree
from smithgit.git.checkout import HEADS, Checkout
from smithgit.git.program import GitError
from smithgit.support import lock
from smithgit.support.errors import Refusal, SmithError
from smithgit.workflow import markers

MESSAGE = "set aside by smithgit"


def way_back(branch: str) -> str:
    return shlex.join(["git", "smith", "next", "--resume", branch])


@contextmanager
def leaving(checkout: Checkout, destination: str) -> Iterator[None]:
    """Stash the uncommitted files for a switch of branch, and put them back if that fails."""
    branch = checkout.attached_branch()
    dirty = checkout.git.status(submodules="all")
    # The setup that `init` drafted belongs to no branch, and every branch needs it.
    setup = {path for letters, path in dirty if letters in ("??", " M") and is_own(path)}
    if setup and (head := checkout.head()):
        setup -= {*diffs.between(checkout.git, head, destination)}
    if len(dirty) > len(setup):
        try:
            stash.push(checkout.git, MESSAGE, setup)
        except GitError as failure:
            cause = f"git cannot stash the uncommitted files of {branch}: {failure.cause}"
            raise SmithError(cause, "commit them, or use another worktree") from None
    try:
        yield
    except BaseException:
        if checkout.attached_branch() == branch:
            restore(checkout)
        raise


def waiting(checkout: Checkout, branch: str | None) -> stash.StashEntry | None:
    """The files that were last set aside from this branch, under any name that it has had."""
    ours = [each for each in stash.entries(checkout.git) if each.subject.endswith(MESSAGE)]
    if not (ours and branch):
        return None
    marker = markers.get(checkout, branch)
    subjects = {
        f"On {name}: {MESSAGE}" for name in (branch, *(marker.former_names if marker else ()))
    }
    return next((each for each in ours if each.subject in subjects), None)


def restore(checkout: Checkout) -> str | None:
    """Bring back the files that were set aside from this branch. Returns what to tell the user."""
    if not (entry := waiting(checkout, checkout.attached_branch())) or checkout.operation():
        return None
    by_hand = (
        f"Uncommitted files of this branch are still set aside. Run: git stash pop '{entry.name}'"
        " (or drop it, if you have them already)"
    )
    if entry.head != checkout.head():  # they may conflict with the newer commits
        return by_hand
    try:
        stash.pop(checkout.git, entry)
    except GitError as failure:
        return f"{failure.cause}\n{by_hand}"
    return f"Restored the uncommitted files of {checkout.attached_branch()}."


def switch(checkout: Checkout, branch: str) -> None:
    """Switch to a workflow's branch, and set this branch's uncommitted files aside."""
    with lock.exclusive(checkout):
        if branch == checkout.branch():
            return
        tip = refs.resolve(checkout, HEADS + branch)
        if not (tip and markers.get(checkout, branch)):
            raise SmithError(f"there is no workflow on {branch}", "see: git smith list")
        if operation := checkout.operation():
            raise Refusal(f"a {operation} is in progress", "conclude it first")
        if other := checkout.worktree_on(branch):
            there = f"run: cd {shlex.quote(other.root)}"
            raise Refusal(f"{branch} is checked out in another worktree", there)
        with leaving(checkout, tip):
            worktree.switch(checkout.git, branch)
