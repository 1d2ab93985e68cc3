"""Takes one claimed ticket from its intake to the inbox, or as far as it gets."""

from __future__ import annotations

import errno
import os
from pathlib import Path

from smithgit import agents
from smithgit.artifacts import SPECS
from smithgit.git import refs
from smithgit.git.checkout import HEADS
from smithgit.git.program import GitError
from smithgit.git.refs import Swap
from smithgit.model.marker import Marker
from smithgit.model.ticket import Flag, Run, TicketState
from smithgit.runs import attachments, limits, pool, template, ticket_runs
from smithgit.runs.dependencies import flags
from smithgit.runs.execution import learning, nodes
from smithgit.runs.execution.nodes import rebase, work
from smithgit.runs.execution.state import RunContext, RunState
from smithgit.runs.execution.worker_answer import Replan
from smithgit.runs.landing import merge_queue
from smithgit.runs.landing.merge_queue import Base
from smithgit.runs.limits import AttemptFailed, Failure, Halt, Question
from smithgit.runs.ticket_runs import TicketChanged, TicketRun
from smithgit.steps import evidence
from smithgit.store.records import new_id
from smithgit.support import crash, temporary, times
from smithgit.support.wording import first_of
from smithgit.workflow import markers, names

NO_SPACE = (errno.ENOSPC, errno.EDQUOT)
RESET_COUNTERS = {"attempts": 0, "seconds": 0, "charged": 0, "replans": 0}


def follow(context: RunContext, claimed: TicketRun, builds_on: Base) -> TicketRun:
    """Execute the run and return its final state. Raises Halt or TicketChanged."""
    project = context.project
    ticket_run, state = claimed, None
    try:
        steps = template.load(project.rules, ticket_run.ticket.card.template)
        for agent in filter(None, (node.agent for node in steps)):
            agents.require(agent, project.checkout.root)
        ticket_run, tip = _intake(context, ticket_run, builds_on)
        assert ticket_run.marker
        # After a crash the origin of uncommitted files is unknown, so the step starts again.
        # After a clean stop they are the agent's, and stay until they are committed.
        keep_edits = ticket_run.run.resumed == tip
        with (
            pool.take(project, tip, ticket_run.marker.branch, keep_edits) as workspace,
            temporary.folder("assets-") as folder,
        ):
            references = attachments.lay_out_references(
                project.checkout, ticket_run.ticket, Path(folder)
            )
            state = RunState(context, ticket_run, workspace, references, steps)
            if claimed.marker and state.is_built and workspace.edits():
                state.note(rework=state.run.rework or work.LEFT_OVER)
            try:
                _drive(state, builds_on)
            except Failure as failure:
                state.note(flags=_flags(state))
                if not isinstance(failure, Question):  # the run is not over
                    learning.draw_lessons(state)
                raise
            learning.draw_lessons(state)
            workspace.release()
            return _submit(state)
    except TicketChanged:
        raise
    except Exception as error:
        stored, latest = (state.stored, state.ticket_run) if state else (ticket_run, ticket_run)
        return _stop(context, stored, latest, error)


def as_halt(error: Exception, folder: str) -> Halt | None:
    """Return a Halt if the error affects every ticket, such as a full disk."""
    if isinstance(error, Halt):
        return error
    error_output = error.stderr if isinstance(error, GitError) else ""
    if getattr(error, "errno", None) in NO_SPACE or any(
        os.strerror(n) in error_output for n in NO_SPACE
    ):
        return limits.disk_full(folder)
    return None


def _stop(context: RunContext, stored: TicketRun, latest: TicketRun, error: Exception) -> TicketRun:
    """Store a run that this error has stopped. One that stops the night is raised as Halt."""
    checkout = context.project.checkout
    if halt := as_halt(error, checkout.root):
        context.budget.stop(halt)
        ticket_runs.publish(checkout, stored, latest.moved(TicketState.READY), "Put back")
        raise halt from None
    cause = str(error if isinstance(error, Failure) else crash.explain(error))
    cause = cause.encode(errors="replace").decode()
    if isinstance(error, Question):
        blocked = latest.moved(TicketState.BLOCKED, cause, question=cause, **RESET_COUNTERS)
        return ticket_runs.publish(checkout, stored, blocked, "Ask a question")
    failed = latest.moved(TicketState.FAILED, cause, **RESET_COUNTERS)
    return ticket_runs.publish(checkout, stored, failed, "Fail")


def _intake(context: RunContext, ticket_run: TicketRun, builds_on: Base) -> tuple[TicketRun, str]:
    """Mark the ticket as running, with a workflow of its own. Also returns the branch's tip."""
    project = context.project
    if marker := ticket_run.marker:
        if folder := pool.holder(project, marker.branch):
            raise Failure(f"{marker.branch} is checked out in {folder}; switch away, and retry")
        found = refs.resolve(project.checkout, HEADS + marker.branch)
        started, tip = ticket_run, found or marker.tip or str(marker.base)
        if ticket_run.state == TicketState.READY:
            resumed = tip if marker.branch in pool.reserved(project) else None
            started = ticket_run._replace(run=ticket_run.run._replace(resumed=resumed))
    else:
        marker = _new_marker(context, ticket_run, builds_on)
        run = Run(str(marker.run), marker.id, builds_on.on, answered=ticket_run.run.answered)
        started = TicketRun(ticket_run.ticket, run, marker)
        found, tip = None, builds_on.commit
    branch = Swap(HEADS + marker.branch, found, tip)
    return ticket_runs.publish(
        project.checkout, ticket_run, started.moved(TicketState.RUNNING), "Start", [branch]
    ), tip


def _new_marker(context: RunContext, ticket_run: TicketRun, builds_on: Base) -> Marker:
    run, title = new_id("r"), ticket_run.ticket.title
    branch = f"{names.slug(title)}-{run[-6:]}"  # so that no two runs share a spec folder
    return Marker(
        markers.new_id(),
        branch,
        title,
        ticket_run.ticket.card.kind,
        context.project.trunk,
        SPECS + branch,
        times.stamp(),
        builds_on.commit,
        quick=True,
        issue=ticket_run.ticket.issue,
        run=run,
        adopted=[],
    )


def _drive(state: RunState, builds_on: Base) -> None:
    while True:
        try:
            # Finish a failed attempt's edits first, since a rebase would drop them.
            if state.marker.base != builds_on.commit and not state.workspace.edits():
                state.tell("rebase")
                rebase.perform(state, builds_on.commit)
            elif not any(nodes.perform(state, node) for node in state.nodes.values()):
                state.note(on=builds_on.on)
                return
            state.note(setback="")
        except Replan:
            state.save("Note that the plan must change")
        except AttemptFailed as failure:
            attempts = state.run.attempts + 1
            state.note(attempts=attempts, setback=failure.feedback)
            state.context.budget.count_attempt()
            if attempts >= state.settings["limits.run.attempts"]:
                raise Failure(f"{failure.cause} (attempt {attempts}, the last)") from None
            state.tell(f"attempt {attempts} failed: {failure.cause}")
            state.save("Note a failed attempt")


def _flags(state: RunState) -> list[Flag]:
    return flags.between(state.project.checkout, str(state.marker.base), state.tip)


def _submit(state: RunState) -> TicketRun:
    ticket_run = state.ticket_run
    assert ticket_run.marker
    proof = ticket_run.marker.proof
    found = evidence.findings_of(ticket_run.marker, proof) if proof else []
    finding = f"the proof found: {first_of(found)}; " if found else ""
    waiting = ticket_run._replace(marker=ticket_run.marker._replace(finished=True)).moved(
        TicketState.WAITING,
        finding + merge_queue.grades(ticket_run.marker),
        base=ticket_run.marker.base,
        commit=state.tip,
        flags=_flags(state),
        **RESET_COUNTERS,
    )
    return ticket_runs.publish(
        state.project.checkout, state.stored, waiting, "Wait for the operator"
    )
