"""The command that starts a workflow."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from typing import Annotated

from typer import Argument, Option

from smithgit import config
from smithgit.artifacts import sections
from smithgit.cli import records, ui
from smithgit.cli.next import TasksSize, lead_on
from smithgit.clients import settings as client_settings
from smithgit.git import ignore
from smithgit.git.checkout import Checkout, current
from smithgit.hooks import deduplicate
from smithgit.model.marker import WorkflowKind
from smithgit.setup import clone, hook_repair
from smithgit.steps import set_aside, start
from smithgit.support import lock
from smithgit.support.errors import Refusal
from smithgit.workflow import worktrees
from smithgit.workflow.current import worktree_state
from smithgit.workflow.phases import STAGES


def new(
    title: Annotated[
        str | None,
        Argument(metavar="TITLE", help="What the change is, in a few words. Optional with --here."),
    ] = None,
    kind: Annotated[
        WorkflowKind | None,
        Option(help="The kind of work. Default: feature. A bugfix or chore needs no spec."),
    ] = None,
    body: Annotated[
        str | None,
        Option(metavar="TEXT", help="The request in full, for the prompts and the pull request."),
    ] = None,
    from_plan: Annotated[
        str | None, Option(metavar="FILE", help="Start from a plan, such as one from plan mode.")
    ] = None,
    issue: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Start from this issue. The pull request closes it."),
    ] = None,
    name: Annotated[
        str | None, Option(metavar="BRANCH", help="The branch name. Default: made from the title.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Skip the approval steps.")] = False,
    here: Annotated[
        bool, Option("--here", help="Use the current branch, or resume its workflow.")
    ] = False,
    worktree: Annotated[bool, Option("--worktree", help="Work in a new worktree.")] = False,
    scratch: Annotated[
        bool, Option("--scratch", help="Put that worktree in an ignored folder of the project.")
    ] = False,
    start_at: Annotated[
        str | None,
        Option("--from", metavar="REF", help="Start the branch at this commit instead of HEAD."),
    ] = None,
    into: Annotated[
        str | None,
        Option(metavar="BRANCH", help="The branch to merge into. Default: the one it starts from."),
    ] = None,
    child: Annotated[
        str | None, Option(metavar="ID", help="Start this part of the current epic.")
    ] = None,
    tasks_size: TasksSize = None,
    as_json: ui.Json = False,
) -> None:
    """Start a feature or a bugfix on a new branch. This opens a workflow: the branch, and a record
    of its progress. Uncommitted changes move to the branch with you, unless it is a fix in
    the middle of another workflow: that starts from the trunk, and they are set aside."""
    source = current()
    request = start.StartRequest(
        title, kind, name, quick, here, worktree, start_at, into, child, tasks_size, scratch
    )
    given_plan = None if from_plan is None else start.read_plan(from_plan)
    if given_plan and not title:
        heading = next((each.heading for each in sections.split(given_plan) if each.level), "")
        request = request._replace(title=heading.split("\n")[0].strip("# ") or None)
    has_plan_file = kind in (None, WorkflowKind.FEATURE)
    parts = (body, None if has_plan_file else given_plan)
    request = request._replace(body="\n\n".join(filter(None, parts)))
    if issue:
        from smithgit.steps import from_issue

        asked = from_issue.request(source, issue, request.body)
        request = request._replace(title=request.title or asked.title, body=asked.body, issue=issue)
    with lock.exclusive(source):
        plan = start.resumable_plan(source, request)
        if source.enforced and not deduplicate.any_lately(source):
            _warn_of_untrusted_hooks()
        if not source.initialised:
            from smithgit.setup import user

            clone.initialise(source)
            ui.note("Set up smithgit in this clone. To undo that: git smith init --remove")
            ui.note("Its new files are not committed. Commit them to share the setup.")
            for note in user.unhooked("init"):
                ui.note(note)
        checkout = start.begin(source, plan)
        if given_plan and has_plan_file:
            start.keep_plan(checkout, plan.marker, given_plan)
        now = worktree_state(checkout)
    if plan.worktree:
        clone.prepare_worktree(source, checkout)
        try:
            worktrees.set_up(source, checkout, config.load(checkout), _watched)
        except Refusal as failed:  # as when offline; the workflow has started all the same
            ui.note(f"warning: {failed.cause}; {failed.hint}")
    ui.problems(hook_repair.restore(checkout))

    marker, verb = plan.marker, "Resumed" if plan.resumed else "Started"
    facts = {"branch": marker.branch, "kind": marker.kind, "phase": now.phase}
    places = {"spec_dir": marker.spec_dir, "worktree": checkout.root}
    ui.result(as_json, facts | places, f"{verb} the {marker.kind} {marker.branch}.")
    records.expire_if_due(source)
    _explain_start(checkout, plan, here)
    if plan.stacked_on:
        apart = shlex.join(["--from", marker.target])
        ui.note(
            f"It is built on {plan.stacked_on}, whose code has to be merged before it. "
            f"If that is not meant, cancel it and start again with {apart}, "
            f"or with {shlex.join(['--into', plan.stacked_on])} to merge it there."
        )
    if plan.worktree:
        ui.note(f"It has its own worktree: cd {shlex.quote(checkout.root)}")
    if now.phase in STAGES.get(marker.kind, ()):
        state = f"Its {now.phase} comes first, in {marker.spec_dir}/"
    else:
        state = (
            "The gate stays closed to code"
            if marker.kind == WorkflowKind.DEBUG
            else "The gate is open"
        )
    start.conclude(source, request)
    lead_on(checkout, as_json, f"{state}. ")


def _explain_start(checkout: Checkout, plan: start.StartPlan, here: bool) -> None:
    """Say what `new` has decided about branches and files that were there before."""
    marker = plan.marker
    if plan.retires:
        ui.note(f"The cancelled workflow's branch is kept as {plan.retires}.")
    if marker.interrupts:
        has_files = set_aside.waiting(checkout, marker.interrupts)
        stashed = ", whose uncommitted files are safe in the stash" if has_files else ""
        ui.note(
            f"It is for {marker.target}, and holds nothing of {marker.interrupts}{stashed}. "
            f"To go back, run: {set_aside.way_back(marker.interrupts)}"
        )
    if marker.implied_target and not marker.child:
        other = "" if here else f" To work on {marker.target} itself, use --here on that branch."
        ui.note(f"It is to be merged into {marker.target}, which it started from.{other}")
    if marker.kind in STAGES and ignore.ignored(checkout, [f"{marker.spec_dir}/new.md"]):
        ui.note(f"Git ignores {marker.spec_dir}, but approvals need commits, so it is force-added.")


def _watched(command: str, folder: str, env: dict[str, str]) -> None:
    ui.note(f"Setting up the worktree: {command}")
    if status := subprocess.call(command, shell=True, cwd=folder, env=env, stdout=sys.stderr):
        cause = f"the setup command {command!r} exited with {status}"
        raise Refusal(cause, f"finish the setup in {folder} before you run the checks")


def _warn_of_untrusted_hooks() -> None:
    for each in client_settings.every():
        if each.trust_hint and each.client.shell_variable in os.environ:
            title = each.client.title
            ui.note(f"warning: {title} runs no hook of smithgit, so its edits are not gated")
            ui.note(f"Run git smith install, then {each.trust_hint}.")
