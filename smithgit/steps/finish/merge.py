"""Merges a workflow into its target in this clone, wholly or not at all.

The merge is made and checked on a detached HEAD in the workflow's own worktree, which has the
project's tools and no uncommitted code. It is a real `git merge`, so hooks, merge drivers and
signing apply. Only then does the target move, in one step. A journal leads back from a kill.
"""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import NamedTuple

from smithgit import config
from smithgit.artifacts.model import Folder
from smithgit.git import diffs, history, index, refs, unsaved, worktree
from smithgit.git.checkout import HEADS, Checkout
from smithgit.git.program import Git, GitError
from smithgit.model.marker import Marker, WorkflowState
from smithgit.steps import changes, checks, evidence, target_conflicts
from smithgit.steps.finish import trunk
from smithgit.steps.finish.completion import Finished
from smithgit.support import files, lock
from smithgit.support.errors import Refusal
from smithgit.support.wording import listed
from smithgit.workflow import MERGE_JOURNAL, janitor, markers, trailers
from smithgit.workflow.branches import Branches
from smithgit.workflow.merge_detection.merge_state import MergeState
from smithgit.workflow.survey import Workflow

AT_WORK = {"SMITH_AT_WORK": "1"}  # of our own hooks, only those that judge run


class MergeJob(NamedTuple):
    """The state of a merge in progress, as its journal stores it."""

    branch: str
    target: str
    title: str
    text: str
    squash: bool
    tip: str
    onto: str | None  # None where the merge creates the target
    tree: str  # of the result
    commit: str | None = None  # known once it has passed the hooks and the checks
    checks: int | None = None  # how many ran on the result; None if it is the branch's own tree


def merge(checkout: Checkout, finished: Finished, squash: bool) -> MergeJob:
    """Merge the branch that is checked out here, and archive its workflow."""
    with lock.exclusive(checkout, trunk.LOCK):
        job = _plan(checkout, finished, squash)
        _write_journal(checkout, job)
        try:
            job = _build(checkout, finished.workflow.marker, job)
            _write_journal(checkout, job)
            _publish(checkout, job)
        except GitError as failure:
            hint = f"{failure.hint}; to word the commit yourself, add --title TEXT"
            raise Refusal(f"nothing was merged: {failure.cause}", hint) from None
        finally:
            merged = _settle(checkout, job)
        assert merged
        return merged


def resume(checkout: Checkout) -> MergeJob | None:
    """Clear up after a merge that was killed here. Returns it, if the target had already moved."""
    if not _journal(checkout).exists():
        return None
    with lock.exclusive(checkout, trunk.LOCK):
        noted = files.read(_journal(checkout))  # gone, if its writer was still at work
        return _settle(checkout, MergeJob(**json.loads(noted)), killed=True) if noted else None


def _plan(checkout: Checkout, finished: Finished, squash: bool) -> MergeJob:
    """Plan the merge, and refuse predictable failures before anything changes."""
    marker, tip = finished.workflow.marker, finished.workflow.tip
    branch, target = marker.branch, marker.target
    is_open = checkout.attached_branch() == branch and markers.get(checkout, branch)
    if not (tip and is_open and checkout.head() == tip):
        raise Refusal(f"{branch} has just been merged or changed", "see: git smith status")
    branches, holder = Branches(checkout), trunk.holder_of(checkout, target)
    onto = next(iter(branches.targets(target)), None)
    job = MergeJob(branch, target, finished.title, finished.text, squash, tip, onto, tip)
    if not onto:
        if holder or branches.configured_trunk() not in (None, target):
            raise Refusal(f"there is no branch {target} to merge into", "fetch or create it")
        written = []
    elif branches.latest(target) != onto:
        ahead = branches.name_at(target, str(branches.latest(target)))
        update = ["-C", holder.root, "merge", "--ff-only", ahead] if holder else []
        update = update or ["fetch", ".", f"{ahead}:{target}"]
        raise Refusal(f"{target} is behind its remote", f"run: {shlex.join(['git', *update])}")
    else:
        job = job._replace(tree=_trial_merge(branches, job, onto))
        incoming = diffs.between(checkout.git, onto, job.tree)
        written = [*incoming, *diffs.between(checkout.git, tip, onto)]
        if holder:
            trunk.require_no_edits(holder, {*incoming, *changes.staged(holder)}, job.tree)
    # Git itself would overwrite ignored files, and a squash would commit whatever is staged.
    staged = list(changes.staged(checkout))
    if at_risk := staged or (written and unsaved.in_the_way(checkout, sorted(set(written)))):
        raise Refusal(
            f"uncommitted work in {checkout.root} is in the way of the merge: {listed(at_risk)}",
            "commit it, stash it or move it away",
        )
    return job


def _trial_merge(branches: Branches, job: MergeJob, onto: str) -> str:
    """Return the merged tree from a trial merge. Refuses if it conflicts."""
    checkout, branch, target = branches.checkout, job.branch, job.target
    trial = diffs.try_merge(checkout.git, onto, job.tip)
    if not trial.is_clean:
        cause, command = target_conflicts.described(branches, branch, target, onto, trial.conflicts)
        raise Refusal(cause, f"resolve that on this branch with: {command}")
    if not diffs.between(checkout.git, onto, trial.tree):
        raise Refusal(f"{branch} would change nothing in {target}", "run: git smith cancel")
    # A squash onto a diverged target would pass the remote's newer commits off as this work.
    fork = job.squash and history.merge_base(checkout.git, job.tip, *branches.targets(target))
    if fork and not refs.is_ancestor(checkout, fork, onto):
        raise Refusal(
            f"{target} lacks commits that {branch} has from the remote",
            f"pull them into {target} first",
        )
    return trial.tree


def _build(checkout: Checkout, marker: Marker, job: MergeJob) -> MergeJob:
    git = checkout.git.with_env(AT_WORK)
    # A merge commit needs no copy of an acceptance, since it keeps the commit that records it.
    accepted = marker.accepted.findings if job.squash and marker.accepted else []
    message = f"{job.title}\n\n{trailers.of_merge(job.branch, accepted)}"
    if not job.onto:  # the first workflow of an empty repository has nothing to merge with
        if job.squash:
            worktree.point_head(git, job.target)
            worktree.commit(git, message)
        return job._replace(commit=checkout.head())
    _switch(checkout, job.onto, detach=True)
    worktree.merge(git, job.tip, message, squash=job.squash)
    commit = str(checkout.head())
    return job._replace(commit=commit, checks=_recheck(checkout, marker, job, commit))


def _recheck(checkout: Checkout, marker: Marker, job: MergeJob, commit: str) -> int | None:
    """Run the checks on the merge result, unless they have already run on the same code."""
    theirs, ours = (diffs.between(checkout.git, str(side), commit) for side in (job.tip, job.onto))
    if not (theirs and any(changes.is_code(marker, path) for path in ours)):
        return None
    # What is new to either side counts: two parts may fail only together.
    due = evidence.applicable(config.load(checkout)["checks"], [*theirs, *ours])
    moved = set(theirs).intersection(checkout.submodules()) if due else set()
    if stale := moved and sorted(moved.intersection(changes.dirty(checkout))):
        raise Refusal(
            f"nothing was merged: {job.target} has moved the submodule {stale[0]}, "
            "so the checks would see its old files",
            f"run: {_merge_command(checkout, job)} && git submodule update",
        )
    results = checks.run(checkout, due, checks.quietly)
    if failed := [each.run for each in results if each.status]:
        raise Refusal(
            f"nothing was merged: {job.target} has moved on, "
            f"and the check `{failed[0]}` fails on the merged result",
            f"fix that on this branch, after: {_merge_command(checkout, job)}",
        )
    return len(results)


def _publish(checkout: Checkout, job: MergeJob) -> None:
    if checkout.attached_branch() == job.target:  # the commit has created it
        return
    branches = Branches(checkout)
    if not _stays_on_target(checkout, job):
        _switch(checkout, job.branch)  # first, so that nothing can fail once the target has moved
    if job.onto and not branches.local(job.target):
        copy = next(ref for ref in branches.target_refs(job.target) if ref in branches.commits)
        refs.create_branch(checkout.git, job.target, copy)
    working = checkout.with_env(AT_WORK)
    trunk.advance(working, job.target, job.onto, str(job.commit), f"smith: merge {job.branch}")


def _settle(checkout: Checkout, job: MergeJob, killed: bool = False) -> MergeJob | None:
    """Complete the merge if the target has the commit, and otherwise undo it."""
    branch, head = checkout.attached_branch(), checkout.head()
    commit = job.commit or (head if not job.onto and branch == job.target else None)
    is_merged = bool(commit and refs.is_ancestor(checkout, commit, HEADS + job.target))
    # After a kill, the person may have gone on to other work.
    is_mid_merge = not checkout.branch() and (
        not killed
        or head in (job.onto, job.commit)
        or not diffs.between(checkout.git, "HEAD", job.tree)
    )
    is_here = is_mid_merge or branch == job.target or (branch, head) == (job.branch, job.tip)
    if is_merged:
        marker = markers.get(checkout, job.branch)  # unless the janitor has archived it already
        if marker and refs.resolve(checkout, HEADS + job.branch) == job.tip:
            merge_state = MergeState(
                WorkflowState.MERGED, job.tip, commit, commit if job.squash else None
            )
            janitor.close(
                Branches(checkout),
                Workflow(marker, merge_state, job.tip, Folder()),
                WorkflowState.MERGED,
            )
        if is_here and branch != job.target:
            _switch(checkout, job.target if _stays_on_target(checkout, job) else job.branch)
    elif is_mid_merge:
        if head == job.onto:  # a hook or the signing said no, or it was interrupted
            _back_out(checkout, job, killed)
        _switch(checkout, job.branch)
    elif branch == job.target and not head:
        worktree.point_head(checkout.git, job.branch)
    _journal(checkout).unlink()
    return job._replace(commit=commit) if is_merged and is_here else None


def _stays_on_target(checkout: Checkout, job: MergeJob) -> bool:
    """Whether this worktree stays on the target. A linked one would lock the main one out."""
    return checkout.git_dir == checkout.common_dir and not checkout.worktree_on(job.target)


def _back_out(checkout: Checkout, job: MergeJob, killed: bool) -> None:
    """Undo a merge. `merge --abort` alone fails or drops edits once a hook formats a file."""
    incoming, staged = set(diffs.between(checkout.git, "HEAD", job.tree)), changes.staged(checkout)
    if killed and not diffs.from_worktree(checkout.git, job.tree).isdisjoint(staged):
        # The person may have edited it since. A switch carries their edits along, or refuses.
        worktree.quit_merge(checkout.git)
        return
    ours = [p for p in staged if p in incoming and os.path.lexists(f"{checkout.root}/{p}")]
    unsaved.overwrite(checkout, "HEAD", ours)
    others = {path: each.committed for path, each in staged.items() if path not in incoming}
    index.set_entries(checkout.git, others)
    worktree.abort_merge(checkout.git)  # for deleted files, and outside a sparse checkout


def _switch(checkout: Checkout, where: str, detach: bool = False) -> None:
    # Git spares the folder that it was started in, which the person's shell may be in too.
    here = os.path.realpath(os.getcwd())
    git = Git(here) if files.is_within(here, checkout.root) else checkout.git
    try:
        worktree.switch(git.with_env(AT_WORK), where, detach=detach, shielded=True)
    except GitError:
        if (checkout.attached_branch() or checkout.head()) != where:
            raise  # else only a post-checkout hook has failed


def _merge_command(checkout: Checkout, job: MergeJob) -> str:
    is_local = refs.resolve(checkout, HEADS + job.target)
    return shlex.join(["git", "merge", job.target if is_local else str(job.onto)[:12]])


def _write_journal(checkout: Checkout, job: MergeJob) -> None:
    files.replace(_journal(checkout), json.dumps(job._asdict()).encode())


def _journal(checkout: Checkout) -> Path:
    return Path(checkout.git_dir, MERGE_JOURNAL)
