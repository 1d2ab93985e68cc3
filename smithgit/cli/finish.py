"""The commands that hand a workflow over: as a pull request, a merge, or issues."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Any

from typer import Option

from smithgit import config
from smithgit.cli import ui
from smithgit.git.checkout import Checkout, current
from smithgit.memory import amounts, sessions
from smithgit.model.marker import WITH_CODE
from smithgit.proof import render
from smithgit.steps import evidence, set_aside
from smithgit.steps.finish import completion
from smithgit.steps.finish import merge as merging
from smithgit.steps.finish.completion import Finished
from smithgit.support.errors import SmithError
from smithgit.support.wording import NAMES_SHOWN, counted, listed
from smithgit.workflow import markers
from smithgit.workflow.phases import FINISH


def finish(
    push: Annotated[
        bool, Option("--push", help="Push the branch, and open or update its pull request.")
    ] = False,
    draft: Annotated[
        bool, Option("--draft", help="With --push: open the pull request as a draft.")
    ] = False,
    merge: Annotated[
        bool, Option("--merge", help="Merge into the target branch in this clone.")
    ] = False,
    squash: Annotated[
        bool, Option("--squash", help="With --merge: squash the work into one commit.")
    ] = False,
    accept: Annotated[
        bool, Option("--accept", help="Go on despite a withdrawn or missing test, and record that.")
    ] = False,
    title: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            help="Title of the pull request or merge. Default: the workflow's title.",
        ),
    ] = None,
    as_json: ui.Json = False,
) -> None:
    """Check that the work is complete, then merge it or open a pull request. Without --merge or
    --push, it only checks the work and drafts the pull request's text."""
    _check_options(push, draft, merge, squash)
    checkout = current()
    if merged := merging.resume(checkout):
        facts = {key: getattr(merged, key) for key in ("branch", "target", "title", "text")}
        outcome, line = _merged(checkout, merged)
        ui.result(as_json, facts | {"pull_request": None} | outcome, line)
        return
    config.load(checkout)
    try:
        finished = completion.finish(checkout, title, accept)
    except completion.ProofRefusal as refusal:
        if refusal.found[NAMES_SHOWN:]:
            ui.note("\n  ".join(["The proof has found:", *refusal.found]))
        raise
    if (renewed := completion.renew_descriptions(checkout, finished.workflow)).left:
        ui.note(str(renewed.shortfall))
    marker = finished.workflow.marker
    facts = {"branch": marker.branch, "target": marker.target, "title": finished.title}
    known = {"text": finished.text, "pull_request": marker.pull_request, "merged": None}
    left = finished.left

    is_unseen = (push or merge) and marker.kind in WITH_CODE  # plain `finish` prints it
    proof = evidence.current_proof(checkout, finished.workflow) if is_unseen else None
    if not (push or merge):
        is_hosted = completion.has_host(checkout, finished.workflow)
        command = f"{FINISH} {'--push' if is_hosted else '--merge'}"
        ui.result(as_json, facts | known | {"next": command}, finished.text)
        _note_left(left)
        left = []
        offer = "Push it for a pull request" if is_hosted else f"Merge it into {marker.target} here"
        if as_json or not ui.agrees(f"\n{offer}?"):
            ui.note(f"Nothing is pushed or merged yet. For that, run: {command}")
            return
        push = is_hosted
    if push:
        outcome, line = _push(checkout, finished, draft)
    else:
        outcome, line = _merged(checkout, merging.merge(checkout, finished, squash))
    ui.result(as_json, facts | known | outcome, line)
    if proof:
        ui.note(render(proof, kind=marker.kind))
    _note_left(left)
    if marker.interrupts and markers.get(checkout, marker.interrupts):
        ui.note(f"To go back to {marker.interrupts}, run: {set_aside.way_back(marker.interrupts)}")
    logged = sessions.entries(checkout, marker.branch, datetime.fromisoformat(marker.started))
    if (totals := sessions.totals(logged)).tokens or totals.active_seconds >= 1:
        ui.note(f"It took {amounts.summary(totals)}.")


def comments(
    everyone: Annotated[
        bool, Option("--all", help="Include comments by apps and by people outside the team.")
    ] = False,
    as_json: ui.Json = False,
) -> None:
    """Add a task for each unresolved pull request comment."""
    from smithgit.steps.finish.comments import import_comments

    url, tasks, left_out, workflow = import_comments(current(), everyone)
    added = [{"id": task.id, "title": task.title} for task in tasks]
    facts = {"pull_request": url, "added": added, "left_out": left_out, "phase": workflow.phase}
    lines = ui.table((task.id, task.title) for task in tasks)
    ui.result(as_json, facts, lines or f"No new review comments on {url}")
    if left_out:
        ui.note(f"Left out: {left_out} from outside the team. Read them first, then add --all")
    if tasks:
        ui.note(f"Next, run: {workflow.progress.command}")


def issues(
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be opened.")] = False,
    as_json: ui.Json = False,
) -> None:
    """Open an issue on the host for each open task that has none."""
    from smithgit.steps.finish.issues import file_issues

    filed = []
    for each in file_issues(current(), dry_run):
        filed.append(each._asdict())
        if not as_json:
            state = f"{'Opened' if each.new else 'Already'} #{each.number}"
            line = f"{state if each.number else 'Would open'}: {each.task} {each.title}"
            ui.result(as_json, None, line)
    ui.result(as_json, {"issues": filed}, "" if filed else "No task is open.")


def _check_options(push: bool, draft: bool, merge: bool, squash: bool) -> None:
    if push and merge:
        raise SmithError("--push and --merge are two ways to finish", "choose one")
    if draft and not push:
        raise SmithError("--draft is a way to push", f"run: {FINISH} --push --draft")
    if squash and not merge:
        raise SmithError("--squash is a way to merge", f"run: {FINISH} --merge --squash")


def _note_left(paths: list[str]) -> None:
    if paths:
        ui.note(f"Not committed, so not part of it: {listed(paths)}")


def _push(checkout: Checkout, finished: Finished, draft: bool) -> tuple[dict[str, Any], str]:
    url, created = completion.push(checkout, finished, draft)
    return {"pull_request": url, "created": created}, f"{'Opened' if created else 'Updated'} {url}"


def _merged(checkout: Checkout, merged: merging.MergeJob) -> tuple[dict[str, Any], str]:
    branch, target, commit = merged.branch, merged.target, str(merged.commit)
    if merged.checks is not None:
        passed = counted(merged.checks, "check")
        ui.note(f"{target} had moved on. The merged result has passed {passed}.")
    line = f"Merged {branch} into {target} as {commit[:12]}, and archived it."
    if checkout.attached_branch() == target:
        line += f" You are now on {target}."
    return {"merged": commit}, line
