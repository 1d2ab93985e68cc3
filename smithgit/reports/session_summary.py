"""Summarises for an agent the state of the work and what waits for the operator."""

from __future__ import annotations

from collections.abc import Iterator

from smithgit.git.checkout import Checkout
from smithgit.model.ticket import Ticket
from smithgit.reports.status.items import ACTIONS
from smithgit.reports.status.workflows import needs_approval
from smithgit.support.wording import listed, printable
from smithgit.tickets import store
from smithgit.workflow import conflict, survey
from smithgit.workflow.current import worktree_state
from smithgit.workflow.phases import APPROVE
from smithgit.workflow.survey import Workflow

MAX_LINE = 300


def lines(checkout: Checkout, tickets: list[Ticket] | None = None) -> list[str]:
    """Returns the summary's lines. Passing ``tickets`` saves a second scan."""
    if tickets is None:
        tickets, _ = store.scan(checkout)
    _, workflows, _ = survey.everything(checkout)
    active = [each for each in workflows if each.phase]
    waits = [f"Waiting for the operator: {each}" for each in _waits(active, tickets)]
    return [printable(line[:MAX_LINE]) for line in (*_here(checkout, active), *waits)]


def _here(checkout: Checkout, active: list[Workflow]) -> Iterator[str]:
    branch = checkout.branch()
    if stopped := conflict.unfinished(checkout):
        yield f"First, {stopped.cause}. To conclude that, run: git smith next"
    if workflow := next((each for each in active if each.marker.branch == branch), None):
        progress = survey.progress_on_disk(checkout, workflow)
        yield f"The {workflow.marker.kind} on {branch} is in its {progress.phase} phase."
        yield f"Now: {progress.blocker}"
        who = "the operator runs" if progress.command == APPROVE else "run"
        yield f"Next, {who}: {progress.command}"
        return
    yield f"No workflow is active on {branch or 'a detached HEAD'}."
    yield f"Before changing code, run: {survey.START} (if small, add --kind bugfix or chore)"
    if offer := worktree_state(checkout).offer_here:
        yield offer.strip()
    if active:
        yield f"Active elsewhere: {listed([each.marker.branch for each in active])}"


def _waits(active: list[Workflow], tickets: list[Ticket]) -> Iterator[str]:
    approvals = [
        f"the {each.progress.stage} of {each.marker.branch}"
        for each in active
        if needs_approval(each)
    ]
    if approvals:
        yield f"approval of {listed(approvals)}"
    # Only ids are shown, since titles are untrusted text.
    for state, (_, what) in ACTIONS.items():
        if what and (ids := [ticket.id for ticket in tickets if ticket.state == state]):
            yield f"{what} ({listed(ids)})"
