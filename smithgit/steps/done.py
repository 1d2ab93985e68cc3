"""Ticks a task: only once its verification passes, and in the same commit as its code."""

from __future__ import annotations

import os
import re
import shlex
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from smithgit import config, files, lock
from smithgit.errors import Refusal, SmithError
from smithgit.gate.rule import OPEN_PHASES
from smithgit.git.checkout import Checkout
from smithgit.memory import log
from smithgit.steps import changes, checks, committing, marks
from smithgit.wording import listed
from smithgit.workflow import PROGRESS, credit, folders, markers, phases, survey, trailers
from smithgit.workflow.artifacts import order
from smithgit.workflow.artifacts.model import Task
from smithgit.workflow.markers import Marker
from smithgit.workflow.survey import Workflow

MAX_SUGGESTED = 10  # paths
_SUBJECT = re.compile(r"^[ \t]+[-*+] [*_]*Commit[*_]*:[*_ ]*`([^`\n]+)`", re.I | re.MULTILINE)
_EDITED_SUBMODULE = re.compile(r"1 .. S.(?:M.|.U) ")  # it has modified or untracked files

Message = tuple[str, list[tuple[str, str]]]  # a commit's subject, and its trailers


class Done(NamedTuple):
    task: str
    commit: str
    paths: list[str]
    verified: list[str]
    left: list[str]  # changed files that were not part of it
    staged: list[str]  # those of its paths that nobody named


def done(
    checkout: Checkout, task_id: str, named: list[str], evidence: str | None, subject: str | None
) -> Done:
    """``named`` are paths relative to the worktree, to commit beside those that the task names."""
    workflow = survey.active(checkout)
    task = _doable(checkout, workflow, workflow.task(task_id))
    with lock.exclusive(checkout):  # or what another task has staged for its commit would show
        committing.recover(checkout)
        dirty = changes.dirty(checkout)
    _require_committed_list(checkout, workflow, dirty)
    code = changes.code_among(workflow.marker, dirty)
    paths = _its_changes(dirty, workflow, task, named)
    _require_settled_submodules(checkout, paths)
    # A folder such as "." also sweeps up notes and the tool's setup, which are no work.
    worked = any(changes.is_code(workflow.marker, p) or p in (*task.files, *named) for p in paths)
    if not (worked or evidence or _may_change_nothing(checkout, workflow, task)):
        others = [os.path.relpath(f"{checkout.root}/{path}") for path in code]
        rest = ["PATH..."] if others[MAX_SUGGESTED:] else others or ["--evidence", "WHY"]
        hint = shlex.join(["git", "smith", "done", task.id, *rest])
        raise Refusal(f"none of the files of {task.id} has changed", f"do the work, or run: {hint}")
    verified = _verify(checkout, workflow, task, code) + ([evidence] if evidence else [])
    if task.checkpoint and not verified:
        raise Refusal(
            f"{task.id} is a checkpoint, and there is no command to verify it",
            f"check it yourself, then run: git smith done {task.id} --evidence 'WHAT YOU SAW'",
        )
    notes = dirty.keys() & {f"{workflow.marker.spec_dir}/{PROGRESS}"}
    chosen = {path: dirty[path] for path in (*paths, *notes)}
    commit = _commit(checkout, workflow.marker, task, chosen, wording(task, verified, subject))
    log.record(checkout, None, "done", task=task.id, commit=commit)
    unnamed = [path for path in paths if not _covers([*task.files, *named], path)]
    return Done(task.id, commit, paths, verified, sorted(set(code).difference(paths)), unnamed)


def _commit(
    checkout: Checkout, marker: Marker, task: Task, chosen: dict[str, str], message: Message
) -> str:
    """Commit the chosen changes with the task's tick and its trailers."""
    deleted = [path for path, letters in chosen.items() if "D" in letters]
    edited = [path for path, letters in chosen.items() if "D" not in letters]
    # Tasks that run side by side share tasks.md.
    with lock.exclusive(checkout), marks.setting(checkout, marker, {task.id: True}) as tasks_file:
        paths = committing.Paths([*edited, tasks_file], deleted)
        commit = committing.commit(checkout, marker, paths, *message)

    def rechecked(old: Marker) -> Marker:
        return old._replace(outdated=[each for each in old.outdated if each != task.id])

    if task.id in marker.outdated:
        markers.update(checkout, marker.branch, f"Recheck {task.id}", rechecked)
    return commit


def wording(task: Task, verified: list[str], given: str | None = None) -> Message:
    title = textwrap.shorten(task.title.replace("`", ""), 72, placeholder="...")
    stated = _SUBJECT.search(task.text)
    subject = (given or (stated[1] if stated else "")).strip() or title or task.id
    return subject, [(trailers.TASK, task.id), *((trailers.VERIFIED, each) for each in verified)]


def verify_command(checkout: Checkout, task: Task) -> str:
    """The task's Verify command, ready to run. Refuses one that the guard objects to."""
    from smithgit.gate import calls  # slow, and many tasks have no command

    assert task.verify
    if verdict := calls.judge_command(task.verify, checkout.root, checkout).verdict:
        raise Refusal(
            f"the Verify command of {task.id} may not run: {verdict.reason.rstrip('.')}",
            "give the task another one",
        )
    return _strict(task.verify)


def needs_no_change(tasks: Sequence[Task], task: Task) -> bool:
    """A checkpoint, a recheck, or a parent with a child that is done. Optional ones may not be."""
    children = (each for each in tasks if each.parent == task.id)
    return task.checkpoint or task.done or any(each.done for each in children)


def _doable(checkout: Checkout, workflow: Workflow, task: Task) -> Task:
    progress = workflow.progress
    committing.require_calm(checkout)
    if progress.phase not in OPEN_PHASES:
        raise progress.on_hold()
    workflow.due(task.id)
    if earlier := _open_before(workflow.folder.tasks, task):
        cause = f"{task.id} checks the tasks before it, and {earlier[0]} is not done"
        raise Refusal(cause, f"run: {phases.NEXT}")
    return task


def _require_committed_list(checkout: Checkout, workflow: Workflow, dirty: dict[str, str]) -> None:
    marker, folder = workflow.marker, workflow.folder
    if phases.artifact_path(marker, folder, "tasks") not in dirty:
        return
    if folders.working(checkout, marker).fingerprints.get("tasks") != folder.fingerprints["tasks"]:
        commit = phases.commit_command(marker, "tasks")
        raise Refusal("the task list has uncommitted changes", f"run: {commit}")


def _open_before(tasks: Sequence[Task], task: Task) -> list[str]:
    """The open tasks above a checkpoint that names no dependency, unless it is next anyway."""
    if not task.checkpoint or task.depends_on or task.done or task in order.ready(tasks):
        return []
    above = {each.id for each in tasks[: tasks.index(task)]} - {each.parent for each in tasks}
    return [each.id for each in order.remaining(tasks) if each.id in above]


def _its_changes(
    dirty: dict[str, str], workflow: Workflow, task: Task, named: list[str]
) -> list[str]:
    """The changed files that the task or the caller names, and those that are staged."""
    for path in named:
        if not any(_covers([path], each) for each in dirty):
            raise SmithError(f"{path} has no change to commit", "see: git status --short")
    return [
        path
        for path, status in dirty.items()
        if _covers([*task.files, *named], path)
        or (status[0] not in " ?" and changes.is_code(workflow.marker, path))
    ]


def _require_settled_submodules(checkout: Checkout, paths: list[str]) -> None:
    """A commit here holds only their pointers, so it would tick the task without its work."""
    for path in (each for each in paths if os.path.exists(f"{checkout.root}/{each}/.git")):
        status = checkout.git("--literal-pathspecs", "status", "--porcelain=v2", "--", path)
        if _EDITED_SUBMODULE.match(status):
            raise Refusal(
                f"the submodule {path} has uncommitted changes", "commit them in it first"
            )


def _may_change_nothing(checkout: Checkout, workflow: Workflow, task: Task) -> bool:
    """Also where the work was committed by hand beforehand."""
    if needs_no_change(workflow.folder.tasks, task):
        return True
    for commit in changes.history(checkout, workflow):
        if any(_covers(list(task.files), path) for path in commit.paths):
            # Only the last commit to its files can be its work, and not if that is another's.
            others = set(credit.tasks(checkout, commit, workflow.marker.spec_dir)) - {task.id}
            return not (others or trailers.values(commit.message, trailers.ROLLBACK))
    return False


def _verify(
    checkout: Checkout, workflow: Workflow, task: Task, uncommitted: dict[str, str]
) -> list[str]:
    """Run the task's own command, or else the project's checks. Returns what passed."""
    if task.verify:
        status = checks.in_terminal(verify_command(checkout, task), checkout.root)
        outcomes = [(task.verify, status)]
        about = {"task": task.id, "commit": workflow.tip}
        log.record(checkout, None, "check", run=task.verify, status=status, **about)
    else:
        project = config.load(checkout)["checks"]
        results = checks.run_and_record(
            checkout, workflow, project, checks.in_terminal, task.id, uncommitted
        )
        outcomes = [(result.run, result.status) for result in results]
    if failed := [command for command, status in outcomes if status]:
        raise Refusal(
            f"{task.id} is not done: {listed([' '.join(each.split()) for each in failed])} failed",
            f"fix that, then run: git smith done {task.id}",
        )
    return [command for command, _ in outcomes]


def _strict(command: str) -> str:
    """In bash, which the guard parsed, and so that a failure in any line or pipe counts."""
    return shlex.join(["bash", "-eo", "pipefail", "-c", command])


def _covers(names: list[str], path: str) -> bool:
    """Also a path above a name: a submodule, or a file that has made way for a folder."""
    return any(
        name == "." or files.is_within(path, name) or files.is_within(name, path)
        for name in map(os.path.normpath, names)
    )
