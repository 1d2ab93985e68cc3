"""What an audit finds, and the one ticket that each finding may become."""

from __future__ import annotations

import hashlib
import os
import textwrap
from typing import NamedTuple

from smithgit import lock
from smithgit.git.checkout import Checkout
from smithgit.tickets import operations, store
from smithgit.tickets.model import Actor, Ticket
from smithgit.wording import printable
from smithgit.workflow import trailers

SEVERITIES = ("high", "medium", "low")
TRAILER = "Smith-Finding"
AUTHOR = Actor("app", "audit")
MAX_TITLE = 120


class Finding(NamedTuple):
    key: str  # the same in every audit that finds the same thing
    topic: str
    severity: str
    place: str
    summary: str
    detail: str = ""
    ticket: str | None = None


def key(*identity: str) -> str:
    return hashlib.sha256(os.fsencode("\0".join(identity))).hexdigest()[:12]


def filed(checkout: Checkout) -> dict[str, Ticket]:
    """By key, in every state: a ticket that was cancelled has been answered too."""
    tickets = (each for each in store.scan(checkout)[0] if TRAILER in each.body)
    return {key: each for each in tickets for key in trailers.values(each.body, TRAILER)}


def with_tickets(checkout: Checkout, findings: list[Finding], create: bool) -> list[Finding]:
    """New tickets are todos, so that nothing runs before somebody queues it."""
    if create:
        with lock.exclusive(checkout):
            known = filed(checkout)
            for finding in findings:
                if finding.key not in known:
                    known[finding.key] = operations.add(checkout, AUTHOR, _draft(finding), "todo")
    ids = {key: ticket.id for key, ticket in filed(checkout).items()}
    return [finding._replace(ticket=ids.get(finding.key)) for finding in findings]


def _draft(finding: Finding) -> operations.Draft:
    headline = printable(f"{finding.place}: {finding.summary}")
    parts = [f"An audit found this, under {finding.topic}.", headline, printable(finding.detail)]
    body = "\n\n".join([*filter(None, parts), f"{TRAILER}: {finding.key}"])
    return operations.Draft(textwrap.shorten(headline, MAX_TITLE), body, finding.severity)
