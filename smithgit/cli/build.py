"""The commands that move a workflow through its phases."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from smithgit import config
from smithgit.cli import ui
from smithgit.cli.next import lead_on
from smithgit.git.checkout import Checkout, current
from smithgit.model.decoding import encode
from smithgit.proof import render
from smithgit.steps import approve as approving
from smithgit.steps import changes, checks, evidence, ignored, proving
from smithgit.steps import review as reviewing
from smithgit.support import files
from smithgit.support.errors import SmithError
from smithgit.support.wording import listed
from smithgit.workflow import survey
from smithgit.workflow.branches import Branches
from smithgit.workflow.phases import NEXT

NOT_FOUND = 127  # the status that a shell gives for an unknown program


def approve(
    ids: Annotated[
        list[str] | None,
        Argument(metavar="[ID...]", help="Runs from the inbox, in the order to merge them."),
    ] = None,
    commit: Annotated[
        str | None, Option(metavar="SHA", help="Refuse unless the run is still at this commit.")
    ] = None,
    accept: Annotated[
        bool, Option("--accept", help="With IDs: approve a run although it has failed.")
    ] = False,
    everything: Annotated[
        bool, Option("--all", help="Commit and approve the spec, the plan and the tasks at once.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be approved.")] = False,
    as_json: ui.Json = False,
) -> None:
    """Approve the spec, the plan or the tasks, or a run. Without IDs, it approves the committed
    document or amendment that the current workflow is waiting on. With IDs, it accepts those
    unattended runs and puts them in the merge queue."""
    if ((dry_run or everything) and ids) or (commit and len(ids or ()) != 1):
        raise SmithError(
            "--commit goes with one ID, and --dry-run or --all without", "see: git smith inbox"
        )
    if ids:
        from smithgit.cli import inbox

        inbox.approve(ids, commit, as_json, accept)
        return
    if accept:
        raise SmithError("--accept needs the ID of a failed run", "see: git smith inbox")
    checkout = current()
    config.load(checkout)
    approval = approving.approve(checkout, dry_run, everything)
    progress = approval.workflow.progress
    what = ", the ".join(approval.stages) or "notes"
    lines = [approval.diff] if approval.diff else []
    if dry_run:
        lines.append(f"Would approve the {what}.")
    else:
        lines.append(f"Approved the {what}. The phase is now {progress.phase}.")
    if approval.outdated:
        lines.append(f"Done against the old text, so to recheck: {', '.join(approval.outdated)}")
    data = {"approved": approval.stages, "phase": progress.phase, "outdated": approval.outdated}
    ui.result(as_json, data, "\n".join(lines))
    if not dry_run:
        lead_on(checkout, as_json)


def check(
    hunks: Annotated[
        int,
        Option(metavar="SECONDS", min=0, help="Spend this long finding hunks that no test needs."),
    ] = 0,
    fresh: Annotated[
        bool, Option("--fresh", help="Run everything again, as after updating dependencies.")
    ] = False,
    as_json: ui.Json = False,
) -> None:
    """Run the project's tests and linters. They are listed under `checks` in .smith/config.yaml.
    In a workflow, it also runs the new tests on the old code and the old tests on the new, and
    records that proof. The exit status is that of the checks."""
    checkout = current()
    project = config.load(checkout)["checks"]
    workflow = survey.on_branch(Branches(checkout), checkout.branch())
    proof = None
    if workflow and workflow.phase:
        results, proof = proving.check(checkout, workflow, hunks, fresh)
    else:
        results = checks.run(checkout, project, checks.in_terminal)
        checks.note(checkout, results)
    passed = not any(result.status for result in results)
    rows = (("FAILED" if r.status else "passed", f"{r.seconds:.1f}s", r.run) for r in results)
    data = {"passed": passed, "results": [result._asdict() for result in results]}
    proven = render(proof, kind=workflow.marker.kind) if workflow and proof else ""
    text = "\n\n".join(filter(None, [ui.table(rows), proven]))
    ui.result(as_json, data | {"proof": encode(proof)}, text)
    if not results:
        ui.note(
            "No check applies." if project else f"There are no checks. Add them to {config.PATH}"
        )
    if any(result.status == NOT_FOUND for result in results):
        ui.note(f"A check's program was not found. Install it, or correct {config.PATH}")
    if not passed:
        raise Exit(1)
    if workflow and workflow.phase:
        left = list(changes.uncommitted(checkout, workflow.marker))
        if results and left:
            ui.note(f"The checks also saw what is not committed: {listed(left)}")
        changed = [*changes.committed(checkout, workflow), *left]
        _note_ignored(ignored.in_use(checkout, workflow, changed))
        lead_on(checkout, as_json)


def done(
    task: Annotated[
        str | None,
        Argument(metavar="[TASK]", help="The task's id, such as T001. A bugfix or chore has none."),
    ] = None,
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="[PATH...]", help="Files to commit in addition to those that the task names."
        ),
    ] = None,
    stated: Annotated[
        str | None,
        Option(
            "--evidence",
            metavar="TEXT",
            help="What you checked by hand, if no command can verify the task.",
        ),
    ] = None,
    message: Annotated[
        str | None,
        Option("--message", "-m", metavar="TEXT", help="The commit message. Default: the title."),
    ] = None,
    as_json: ui.Json = False,
) -> None:
    """Verify a task, and commit its code. It runs the task's Verify command, and ticks the task's
    checkbox in the same commit. Without a task, it commits the work of a bugfix or a chore. Once
    no task is left, it runs the checks."""
    from smithgit.setup import hook_repair
    from smithgit.steps.done import commit_work
    from smithgit.steps.done import done as finish_task

    checkout = current()
    ui.problems(hook_repair.restore(checkout, client_too=False))
    named = [_relative(checkout, path) for path in paths or []]
    if task and not _is_a_path(checkout, task):
        outcome = finish_task(checkout, task, named, stated, message)
    else:
        named += [_relative(checkout, task)] if task else []
        outcome = commit_work(checkout, named, message)
    line = f"{outcome.task} is done, in {outcome.commit[:12]}."
    if not outcome.task:
        line = f"Committed {listed(outcome.paths)} in {outcome.commit[:12]}."
        line = line if outcome.paths else "There was nothing more to commit."
    ui.result(as_json, encode(outcome), line)
    if tests := [str(each.test) for each in outcome.proof.fails_before]:
        ui.note(f"Fails without it: {listed(tests)}")
    if outcome.proof.verify_passed_before:
        why = "with the old tests" if tests else "so it does not show the work"
        ui.note(f"Its Verify command already passed before this task, {why}.")
    if outcome.task and not outcome.verified:
        ui.note("Nothing verified it: it has no Verify command, and no check applies.")
    if outcome.staged:
        ui.note(f"It also holds what was staged: {listed(outcome.staged)}")
    if outcome.left:
        ui.note(f"Not part of it, and still uncommitted: {listed(outcome.left)}")
    _note_ignored(outcome.ignored)
    proving.check_if_due(checkout)
    lead_on(checkout, as_json)
    if not outcome.task and evidence.checks_fail(checkout, survey.active(checkout)):
        raise Exit(1)


def _is_a_path(checkout: Checkout, word: str) -> bool:
    """Whether the first argument of `done` is a file, which it can be where there are no tasks."""
    if not os.path.lexists(word):
        return False
    return not any(t.id.lower() == word.lower() for t in survey.active(checkout).folder.tasks)


def review(
    file: Annotated[
        str, Argument(metavar="[FILE]", help="A JSON file with the grades. Default: stdin.")
    ] = "-",
    as_json: ui.Json = False,
) -> None:
    """Record a reviewer's grade for each acceptance criterion."""
    checkout = current()
    workflow = survey.active(checkout)
    if file == "-" and sys.stdin.isatty():
        raise SmithError("no review was given", f"see what one holds: {NEXT} --step review")
    answer = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    recorded = reviewing.record(checkout, workflow, answer)
    held = evidence.objections(recorded)
    lines = [f"The review is recorded{', with objections:' if held else '.'}", *held]
    ui.result(as_json, encode(recorded) | {"passed": not held}, "\n  ".join(lines))
    lead_on(checkout, as_json, to_agent="A subagent returns what follows, and stops. ")


def rollback(
    task: Annotated[
        str | None, Argument(metavar="[TASK]", help="The task's id, such as T001.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Revert all of the workflow's code.")] = False,
    as_json: ui.Json = False,
) -> None:
    """Revert one task, or all of the workflow's code. It makes a new commit, and keeps the spec,
    the plan and the task list."""
    from smithgit.steps.rollback import rollback as take_back

    if bool(task) == everything:
        raise SmithError("say what to roll back", "give either a TASK or --all")
    outcome = take_back(current(), task)
    what = ", ".join(outcome.tasks) or listed(outcome.paths)
    ui.result(as_json, outcome._asdict(), f"Rolled back {what}, in {outcome.commit[:12]}.")
    lead_on(current(), as_json)


def _note_ignored(paths: list[str]) -> None:
    if paths:
        ui.note(
            f"Git ignores {listed(paths)}, so no commit holds it. "
            "If the work needs it, commit it after: git add --force"
        )


def _relative(checkout: Checkout, path: str) -> str:
    full = files.located(path)
    if not files.is_within(full, checkout.root):
        raise SmithError(f"{path} is outside this worktree", "name a file inside it")
    return checkout.relative(full) or "."
