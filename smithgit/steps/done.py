"""Ticks a task: only once its verification passes, and in the same commit as its code."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from smithgit import config
from smithgit.artifacts import PROGRESS, order
from smithgit.artifacts.model import Task
from smithgit.gate.rule import OPEN_PHASES
from smithgit.git import commits, index, unsaved
from smithgit.git.checkout import Checkout
from smithgit.memory import log
from smithgit.model.marker import Marker
from smithgit.model.proof import TaskProof
from smithgit.model.verdict import Verdict
from smithgit.requirements import system_pages
from smithgit.secrets.names import is_secret_path
from smithgit.steps import (
    changes,
    checkboxes,
    checks,
    committing,
    ignored,
    linking,
    proving,
    rollback,
)
from smithgit.steps.evidence import unhiding
from smithgit.support import files, lock, lock_files
from smithgit.support.errors import Refusal, SmithError
from smithgit.support.wording import listed
from smithgit.workflow import convention, markers, phases, survey, task_commits, trailers
from smithgit.workflow.survey import Workflow

MAX_SUGGESTED = 10  # paths
_SUBJECT = re.compile(r"^[ \t]+[-*+] [*_]*Commit[*_]*:[*_ ]*`([^`\n]+)`", re.I | re.MULTILINE)

Message = tuple[str, list[tuple[str, str]]]  # a commit's subject, and its trailers


class Done(NamedTuple):
    task: str | None
    commit: str
    paths: list[str]
    verified: list[str]
    left: list[str]  # changed files that were not part of it
    staged: list[str]  # those of its paths that nobody named
    ignored: list[str]  # files that it names or uses, and that git keeps out of commits
    proof: TaskProof = TaskProof()


def done(
    checkout: Checkout, task_id: str, named: list[str], evidence: str | None, subject: str | None
) -> Done:
    """Verify and commit a task. ``named`` are more paths to commit, relative to the worktree."""
    with lock.exclusive(checkout):  # or what another task has staged for its commit would show
        rollback.recover(checkout)
        dirty = changes.dirty(checkout)
    workflow = survey.active(checkout)
    task = _doable(checkout, workflow, workflow.task(task_id))
    if _is_rechecked(checkout, workflow, task):
        _unmark(checkout, workflow.marker, task)
        return Done(task.id, str(workflow.tip), [], [], [], [], [])
    checkboxes.require_committed_list(checkout, workflow, dirty)
    dirty |= dict.fromkeys(_ignored_files(checkout, named), "!!")
    code = changes.code_among(workflow.marker, dirty)
    paths = _its_changes(dirty, workflow, task, named)
    if task.done:
        paths = _without_other_tasks(paths, workflow, task, named)
        shared = [path for path in code if _covers(list(task.files), path) and path not in paths]
        if shared and not (named or evidence):
            raise _whose_work(checkout, task, shared)
    _require_committable(checkout, {path: dirty[path] for path in paths})
    # A folder such as "." also sweeps up notes and the tool's setup, which are no work.
    worked = any(changes.is_code(workflow.marker, p) or p in (*task.files, *named) for p in paths)
    left_out = [path for path in _ignored_files(checkout, task.files) if path not in paths]
    if not (worked or evidence or _may_change_nothing(checkout, workflow, task)):
        if left_out:
            typed = [os.path.relpath(f"{checkout.root}/{path}") for path in left_out]
            hint = f"to commit it, run: {shlex.join(['git', 'smith', 'done', task.id, *typed])}"
            raise Refusal(f"{task.id} names {listed(left_out)}, which git ignores", hint)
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
    if linking.is_last(workflow, task):
        notes |= set(filter(system_pages.is_system_spec, dirty))
    chosen = {path: dirty[path] for path in (*paths, *notes)}
    locks = lock_files.of_manifests(paths, chosen)
    sources = _sources(checkout, chosen, [*task.files, *named, *notes, *locks], named)
    as_staged = {path: f"{chosen[path][0]} " for path in sources.in_index}
    trees = proving.task_trees(checkout, chosen | as_staged)
    verify = _strict(task.verify) if task.verify and not task.checkpoint else None
    proof = proving.prove_task(checkout, *trees, verify)

    def linked() -> linking.Writes:
        return linking.for_task(checkout, workflow, task, *trees, proof.fails_before)

    commit = _commit(checkout, workflow.marker, task, sources, verified, subject, linked)
    proving.record_task(checkout, workflow.marker, task.id, proof)
    log.record(checkout, None, "done", task=task.id, commit=commit)
    unnamed = [path for path in paths if not _covers([*task.files, *named, *locks], path)]
    partly = (path for path in sources.in_index if dirty[path][1] != " ")
    left = sorted({*code.keys() - paths, *partly})
    left_out = sorted({*left_out, *ignored.in_use(checkout, workflow, paths)})
    return Done(task.id, commit, paths, verified, left, unnamed, left_out, proof)


def commit_work(checkout: Checkout, named: list[str], subject: str | None) -> Done:
    """Commit work that belongs to no task: a bugfix, a chore, or rework after a review."""
    with lock.exclusive(checkout):
        rollback.recover(checkout)
        dirty = changes.dirty(checkout)
    workflow = survey.active(checkout)
    marker, progress = workflow.marker, workflow.progress
    committing.require_no_operation(checkout)
    if progress.phase not in OPEN_PHASES:
        raise progress.on_hold()
    if due := [*marker.outdated, *(each.id for each in order.ready(workflow.folder.tasks))]:
        raise SmithError("TASK is missing", f"name it, as in: git smith done {due[0]}")
    dirty |= dict.fromkeys(_ignored_files(checkout, named), "!!")
    _require_changed(dirty, named)
    code = changes.code_among(marker, dirty)
    paths = [path for path in code if not _is_stray(checkout, marker, path, code[path])]
    has_commits = bool(changes.committed(checkout, workflow))
    if not (paths or has_commits):  # then the work is in a file such as AGENTS.md
        paths = [path for path, letters in dirty.items() if letters != "??"]
    paths = sorted({*paths, *(path for path in dirty if _covers(named, path))})
    chosen = {path: dirty[path] for path in paths}
    _require_committable(checkout, chosen)
    if not (paths or has_commits):
        hint = f"to commit {listed(list(code))}, run: git smith done PATH..." if code else ""
        raise Refusal("there is no new change to commit", hint or f"run: {phases.NEXT}")
    sources, commit = _sources(checkout, chosen, paths, named), str(workflow.tip)
    if paths:
        given, type_ = (subject or "").strip(), convention.type_of(marker.kind)
        text = given or marker.title
        with lock.exclusive(checkout):
            commit = committing.commit(
                checkout, marker, sources, text, [], verbatim=bool(given), type_=type_
            )
    left = {*code.keys() - paths, *(path for path in sources.in_index if dirty[path][1] != " ")}
    return Done(
        None, commit, paths, [], sorted(left), [], ignored.in_use(checkout, workflow, paths)
    )


def _is_stray(checkout: Checkout, marker: Marker, path: str, letters: str) -> bool:
    """Whether an untracked file may hold secrets, or lay there before the workflow began."""
    if letters != "??":
        return False
    began = datetime.fromisoformat(marker.started).timestamp()
    return is_secret_path(path) or os.lstat(f"{checkout.root}/{path}").st_ctime < began


def _sources(
    checkout: Checkout, chosen: dict[str, str], whole: list[str], typed: list[str]
) -> committing.Paths:
    """Decide each path's source: the disk, or the index if only some hunks are staged."""

    def as_staged(path: str, letters: str) -> bool:
        if not _covers(whole, path) or letters[1] == changes.HIDDEN:
            return True
        is_split = letters in ("MM", "AM") and path not in typed
        return is_split and unsaved.is_staged_by_hunk(checkout, path)

    in_index = {path for path, letters in chosen.items() if as_staged(path, letters)}
    rest = {path: letters for path, letters in chosen.items() if path not in in_index}
    deleted = [path for path, letters in rest.items() if "D" in letters]
    edited = [path for path, letters in rest.items() if "D" not in letters]
    return committing.Paths(edited, deleted, sorted(in_index))


def _commit(
    checkout: Checkout,
    marker: Marker,
    task: Task,
    sources: committing.Paths,
    verified: list[str],
    subject: str | None,
    linked: Callable[[], linking.Writes],
) -> str:
    """Commit the chosen changes with the task's tick, its links and its trailers."""
    # Tasks that run side by side share tasks.md and the links.
    with (
        lock.exclusive(checkout),
        checkboxes.setting(checkout, marker, {task.id: True}) as tasks_file,
        linking.writing(checkout, linked()) as generated,
    ):
        paths = sources._replace(on_disk=[*sources.on_disk, tasks_file, *generated])
        is_given = bool(subject and subject.strip())
        if task.id in marker.outdated and not is_given:  # its title is an earlier commit's subject
            subject = f"Bring {task.id} in line with the amended spec"
        message = wording(task, verified, subject)
        commit = committing.commit(checkout, marker, paths, *message, verbatim=is_given)
    _unmark(checkout, marker, task)
    return commit


def _unmark(checkout: Checkout, marker: Marker, task: Task) -> None:
    def rechecked(old: Marker) -> Marker:
        return old._replace(outdated=[each for each in old.outdated if each != task.id])

    if task.id in marker.outdated:
        markers.update(checkout, marker.branch, f"Recheck {task.id}", rechecked)


def _is_rechecked(checkout: Checkout, workflow: Workflow, task: Task) -> bool:
    """Whether a `done` was killed between the commit of a recheck and clearing its mark."""
    marker = workflow.marker
    if task.id not in marker.outdated:
        return False
    approved = (f"^{each.commit}" for each in marker.approvals.values())
    since = commits.select(checkout, str(workflow.tip), *approved)
    return bool(since) and task.id in task_commits.named(since[-1])


def _ignored_files(checkout: Checkout, paths: Sequence[str]) -> list[str]:
    """List the ignored files among these paths. Folders are skipped, as they hold build output."""
    present = [
        path for path in map(os.path.normpath, paths) if os.path.isfile(f"{checkout.root}/{path}")
    ]
    inside = [path for path in present if not path.startswith(("/", "../"))]
    return index.ignored(checkout.git, *inside) if inside else []


def wording(task: Task, verified: list[str], given: str | None = None) -> Message:
    title = _without_file_list(task.title.replace("`", "").strip(), task.files)
    stated = _SUBJECT.search(task.text)
    subject = (given or (stated[1] if stated else "")).strip() or title or task.id
    return subject, [(trailers.TASK, task.id), *((trailers.VERIFIED, each) for each in verified)]


def _without_file_list(title: str, paths: Sequence[str]) -> str:
    """Drop "in a.py, b.py and c.py" from a title's end. A single file may be its subject."""
    path = f"(?:{'|'.join(map(re.escape, paths))})/?"
    ending = rf"(?:[,:]? in|:) {path}(?:(?:,|,? and) {path})+\.?$"
    return re.sub(ending, "", title) if paths else title


def verify_command(task: Task, guard: Callable[[str], Verdict | None]) -> str:
    """The task's Verify command, ready to run. Refuses one that the guard objects to."""
    assert task.verify
    if verdict := guard(task.verify):
        raise Refusal(
            f"the Verify command of {task.id} may not run: {verdict.reason.rstrip('.')}",
            "give the task another one",
        )
    return _strict(task.verify)


def needs_no_change(tasks: Sequence[Task], task: Task) -> bool:
    """Whether the task may be done without edits: a checkpoint, a recheck or a parent task."""
    children = (each for each in tasks if each.parent == task.id)
    return task.checkpoint or task.done or any(each.done for each in children)


def _doable(checkout: Checkout, workflow: Workflow, task: Task) -> Task:
    progress = workflow.progress
    committing.require_no_operation(checkout)
    if progress.phase not in OPEN_PHASES:
        raise progress.on_hold()
    workflow.due(task.id)
    if earlier := _open_before(workflow.folder.tasks, task):
        cause = f"{task.id} checks the tasks before it, and {earlier[0]} is not done"
        raise Refusal(cause, f"run: {phases.NEXT}")
    return task


def _open_before(tasks: Sequence[Task], task: Task) -> list[str]:
    """The open tasks above a checkpoint that names no dependency, unless it is next anyway."""
    if not task.checkpoint or task.depends_on or task.done or task in order.ready(tasks):
        return []
    above = {each.id for each in tasks[: tasks.index(task)]} - {each.parent for each in tasks}
    return [each.id for each in order.remaining(tasks) if each.id in above]


def _require_changed(dirty: dict[str, str], named: list[str]) -> None:
    for path in named:
        if not any(_covers([path], each) for each in dirty):
            raise SmithError(f"{path} has no change to commit", "see: git status --short")


def _its_changes(
    dirty: dict[str, str], workflow: Workflow, task: Task, named: list[str]
) -> list[str]:
    """The changed files that the task or the caller names, and those that are staged."""
    _require_changed(dirty, named)
    paths = [
        path
        for path, status in dirty.items()
        if _covers([*task.files, *named], path)
        or (status[0] not in " ?" and changes.is_code(workflow.marker, path))
    ]
    return list(dict.fromkeys([*paths, *lock_files.of_manifests(paths, dirty)]))


def _without_other_tasks(
    paths: list[str], workflow: Workflow, task: Task, named: list[str]
) -> list[str]:
    """Narrow a recheck, which interrupts other work, to the files that no open task shares."""
    others = [path for each in workflow.folder.tasks if not each.done for path in each.files]
    own = (p for p in paths if _covers(list(task.files), p) and not _covers(others, p))
    return sorted({*own, *(path for path in paths if _covers(named, path))})


def _whose_work(checkout: Checkout, task: Task, shared: list[str]) -> Refusal:
    typed = [os.path.relpath(f"{checkout.root}/{path}") for path in shared]
    return Refusal(
        f"the changes to {listed(shared)} may belong to {task.id} or to an open task",
        f"to leave them for the open task, add --evidence WHY; if they are all {task.id}'s, "
        f"run: {shlex.join(['git', 'smith', 'done', task.id, *typed])}",
    )


def _require_committable(checkout: Checkout, chosen: dict[str, str]) -> None:
    """Refuse edits inside a submodule, and hidden edits, which may be meant to stay private."""
    if edited := unsaved.edited_submodules(checkout, chosen):
        cause = f"the submodule {edited[0]} has uncommitted changes"
        raise Refusal(cause, "commit them in it first")
    if hidden := [path for path, letters in chosen.items() if letters == f" {changes.HIDDEN}"]:
        raise Refusal(
            f"{hidden[0]} has edits that skip-worktree or assume-unchanged hides from git",
            f"to have them committed, run: {unhiding(checkout, hidden[0])}",
        )


def _may_change_nothing(checkout: Checkout, workflow: Workflow, task: Task) -> bool:
    """Whether the task needs no edits, or its work was already committed by hand."""
    if needs_no_change(workflow.folder.tasks, task):
        return True
    for commit in changes.history(checkout, workflow):
        if any(_covers(list(task.files), path) for path in commit.paths):
            # Only the last commit to its files can be its work, and not if that is another's.
            others = set(task_commits.tasks(checkout, commit, workflow.marker.spec_dir)) - {task.id}
            return not (others or trailers.values(commit.message, trailers.ROLLBACK))
    return False


def _verify(
    checkout: Checkout, workflow: Workflow, task: Task, uncommitted: dict[str, str]
) -> list[str]:
    """Run the task's own command, or else the project's checks. Returns what passed."""
    if task.verify:
        from smithgit.guard.tool_calls import judge_command  # slow, and many tasks have no command

        root = checkout.root
        command = verify_command(task, lambda line: judge_command(line, root, checkout).verdict)
        status = checks.quietly(command, root)
        outcomes = [(task.verify, status)]
        about = {"task": task.id, "commit": workflow.tip}
        log.record(checkout, None, "check", run=task.verify, status=status, **about)
    else:
        project = config.load(checkout)["checks"]
        results = checks.run_and_record(
            checkout, workflow, project, checks.quietly, task.id, uncommitted
        )
        outcomes = [(result.run, result.status) for result in results]
    if failed := [command for command, status in outcomes if status]:
        raise Refusal(
            f"{task.id} is not done: {listed([' '.join(each.split()) for each in failed])} failed",
            f"fix that, then run: git smith done {task.id}",
        )
    return [command for command, _ in outcomes]


def _strict(command: str) -> str:
    """Wrap a command in bash, as the guard parsed it, so that any failing line or pipe fails."""
    return shlex.join(["bash", "-eo", "pipefail", "-c", command])


def _covers(names: list[str], path: str) -> bool:
    """Whether the path is one of the names, below one or above one, as a submodule is."""
    return any(
        name == "." or files.is_within(path, name) or files.is_within(name, path)
        for name in map(os.path.normpath, names)
    )
