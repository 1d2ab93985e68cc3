"""Stores the state of each worktree in the pool."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from smithgit.git import siblings
from smithgit.git.checkout import Checkout
from smithgit.runs.project import Project
from smithgit.runs.workspace import Stamps, Workspace
from smithgit.support import files


class Slot(NamedTuple):
    """The state of one worktree. It is stored in the git directory, where no run can write."""

    root: str
    git_dir: str
    recipe: list[str] = []  # noqa: RUF012  # the commit and settings that setup used
    furnished: Stamps = {}  # noqa: RUF012  # the files that setup made
    # The uncommitted files at its last release; any others are a person's. None after a kill.
    left: Stamps | None = None
    commit: str | None = None
    run: str | None = None  # the branch that it was reserved for

    @property
    def branch(self) -> str | None:
        return Checkout(self.root, self.git_dir).branch()


def scan(project: Project) -> dict[int, Slot]:
    """Return the usable slots by number. The caller holds the pool's lock."""
    numbers = sorted(int(each.name) for each in note(project, 0).parent.glob("[0-9]*"))
    slots = {number: _reconnected(project, number, load(project, number)) for number in numbers}
    return {
        number: slot
        for number, slot in slots.items()
        if os.path.isdir(slot.root)
        and files.is_within(slot.git_dir, project.checkout.common_dir)  # not so in a copied clone
        and os.path.isfile(f"{slot.git_dir}/HEAD")
    }


def _reconnected(project: Project, number: int, slot: Slot) -> Slot:
    """Return the slot, reconnected to its worktree if the clone has been moved."""
    git_dir = f"{project.checkout.common_dir}/worktrees/{os.path.basename(slot.git_dir)}"
    if git_dir == slot.git_dir or not os.path.isfile(f"{git_dir}/HEAD"):
        return slot
    root = folder(project, number)

    def points_to(worktree: str | Path, *git_dirs: str) -> bool:
        pointer = os.fsdecode(files.read(f"{worktree}/.git") or b"").removeprefix("gitdir: ")
        return os.path.normpath(Path(worktree, pointer.rstrip("\n"))) in git_dirs

    # `git worktree repair` may have come first. A copied clone leaves the original's alone.
    is_ours = not os.path.exists(slot.git_dir) and points_to(slot.root, slot.git_dir, git_dir)
    if is_ours and not root.exists():
        root.parent.mkdir(exist_ok=True)
        shutil.move(slot.root, root)
    elif not points_to(root, slot.git_dir, git_dir):
        return slot
    files.replace(f"{git_dir}/gitdir", os.fsencode(f"{root}/.git\n"))
    # What setup made may hold the old paths.
    moved = update(project, number, root=str(root), git_dir=git_dir, recipe=[])
    Workspace(moved.root, git_dir, project.checkout).repair_git_file()
    return moved


def folder(project: Project, number: int) -> Path:
    return siblings.pool(project.checkout) / str(number)


def note(project: Project, number: int) -> Path:
    return Path(project.checkout.local_dir, "pool", str(number))


def load(project: Project, number: int) -> Slot:
    return Slot(**json.loads(note(project, number).read_bytes()))


def update(project: Project, number: int, **fields: Any) -> Slot:
    return store(project, number, load(project, number)._replace(**fields))


def store(project: Project, number: int, slot: Slot) -> Slot:
    files.replace(note(project, number), json.dumps(slot._asdict()).encode())
    return slot
