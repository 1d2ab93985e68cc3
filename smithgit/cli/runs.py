"""`queue run`. The runner is imported only when it is called, which keeps `queue list` quick."""

from __future__ import annotations

import threading
import time
from typing import Annotated

from typer import Argument, Option

from smithgit.cli import ticket_pages as pages
from smithgit.cli import ui
from smithgit.git.checkout import current

MAX_JOBS = 64


def run(
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID...]", help="Only these. Default: all.")
    ] = None,
    jobs: Annotated[
        int, Option("--jobs", "-j", min=1, max=MAX_JOBS, metavar="N", help="Tickets at a time.")
    ] = 1,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Stop after so many.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list them, in order.")] = False,
    as_json: ui.Json = False,
) -> None:
    """Run the tickets that have a go, until each waits in the inbox or has failed."""
    from smithgit.runs import night

    checkout = current()
    selection = night.select(checkout, ids or (), limit)
    if dry_run:
        due = night.forecast(checkout, selection)
        ui.result(as_json, {"runs": list(map(pages.summary, due))}, pages.listing(due, {}))
        ui.note("Nothing was started." if due else "No ticket is ready to run.")
        return
    turn = threading.Lock()

    def report(id: str, news: str) -> None:
        with turn:
            ui.note(f"{time.strftime('%H:%M:%S')} {id} {news}")

    outcome = night.run(checkout, jobs, report, selection)
    for id, reason in outcome.held.items():
        ui.note(f"{id} has not run: {reason}")
    if outcome.halt:
        raise outcome.halt
    tickets = [case.ticket for case in outcome.ended]
    keys = ("id", "title", "state", "branch", "outcome")
    data = {"runs": [{key: getattr(each, key) for key in keys} for each in tickets]}
    rows = ((each.id, each.state, each.title) for each in tickets)
    ui.result(as_json, data | {"held": outcome.held}, ui.table(rows))
    ui.note("Next, run: git smith inbox" if tickets else "No ticket is ready to run.")


def join(
    name: Annotated[str | None, Argument(metavar="[REMOTE]", help="Default: origin.")] = None,
    as_json: ui.Json = False,
) -> None:
    """Let this clone run the remote's tickets, and publish what its runs make."""
    from smithgit.sharing import membership, remote

    joined = remote.Remote(current(), name)
    membership.join(joined)
    text = f"Joined {joined.name}. Whoever can push there can now have tickets run on this machine."
    ui.result(as_json, {"joined": joined.name}, text)


def leave(as_json: ui.Json = False) -> None:
    """Run only the tickets that have had their go in this clone."""
    from smithgit.sharing import membership

    membership.leave(current())
    ui.result(as_json, {"joined": None}, "This clone shares no queue.")
