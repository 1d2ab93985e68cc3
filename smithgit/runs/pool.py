"""The worktrees that runs and landings take turns in.

A worktree is busy while its lock is held, and reserved while it has a run's branch checked out.
"""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock

from smithgit import files, processes
from smithgit.errors import Refusal
from smithgit.git.checkout import Checkout, holding
from smithgit.git.program import GitError
from smithgit.runs.limits import Halt
from smithgit.runs.project import Project, identity
from smithgit.runs.workspace import Workspace, remove
from smithgit.workflow import worktrees

MAX_IDLE = 8


class Slot(NamedTuple):
    """What is known of a worktree. It is kept in the git directory, out of every run's reach."""

    root: str
    git_dir: str
    recipe: list[str] = []  # noqa: RUF012  # the trunk's commit and the settings that furnished it
    furnished: dict[str, list[int]] = {}  # noqa: RUF012  # path: size and time

    @property
    def branch(self) -> str | None:
        return Checkout(self.root, self.git_dir).attached_branch()


@contextmanager
def take(
    project: Project, commit: str, branch: str | None = None, keep_edits: bool = False
) -> Iterator[Workspace]:
    """A worktree at the commit: the one that is reserved for the branch, or else a clean one."""
    number, slot, lock = _acquire(project, branch)
    try:
        workspace = _open(slot)
        if branch and slot.branch == branch:
            workspace.furnished = slot.furnished
            workspace.enter(commit, branch, keep_edits)
            if not keep_edits:
                workspace.discard(workspace.edits())
        else:
            workspace.furnished = _refresh(project, number, slot, workspace)
            workspace.enter(commit, branch)
        yield workspace
    finally:
        lock.release()


def reserved(project: Project) -> dict[str, str]:
    """The folder that each unfinished run's branch is checked out in."""
    return {branch: slot.root for slot in _slots(project).values() if (branch := slot.branch)}


def holder(project: Project, branch: str) -> str | None:
    """The worktree outside the pool, if any, that has the branch checked out."""
    with project.lock("pool"):
        ours = {slot.root for slot in _slots(project).values()}
        others = (each for each in project.checkout.worktrees() if each.root not in ours)
        return next((each.root for each in others if each.branch() == branch), None)


def require_unheld(project: Project, branch: str) -> None:
    if folder := holder(project, branch):
        raise Refusal(f"{branch} is checked out in {folder}", "switch away from it first")


def tidy(project: Project, dropped: Collection[str]) -> None:
    """Free the worktrees that these branches reserve, and remove idle ones beyond a few.

    What is uncommitted in a reserved one, which the operator may have written, goes on its branch.
    """
    idle = 0
    with project.lock("pool"):
        for number, slot in _slots(project).items():
            if not (lock := project.try_lock(f"worktree-{number}")):
                continue
            branch = slot.branch
            idle += not branch
            if (branch in dropped and _rescue(project, slot)) if branch else idle > MAX_IDLE:
                _note(project, number).unlink()
                remove(Path(slot.root))
                remove(Path(slot.git_dir))
            lock.release()


def _rescue(project: Project, slot: Slot) -> bool:
    """False if some of it cannot be committed: a nested repository, or an unreadable file."""
    workspace = _open(slot)
    workspace.furnished = slot.furnished
    if not (commit := workspace.checkout.head()):
        return True  # the operator has deleted the branch
    workspace.enter(commit, slot.branch, keep_edits=True)
    edits = workspace.edits()
    if any(path.endswith("/") for path in edits):
        return False
    try:
        workspace.stage(edits)
    except GitError:
        return False
    if edits:
        workspace.record("Keep what was left uncommitted\n", identity(project.checkout))
    return True


def _open(slot: Slot) -> Workspace:
    for stale in ("index.lock", "HEAD.lock"):  # left by a kill
        Path(slot.git_dir, stale).unlink(missing_ok=True)
    workspace = Workspace(slot.root, slot.git_dir)
    workspace.mend_pointer()
    return workspace


def _acquire(project: Project, branch: str | None) -> tuple[int, Slot, BaseFileLock]:
    with project.lock("pool"):  # git cannot add two worktrees at once
        slots = _slots(project)
        held = {number: slot.branch for number, slot in slots.items()}
        own = [number for number in slots if branch and held[number] == branch]
        free = [number for number in slots if not held[number]]
        unused = (number for number in itertools.count(1) if number not in slots)
        for number in itertools.chain(own, free, unused):
            if lock := project.try_lock(f"worktree-{number}"):
                if number not in slots:
                    return number, _add(project, number), lock
                if slots[number].branch == held[number]:  # its last user may just have reserved it
                    return number, slots[number], lock
                lock.release()
    raise AssertionError("the numbers do not end")


def _slots(project: Project) -> dict[int, Slot]:
    notes = _note(project, 0).parent.glob("[0-9]*")
    slots = {int(note.name): Slot(**json.loads(note.read_bytes())) for note in notes}
    return {
        number: slot
        for number, slot in sorted(slots.items())
        if os.path.isdir(slot.root)
        and files.is_within(slot.git_dir, project.checkout.common_dir)  # not so in a copied clone
        and os.path.isfile(f"{slot.git_dir}/HEAD")
    }


def _add(project: Project, number: int) -> Slot:
    checkout = project.checkout
    root = Path(os.path.realpath(worktrees.sibling(checkout, worktrees.POOL)), str(number))
    remove(root)
    # Twice forced, it also replaces a worktree that was lost or half made.
    options = ("--quiet", "--force", "--force", "--detach", "--no-checkout")
    checkout.git("worktree", "add", *options, str(root), project.commit, shielded=True)
    added = holding(str(root))
    assert added
    Workspace(added.root, added.git_dir).mend_pointer()
    return _save(project, number, Slot(added.root, added.git_dir))


def _refresh(project: Project, number: int, slot: Slot, workspace: Workspace) -> Collection[str]:
    """Clear out all that earlier runs left. What setup made is kept for as long as it is intact."""
    settings = project.settings
    recipe = [project.commit, *settings["setup"], *settings["worktree.copy"]]
    present = workspace.untracked()
    if (
        settings["setup"]
        and recipe == slot.recipe
        and _stamps(slot, slot.furnished) == slot.furnished
    ):
        workspace.delete(path for path in present if path not in slot.furnished)
        return slot.furnished
    workspace.delete(present)
    if not (settings["setup"] or settings["worktree.copy"] or slot.recipe):
        return ()
    _save(project, number, slot._replace(recipe=[]))
    workspace.enter(project.commit)  # setup is not sandboxed, so it meets the trunk's files alone
    workspace.empty_submodules()
    worktrees.furnish(project.checkout, workspace.checkout, settings, partial(_set_up, project))
    made = workspace.untracked()
    workspace.break_hard_links(made)
    furnished = _stamps(slot, made)
    return _save(project, number, slot._replace(recipe=recipe, furnished=furnished)).furnished


def _set_up(project: Project, command: str, folder: str, env: dict[str, str]) -> None:
    """Nothing of it may live on, since a run will soon write the files that it executes."""
    log, limit = project.log("setup"), project.settings["limits.step.time"]
    ended = processes.run(["/bin/sh", "-c", command], folder, env, timeout=limit, log=log)
    if ended.status or ended.timed_out:
        how = f"took over {limit:g} s" if ended.timed_out else f"exited with {ended.status}"
        raise Halt(
            f"the setup command {command!r} {how}",
            f"see {log}; then mend this machine, or `setup` on the trunk",
        )


def _stamps(slot: Slot, paths: Collection[str]) -> dict[str, list[int]]:
    full = {path: f"{slot.root}/{path}" for path in paths}
    found = {path: os.lstat(name) for path, name in full.items() if os.path.lexists(name)}
    return {path: [status.st_size, status.st_mtime_ns] for path, status in found.items()}


def _note(project: Project, number: int) -> Path:
    return Path(project.checkout.local_dir, "pool", str(number))


def _save(project: Project, number: int, slot: Slot) -> Slot:
    files.replace(_note(project, number), json.dumps(slot._asdict()).encode())
    return slot
