"""Joins a ticket with its run and marker, claims it, and stores changes to all three."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from smithgit.git import refs
from smithgit.git.checkout import Checkout
from smithgit.git.refs import Swap
from smithgit.model.marker import Marker
from smithgit.model.ticket import CLEARED, Run, Ticket, TicketState
from smithgit.runs.project import Project
from smithgit.support.errors import Refusal
from smithgit.tickets import store
from smithgit.workflow import markers

NO_RUN = Run()


class TicketRun(NamedTuple):
    """A ticket, its run and that run's marker, which `publish` stores together."""

    ticket: Ticket
    run: Run
    marker: Marker | None

    @property
    def state(self) -> TicketState:
        return self.ticket.state

    def moved(self, state: TicketState, outcome: str | None = None, **fields: Any) -> TicketRun:
        """Return a copy in another state, with these fields of its run changed."""
        ticket = self.ticket._replace(state=state, outcome=outcome and " ".join(outcome.split()))
        return self._replace(ticket=ticket, run=self.run._replace(**fields))


class TicketChanged(Refusal):
    """Another process has changed the ticket or its branch."""

    def __init__(self, ticket: Ticket) -> None:
        super().__init__(f"{ticket.id} has just changed", f"see: git smith queue show {ticket.id}")


def run_of(ticket: Ticket) -> Run:
    return ticket.run or NO_RUN


def of(checkout: Checkout, ticket: Ticket) -> TicketRun:
    marker = markers.get(checkout, ticket.branch) if ticket.branch and ticket.run else None
    return joined(ticket, marker)


def joined(ticket: Ticket, marker: Marker | None) -> TicketRun:
    run = run_of(ticket)
    return TicketRun(ticket, run, marker if marker and marker.run == run.id else None)


@contextmanager
def claim(project: Project, ticket: Ticket) -> Iterator[TicketRun | None]:
    """Lock the ticket and yield its latest state. Yields None if it is taken or no longer due.

    The lock ends with its process, so a running ticket that can be claimed was left by a crash.
    """
    if not (lock := project.try_lock(ticket.id)):
        yield None
        return
    try:
        latest = _refreshed(project.checkout, ticket)
        yield (of(project.checkout, latest) if latest.state in CLEARED else None)
    finally:
        lock.release()


def _refreshed(checkout: Checkout, ticket: Ticket) -> Ticket:
    ref = store.ref(checkout, ticket.id)
    unchanged = refs.read(checkout, ref).get(ref) == ticket.revision
    return ticket if unchanged else store.get(checkout, ticket.id)


def with_new_comments(checkout: Checkout, stored: TicketRun) -> TicketRun:
    """Read the ticket again. Raises TicketChanged if its state or its run has changed."""
    ticket = _refreshed(checkout, stored.ticket)
    if (ticket.state, run_of(ticket)) != (stored.state, stored.run):
        raise TicketChanged(ticket)
    return stored._replace(ticket=ticket)


def publish(
    checkout: Checkout, old: TicketRun, new: TicketRun, reason: str, swaps: Sequence[Swap] = ()
) -> TicketRun:
    """Store the ticket, its marker and these refs atomically. Concurrent comments are kept."""
    marker = new.marker
    ours: dict[str, Any] = {
        "state": new.state,
        "outcome": new.ticket.outcome,
        "branch": marker.branch if marker else new.ticket.branch,
        "run": None if new.run == NO_RUN else new.run,
    }
    kept = [new.run.commit, new.run.target]
    kept = [each for each in kept if each not in (old.run.commit, old.run.target)]
    seen = old
    while True:
        ticket = seen.ticket._replace(**ours)
        writes = [store.writing(checkout, ticket, reason, list(filter(None, kept)))]
        if marker and new.marker != old.marker:
            marker = marker._replace(revision=seen.marker.revision if seen.marker else None)
            writes.append(markers.writing(checkout, marker, reason))
            marker = marker._replace(revision=writes[-1].new)
        # Git moves the refs in this order, and a janitor must not meet a marker without its branch.
        if refs.swap(checkout, [*swaps, *writes], reason):
            return TicketRun(ticket._replace(revision=writes[0].new), new.run, marker)
        latest = of(checkout, store.get(checkout, ticket.id))
        is_ours = (latest.state, latest.run) == (old.state, old.run)
        if latest == seen or not is_ours or (old.marker and not latest.marker):
            raise TicketChanged(ticket)
        seen = latest
