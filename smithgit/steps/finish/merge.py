"""Merges a workflow into its target in this clone, wholly or not at all.

It is a real `git merge` in a real worktree, so that the project's hooks, merge drivers and signing
apply as they would for a person. What can be foreseen is refused before anything changes.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from smithgit import files
from smithgit.errors import Refusal
from smithgit.git import diffs, refs, unsaved
from smithgit.git.checkout import HEADS, Checkout
from smithgit.git.program import Git, GitError
from smithgit.git.refs import Swap
from smithgit.steps import changes, committing
from smithgit.wording import listed
from smithgit.workflow import janitor, markers, trailers
from smithgit.workflow.branches import Branches
from smithgit.workflow.markers import Marker
from smithgit.workflow.merges import Fate
from smithgit.workflow.survey import Workflow


class Merged(NamedTuple):
    commit: str
    worktree: str | None  # where the target is checked out now
    unchecked: bool  # the target had moved on, so the result is a tree that no check has seen


def merge(checkout: Checkout, workflow: Workflow, title: str, squash: bool) -> Merged:
    """Merge the branch that is checked out here, and archive its workflow."""
    marker, tip = workflow.marker, workflow.tip
    assert tip
    branches = Branches(checkout)
    holder = holder_of(checkout, marker.target)
    onto = next(iter(branches.targets(marker.target)), None)
    place = holder or checkout
    incoming: set[str] = set()
    if onto:
        if branches.latest(marker.target) != onto:
            raise Refusal(f"{marker.target} is behind its remote", "pull into it first")
        incoming = _foresee(place, marker, onto, tip)
        if squash:
            _require_current(branches, marker, onto, tip)
    elif holder or branches.configured_trunk() not in (None, marker.target):
        raise Refusal(f"there is no branch {marker.target} to merge into", "fetch or create it")

    message = f"{title}\n\n{trailers.WORKFLOW}: {marker.branch}"
    try:
        if holder:
            _commit(holder, tip, message, squash, incoming)
        elif onto:
            with _visiting(branches, marker, onto):
                _commit(checkout, tip, message, squash, incoming)
        else:
            _found(checkout, marker, tip, message if squash else None)
    except GitError as failure:
        raise Refusal(f"nothing was merged: {failure.cause}", failure.hint) from None

    commit = checkout.git("rev-parse", "--verify", HEADS + marker.target)
    if latest := markers.get(checkout, marker.branch):  # unless a hook has archived it already
        fate = Fate("merged", tip, commit, commit if squash else None)
        janitor.close(Branches(checkout), workflow._replace(marker=latest, fate=fate), "merged")
    stays = bool(holder) or checkout.git_dir == checkout.common_dir
    if not stays:  # a linked worktree that kept the target would lock the main one out of it
        _switch(checkout, marker.branch)
    unchecked = bool(onto and not refs.is_ancestor(checkout, onto, tip))
    return Merged(commit, place.root if stays else None, unchecked)


def holder_of(checkout: Checkout, target: str) -> Checkout | None:
    """The worktree that has the target checked out."""
    holder = next((each for each in checkout.worktrees() if each.branch() == target), None)
    if holder and (holder.operation() or not holder.attached_branch()):
        busy = f"a {holder.operation() or 'bisect'} is in progress on {target} in {holder.root}"
        raise Refusal(busy, "conclude or abort it first")
    return holder


def _foresee(place: Checkout, marker: Marker, onto: str, tip: str) -> set[str]:
    """The paths that the merge changes. Refuses if it would conflict, or overwrite work."""
    target = marker.target
    trial = diffs.try_merge(place.git, onto, tip)
    if not trial.is_clean:
        source = target if refs.resolve(place, HEADS + target) else onto[:12]
        raise Refusal(
            f"{marker.branch} conflicts with {target} in {listed(trial.conflicts)}",
            f"resolve that on this branch with: {shlex.join(['git', 'merge', source])}",
        )
    if not (incoming := set(diffs.between(place.git, onto, trial.tree, changes.SUBMODULES))):
        raise Refusal(f"{marker.branch} would change nothing in {target}", "run: git smith cancel")
    # Git itself would overwrite ignored files, and a squash would commit whatever is staged.
    written = incoming.union(diffs.between(place.git, "HEAD", onto, changes.SUBMODULES))
    if at_risk := list(changes.staged(place)) or unsaved.in_the_way(place, sorted(written)):
        raise Refusal(
            f"uncommitted work in {place.root} is in the way of the merge: {listed(at_risk)}",
            "commit it, stash it or move it away",
        )
    return incoming


def _require_current(branches: Branches, marker: Marker, onto: str, tip: str) -> None:
    """A squash onto a diverged target would pass the remote's newer commits off as this work."""
    checkout = branches.checkout
    fork = checkout.git("merge-base", tip, *branches.targets(marker.target))
    if not refs.is_ancestor(checkout, fork, onto):
        raise Refusal(
            f"{marker.target} lacks commits that {marker.branch} has from the remote",
            f"pull them into {marker.target} first",
        )


def _commit(place: Checkout, tip: str, message: str, squash: bool, incoming: set[str]) -> None:
    before = place.head()
    worded = ("--quiet", "--no-edit", "--cleanup=whitespace", f"--message={message}")
    try:
        with committing.through_hooks(place) as git:
            if squash:
                git("merge", "--quiet", "--no-autostash", "--squash", "--ff", "--no-commit", tip)
                git("commit", *worded)
            else:
                git("merge", "--no-autostash", "--no-squash", "--no-ff", "--commit", *worded, tip)
    finally:
        if place.head() == before:  # a hook or the signing said no, or the person pressed Ctrl-C
            _back_out(place, incoming)


def _back_out(place: Checkout, incoming: set[str]) -> None:
    """`merge --abort` fails once a hook has formatted a file, and drops edits that one staged."""
    staged = changes.staged(place)
    on_disk = (path for path in staged if os.path.lexists(f"{place.root}/{path}"))
    unsaved.overwrite(place, "HEAD", [path for path in on_disk if path in incoming])
    others = {path: each.committed for path, each in staged.items() if path not in incoming}
    changes.set_entries(place.git, others)
    place.git("reset", "--quiet", "--merge")  # for deleted files, and outside a sparse checkout


@contextmanager
def _visiting(branches: Branches, marker: Marker, onto: str) -> Iterator[None]:
    """Check the target out, and go back if nothing comes of it."""
    checkout, target = branches.checkout, marker.target
    if borrowed := not branches.local(target):
        copy = next(ref for ref in branches.target_refs(target) if ref in branches.commits)
        checkout.git("branch", "--quiet", "--", target, copy)
    try:
        _switch(checkout, target)
        yield
    finally:
        if refs.resolve(checkout, HEADS + target) == onto:
            _switch(checkout, marker.branch)
            if borrowed:
                checkout.git("branch", "--quiet", "-D", "--", target)


def _found(checkout: Checkout, marker: Marker, tip: str, squash_message: str | None) -> None:
    """Create the target: the first workflow of an empty repository has nothing to merge with."""
    target = HEADS + marker.target
    if not squash_message:
        refs.swap(checkout, [Swap(target, None, tip)], f"smith: merge {marker.branch}")
        _switch(checkout, marker.target)
        return
    checkout.git("symbolic-ref", "HEAD", target)
    try:
        checkout.git("commit", "--quiet", "--cleanup=whitespace", f"--message={squash_message}")
    finally:
        if not checkout.head():
            checkout.git("symbolic-ref", "HEAD", HEADS + marker.branch)


def _switch(checkout: Checkout, branch: str) -> None:
    # Git spares the folder that it was started in, which the person's shell may be in too.
    here = os.path.realpath(os.getcwd())
    git = Git(here) if files.is_within(here, checkout.root) else checkout.git
    try:
        git("switch", "--quiet", "--no-guess", "--", branch)
    except GitError:
        if checkout.attached_branch() != branch:  # else only a post-checkout hook has failed
            raise
