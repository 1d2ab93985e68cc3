"""The commands with which the operator decides on runs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from smithgit.cli import ui
from smithgit.git import rescue, worktree
from smithgit.git.checkout import current
from smithgit.git.program import GitError
from smithgit.model.ticket import TicketState
from smithgit.reports.status import night, runs
from smithgit.reports.status.items import ACTIONS, ANSWER
from smithgit.reports.status.runs import RunStatus
from smithgit.runs.landing import decisions
from smithgit.runs.landing import sync as syncing
from smithgit.runs.landing.scope import ScopeEdit
from smithgit.runs.limits import AGAIN
from smithgit.runs.ticket_runs import TicketRun
from smithgit.support.errors import Refusal, SmithError
from smithgit.support.wording import listed
from smithgit.tickets import store
from smithgit.workflow.phases import NEXT

Id = Annotated[str, Argument(metavar="ID", help="A ticket's id, or its first few characters.")]
Add = Annotated[list[str] | None, Option(metavar="TEXT", help="Add this criterion.")]
Drop = Annotated[
    list[str] | None, Option(metavar="ITEM", help="Remove this criterion, such as AC-2.")
]
Reword = Annotated[
    list[str] | None, Option("--set", metavar="ITEM=TEXT", help="Give a criterion new wording.")
]
AFTER_FAILURE = "Or: git smith reject {0} REASON, approve {0} --accept, or take {0}"
NOTHING_LANDED = "No approved run waits for the trunk. See what waits for you: git smith inbox"


def inbox(
    id: Annotated[str | None, Argument(metavar="[ID]", help="Show only this ticket's run.")] = None,
    as_json: ui.Json = False,
) -> None:
    """Show the unattended runs that wait for your decision. Questions come first. Each run has its
    summary, assumptions, proof, review, changes and cost."""
    checkout = current()
    entries = runs.inbox(checkout, id)
    data = [entry._asdict() for entry in entries]
    notices = [] if id else night.notices(checkout, store.scan(checkout)[0])
    pages = [_indented(_page(entry, in_full=bool(id))) for entry in entries]
    if notices and as_json:
        ui.note("\n".join(notices))
    ui.result(as_json, data[0] if id else data, "\n\n".join([*notices, *pages]))
    if not (entries or notices):
        ui.note("The inbox is empty.")
    if not id and any(rescue.home(checkout).glob("*/*")):
        ui.note(f"Files that no commit holds are saved in {rescue.home(checkout)}")


def approve(typed: list[str], commit: str | None, as_json: bool, accept: bool = False) -> None:
    """Approve runs by ticket id. The same command also approves artifacts."""
    checkout, approved = current(), []
    for id in [store.resolve(checkout, each) for each in typed]:  # so that a typo lands nothing
        ticket_run = decisions.approve(checkout, id, commit, accept)
        if ticket_run.state == TicketState.READY:
            raise Refusal(f"{id} is {ticket_run.ticket.outcome}", f"for its worker, run: {AGAIN}")
        approved.append(_facts(ticket_run))
        if ticket_run.marker and (accepted := ticket_run.marker.accepted):
            ui.note(f"Accepted, on record: {listed(accepted.findings)}")
        if not as_json:
            ui.result(as_json, None, f"{id} is {ticket_run.state}.")
    ui.result(as_json, approved if typed[1:] else approved[0], "")
    if any(each["state"] == TicketState.LANDED for each in approved):
        ui.note("Next, run: git smith sync")


def reject(
    id: Id,
    reason: Annotated[
        str, Argument(metavar="REASON", help="What to change. The agent is shown this.")
    ],
    add: Add = None,
    drop: Drop = None,
    reword: Reword = None,
    everyone: Annotated[
        bool, Option("--all", help="Also pass on outsiders' threads from its pull request.")
    ] = False,
    as_json: ui.Json = False,
) -> None:
    """Send a waiting or failed run back to its agent. Where the reason differs from the acceptance
    criteria, the review goes by the reason. The options also rewrite the criteria."""
    edit = _edit(add, drop, reword)
    _report_return(decisions.reject(current(), id, reason, edit, everyone), as_json)


def scope(
    id: Id, add: Add = None, drop: Drop = None, reword: Reword = None, as_json: ui.Json = False
) -> None:
    """Change the acceptance criteria of a run in the inbox. The review then grades the run by the
    new list. Each option can be repeated."""
    if not (edit := _edit(add, drop, reword)):
        raise SmithError("no edit was given", "use --add TEXT, --drop AC-2 or --set AC-1=TEXT")
    _report_return(decisions.rescope(current(), id, edit), as_json)


def take(id: Id, as_json: ui.Json = False) -> None:
    """Turn a run into a workflow, to continue with your own agent. Its ticket closes when that
    workflow is merged."""
    checkout = current()
    taken, *dependents = decisions.take(checkout, id)
    branch = str(taken.ticket.branch)
    ui.result(as_json, _facts(taken), f"{taken.ticket.id} is now the workflow on {branch}.")
    for each in dependents:
        ui.note(f"{each.ticket.id} builds on it, and waits until it is merged.")
    is_busy = checkout.operation() or checkout.git.status(untracked="no")
    if not is_busy:  # git would carry uncommitted edits along
        with suppress(GitError):  # the advised command then shows why
            worktree.switch(checkout.git, branch)
    switch = "" if checkout.attached_branch() == branch else f"git switch {branch} && "
    ui.note(f"Next, run: {switch}{NEXT}")


def _edit(add: Add, drop: Drop, reword: Reword) -> ScopeEdit | None:
    pairs = [each.partition("=") for each in reword or ()]
    edit = ScopeEdit(add or (), drop or (), {item: words for item, _, words in pairs})
    return edit if any(edit) else None


def sync(as_json: ui.Json = False) -> None:
    """Merge the approved runs into the trunk. If the trunk is protected, it opens pull requests
    instead."""
    synced = syncing.sync(current())
    rows = [
        (ticket_run.ticket.id, ticket_run.state, ticket_run.ticket.outcome or "")
        for ticket_run in synced.changed
    ]
    held = {id: f"on hold: {why}" for id, why in synced.held.items()}
    changed = {row[0] for row in rows}
    proposed = (synced.pull_requests | held).items()
    rows += [(id, TicketState.LANDED, text) for id, text in proposed if id not in changed]
    data = synced._asdict() | {"changed": list(map(_facts, synced.changed))}
    ui.result(as_json, data, ui.table(rows))
    ui.note(f"{synced.trunk} is at {synced.commit[:12]}." if rows else NOTHING_LANDED)
    for id in synced.reviewed:
        ui.note(f"{id} has open threads or failed jobs. See: git smith inbox {id}")
    for id, cause in synced.unread.items():
        ui.note(f"warning: the pull request of {id} was not fully read: {cause}")
    if synced.lacks:
        ui.note(f"It lacks commits of {synced.lacks}. Before you push, run there: git pull")
    if any(ticket_run.state == TicketState.READY for ticket_run in synced.changed):
        ui.note(f"For those that were sent back, run: {AGAIN}")


def _facts(ticket_run: TicketRun) -> dict[str, str | None]:
    return {
        key: getattr(ticket_run.ticket, key)
        for key in ("id", "title", "state", "branch", "outcome")
    }


def _report_return(sent: list[TicketRun], as_json: bool) -> None:
    ticket_run, *dependents = sent
    ui.result(as_json, _facts(ticket_run), f"{ticket_run.ticket.id} is queued again.")
    for each in dependents:
        ui.note(f"So is {each.ticket.id}, which builds on it. It will need a new approval.")
    ui.note(f"Next, run: {AGAIN}")


def _indented(lines: Iterator[str]) -> str:
    """Indents an agent's later lines further, so that none can pass for one of ours."""
    return "\n  ".join(line.replace("\n", "\n      ") for line in lines)


def _page(entry: RunStatus, in_full: bool) -> Iterator[str]:
    yield f"{entry.id}  {entry.state}  {entry.title}"
    cost = "cost unknown" if entry.cost is None else f"cost ${entry.cost:.2f}"
    if entry.state == TicketState.FAILED and entry.outcome:
        yield entry.outcome
    if in_full or entry.state not in (TicketState.LANDED, TicketState.READY):
        for section in entry.leading_sections():
            yield from (section.prefix + line for line in section.lines)
    else:
        yield from entry.host_lines()
    is_told = entry.question or entry.unaccepted or entry.state == TicketState.FAILED
    yield "; ".join(filter(None, [None if is_told else entry.outcome, cost]))
    if entry.after and entry.state == TicketState.WAITING:
        yield f"Builds on, and lands only after: {', '.join(entry.after)}"
    if in_full or entry.state == TicketState.WAITING:
        yield from _evidence(entry)
    if in_full and entry.base and entry.commit:
        yield f"Branch: {entry.branch}"
        yield f"Diff: git diff {entry.base[:12]} {entry.commit[:12]}"
    if entry.saved:
        yield f"Copies of what was taken back: {os.path.dirname(entry.saved[0])}"
    if entry.worktree:
        yield f"Files, with what is uncommitted: {entry.worktree}"
    if (in_full or entry.state == TicketState.FAILED) and os.path.exists(entry.log):
        yield f"Log: {entry.log}"
    yield from _next_steps(entry)


def _next_steps(entry: RunStatus) -> Iterator[str]:
    if entry.state == TicketState.WAITING:  # its usual command leads to this page
        yield f"Next: git smith approve {entry.id} --commit {(entry.commit or '')[:12]}"
    elif entry.host_review and entry.state == TicketState.READY:
        yield f"Next: {AGAIN}"
    elif entry.question:
        yield f"Next: {ANSWER.format(entry.id)}"
    elif entry.state in runs.INBOX:
        yield f"Next: {ACTIONS[entry.state].command.format(entry.id)}"
    if entry.state != TicketState.DONE and not all(r["from_team"] for r in entry.host_review):
        yield f"To pass on outsiders' threads too: git smith reject {entry.id} REASON --all"
    if entry.state == TicketState.FAILED and entry.commit:
        yield AFTER_FAILURE.format(entry.id)


def _evidence(entry: RunStatus) -> Iterator[str]:
    if any(item["met"] is not None for item in entry.acceptance):
        yield "The reviewer, a model, said:"
    for item in entry.acceptance:
        yield f"{item['id']} {runs.GRADES[item['met']]}: {item['text']}"
        if item["evidence"]:
            yield f"    {item['evidence']}"
    for section in entry.sections():
        yield from (section.prefix + line for line in section.lines)
    yield from (line.strip() for line in entry.diffstat.splitlines())
