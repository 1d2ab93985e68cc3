"""The status of one run: its question, summary, evidence, changes and cost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from smithgit.artifacts.model import STAGE_FILES
from smithgit.git import commits, objects, patches, rescue
from smithgit.git.checkout import Checkout
from smithgit.model.decoding import encode
from smithgit.model.marker import Marker, WorkflowState
from smithgit.model.ticket import BUILT, STOPPED, Ticket, TicketState
from smithgit.proof import render
from smithgit.reports import decisions
from smithgit.requirements import catalog, withdrawals
from smithgit.runs import attachments, pool, ticket_runs
from smithgit.runs import project as projects
from smithgit.runs.landing import reconcile
from smithgit.runs.project import Project
from smithgit.runs.ticket_runs import TicketRun
from smithgit.steps import evidence
from smithgit.support.wording import listed
from smithgit.tickets import store
from smithgit.tickets.order import by_priority
from smithgit.workflow import folders
from smithgit.workflow.merge_detection.merge_state import MergeState
from smithgit.workflow.survey import Workflow

# In the order that they are shown.
INBOX = (TicketState.BLOCKED, TicketState.WAITING, TicketState.FAILED, TicketState.LANDED)
GRADES = {True: "met", False: "NOT MET", None: "ungraded"}
LOG_LINES = 10  # of a failed job


class Section(NamedTuple):
    """Lines of a run's evidence, for a page with headings or for one without."""

    heading: str
    prefix: str  # for each line, where there is no heading
    lines: list[str]


class RunStatus(NamedTuple):
    """One run as the inbox shows it. All of it is untrusted text, only for display."""

    id: str
    title: str
    state: str
    outcome: str | None
    branch: str | None
    base: str | None
    commit: str | None
    after: list[str]
    acceptance: list[dict[str, Any]]  # id, text, met and evidence
    findings: list[dict[str, Any]]
    checks: list[dict[str, Any]]
    answers: dict[str, Any]
    kept_out: list[str]
    diffstat: str
    cost: float | None  # dollars; None if any part is unknown
    worktree: str | None  # where a failed run's files are
    log: str
    saved: list[str] = []  # noqa: RUF012  # folders with backups of reverted files
    question: str = ""
    summary: str = ""
    assumptions: list[str] = []  # noqa: RUF012
    answered: list[dict[str, str]] = []  # noqa: RUF012  # question and answer
    proof: str = ""
    unaccepted: list[str] = []  # noqa: RUF012  # the proof's findings, which `approve` accepts
    plan_changes: list[str] = []  # noqa: RUF012
    flags: list[dict[str, str]] = []  # noqa: RUF012  # kind, path and text
    host_review: list[dict[str, Any]] = []  # noqa: RUF012  # the fields of each HostRemark
    supersedes: list[str] = []  # noqa: RUF012  # the requirements that its own spec replaces

    def leading_sections(self) -> Iterator[Section]:
        """What the inbox and the board show first."""
        answered = [f"{each['question']} → {each['answer']}" for each in self.answered]
        yield Section("Question", "Question: ", [self.question] if self.question else [])
        if self.state in (TicketState.LANDED, TicketState.READY):
            yield Section("On the pull request", "", list(self.host_lines()))
        else:
            yield Section("Before this rework", "Before this rework: ", list(self.host_lines()))
        yield Section("Flags", "Flag: ", [f"{each['path']}: {each['text']}" for each in self.flags])
        yield Section("Its spec supersedes", "Flag: its spec supersedes ", self.supersedes)
        yield Section("Summary", "Summary: ", [self.summary] if self.summary else [])
        yield Section("Assumptions", "Assumed: ", self.assumptions)
        yield Section("Answered", "Answered: ", answered)
        yield Section(
            "Proof, computed by running the tests", "Proof: ", [self.proof] if self.proof else []
        )
        yield Section("Approving accepts these", "Approving accepts this: ", self.unaccepted)
        yield Section("Checks", "", list(self._check_lines()))
        yield Section("Changes to the plan", "Plan changed: ", self.plan_changes)

    def host_lines(self) -> Iterator[str]:
        for each in self.host_review:
            if each["is_job"]:
                end = each["text"].splitlines()[-LOG_LINES:]
                yield "\n".join([f"CI job failed: {each['heading']} ({each['url']})", *end])
            else:
                whose = "Thread" if each["from_team"] else "Outsider's thread"
                yield f"{whose}, {each['heading']}: {each['text']}"

    def _check_lines(self) -> Iterator[str]:
        for check in self.checks:
            if old := check.get("already_failing"):
                yield f"Check fails only as it does on the base: {check['run']} ({listed(old)})"
            else:
                yield f"Check {'FAILED' if check['status'] else 'passed'}: {check['run']}"
        if not self.checks and self.state not in STOPPED and self.commit:
            yield "No project check has run."

    def sections(self) -> Iterator[Section]:
        """What the inbox and the board show after the acceptance list."""
        findings = [f"{each['path'] or each['kind']}: {each['message']}" for each in self.findings]
        yield Section("Findings", "Finding on ", findings)
        for node, answer in self.answers.items():
            yield Section(node, f"{node} ", [f"{key}: {value}" for key, value in answer.items()])
        yield Section("Kept out", "Kept out: ", self.kept_out)


def inbox(checkout: Checkout, id: str | None = None) -> list[RunStatus]:
    """Lists the runs that are blocked, waiting, failed, landed, or sent back from the host."""
    project = projects.load(checkout)
    known = reconcile.everything(project)[0]
    if id:
        shown = [known[store.get(checkout, id).id]]
    else:
        due = by_priority(
            each.ticket
            for each in known.values()
            if each.state in INBOX or (each.state == TicketState.READY and each.run.host_review)
        )
        order = (*INBOX, TicketState.READY)
        shown = [known[each.id] for each in sorted(due, key=lambda each: order.index(each.state))]
    reserved = pool.reserved(project)
    found = [_status(project, ticket_run, reserved) for ticket_run in shown]
    return sorted(found, key=lambda each: (not each.question, not each.unaccepted))


def examine(checkout: Checkout, ticket: Ticket) -> tuple[RunStatus, str]:
    """Returns the run's status at this revision of its ticket, and the patch of its commit."""
    project = projects.load(checkout)
    ticket_run = ticket_runs.of(project.checkout, ticket)
    status = _status(project, ticket_run, pool.reserved(project))
    return status, _diff(project.checkout, ticket_run, status.base, status.commit, "patch")


def _diff(
    checkout: Checkout, ticket_run: TicketRun, base: str | None, commit: str | None, form: str
) -> str:
    """The changes to the code and to the target asset. The spec folder is left out."""
    if not (ticket_run.marker and base and commit):
        return ""
    parts = [
        patches.for_reading(checkout.git, base, commit, form, without=[ticket_run.marker.spec_dir])
    ]
    parts.append(attachments.target_diff(checkout, ticket_run, form))
    return "\n".join(filter(None, parts))


def _spec_assumptions(checkout: Checkout, marker: Marker, commit: str) -> list[str]:
    names = (*STAGE_FILES["spec"], *STAGE_FILES["plan"])
    blobs = objects.read(checkout, [f"{commit}:{marker.spec_dir}/{name}" for name in names])
    files = {name: blob.content for name, blob in zip(names, blobs, strict=True) if blob}
    stated = decisions.read(files, marker.spec_dir)
    return [each.text for each in stated if each.kind == "assumption"]


def _status(project: Project, ticket_run: TicketRun, reserved: dict[str, str]) -> RunStatus:
    checkout, ticket, run, marker = (
        project.checkout,
        ticket_run.ticket,
        ticket_run.run,
        ticket_run.marker,
    )
    is_reviewed = ticket_run.state in BUILT
    base, commit = (
        (marker.base, marker.tip) if marker and not is_reviewed else (run.base, run.commit)
    )
    if ticket_run.state == TicketState.WAITING and commits.missing(
        checkout, [str(base), str(commit)]
    ):
        ticket = ticket._replace(outcome="its commits were rewritten; queue run grades it again")
        base, commit = (marker.base, marker.tip) if marker else (None, None)
    review = marker.review if marker else None
    grades = {item.id: encode(item) for item in review.items} if review else {}
    acceptance, assumptions, proof, unaccepted = [], run.assumptions, "", []
    supersedes = []
    if marker and base and commit:
        assumptions = list(
            dict.fromkeys([*_spec_assumptions(checkout, marker, commit), *assumptions])
        )
        if marker.proof and marker.proof.head == evidence.code_tree(checkout, marker, commit):
            proof = render(marker.proof, kind=marker.kind)
        if marker.proof and ticket_run.state == TicketState.WAITING:
            unaccepted = evidence.findings_of(marker, marker.proof)
        (folder,) = folders.committed(checkout, [(marker, commit)])
        supersedes = _superseded(checkout, base, withdrawals.marks(folder.requirements))
        acceptance = [
            {"id": item.id, "text": item.text, "met": None, "evidence": ""}
            | grades.get(item.id, {})
            for item in evidence.acceptance(
                Workflow(marker, MergeState(WorkflowState.ACTIVE, commit), commit, folder)
            )
        ]
    return RunStatus(
        ticket.id,
        ticket.title,
        ticket_run.state,
        ticket.outcome,
        ticket.branch,
        base,
        commit,
        list(ticket.after),
        acceptance,
        encode(review.findings) if review else [],
        encode(marker.checks.results) if marker and marker.checks else [],
        {name: given.answer for name, given in run.answers.items() if given.answer},
        run.kept_out,
        _diff(checkout, ticket_run, base, commit, "stat"),
        None if run.unpriced else round(run.cost, 4),
        reserved.get(ticket.branch or ""),
        str(project.log(ticket.id)),
        rescue.copies(checkout, ticket.branch) if ticket.branch else [],
        question=ticket.question,
        summary=run.summary,
        assumptions=assumptions,
        answered=encode(run.answered),
        proof=proof,
        unaccepted=unaccepted,
        plan_changes=run.plan_changes,
        flags=encode(run.flags),
        host_review=encode(run.host_review),
        supersedes=supersedes,
    )


def _superseded(checkout: Checkout, base: str, marks: list[str]) -> list[str]:
    """Quote the requirements that a run's spec replaces, since nobody has approved that spec."""
    earlier = catalog.at(checkout, base, "base").in_force if marks else []
    named = set(map(withdrawals.normal, marks))
    return [f'{each.id} "{each.text}"' for each in earlier if withdrawals.normal(each.id) in named]
