"""Builds each node's prompt from the trunk's step prompts and the details of the run."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template

from smithgit.artifacts import CONSTITUTION
from smithgit.artifacts.model import Task
from smithgit.git import patches
from smithgit.runs import attachments
from smithgit.runs.dependencies import flags
from smithgit.runs.dependencies.managers import LOCKS, matches
from smithgit.runs.project import Project
from smithgit.runs.rebase import Conflict
from smithgit.runs.template import TemplateNode
from smithgit.runs.ticket_runs import TicketRun
from smithgit.runs.workspace import TARGET, Workspace
from smithgit.steps import evidence, suggested_files, texts
from smithgit.steps.step_prompts import Briefs, quote, shell_line
from smithgit.support.wording import listed
from smithgit.tickets.brief import brief
from smithgit.workflow.survey import Workflow

MAX_DIFF = 100_000  # characters
MAX_RANKED = 500_000  # bytes of git's index, which is about 5,000 files
REQUESTS_OVERRIDE = (
    "The operator made these requests after the acceptance list was written, so they amend it, and "
    "a later one amends an earlier one. Grade each item as amended; one that they withdraw is met. "
    "Never object to what they ask for. A request that was not carried out is a blocking finding."
)


class Prompts(Briefs):
    patience = suggested_files.ANY

    def __init__(
        self,
        project: Project,
        workspace: Workspace,
        workflow: Workflow,
        ticket_run: TicketRun,
        references: Sequence[Path],
    ) -> None:
        super().__init__(workspace.checkout, workflow)
        self._project = project
        self._workspace = workspace
        self._ticket_run = ticket_run
        self._references = references

    @property
    def asked_for(self) -> str:
        return f"{self.workflow.marker.title}\n{self._ticket_run.ticket.body}"

    def files(self, task: str) -> str:
        """Suggest files only in small repositories: ranking costs time and memory on every call."""
        is_small = Path(self.checkout.git_dir, "index").stat().st_size <= MAX_RANKED
        return super().files(task) if is_small else ""

    def advice(self, text: str, paths: Iterable[str] = ()) -> str:
        return super().advice(f"{text}\n{self._ticket_run.ticket.body}", paths)

    def planning(self) -> str:
        steps = (self.say(step) for step in ("requirements", "design", "tasks"))
        return self._framed(
            self._quote_file(CONSTITUTION),
            self.files(self.asked_for),
            self.advice(""),
            self.in_force(),
            *steps,
            self.say("unattended-plan"),
        )

    def replanning(self) -> str:
        artifacts = map(self._quote_file, (CONSTITUTION, *self._paths.values()))
        reason = quote("reason", self._ticket_run.run.replan)
        return self._framed(*artifacts, self.say("replan", reason=reason))

    def answer_form(self, can_replan: bool) -> str:
        replan = "\n  It is `replan` if the plan, the task or its Verify command is wrong."
        return self.say("answer", replan=replan if can_replan else "")

    def building(self, task: Task) -> str:
        return self._framed(self.implement(task))

    def changing(self) -> str:
        """Build the prompt for a whole bugfix or chore."""
        return self._framed(self.work(self.workflow.marker.kind))

    def reworking(self) -> str:
        items = (f"- {each.id}: {each.text}" for each in evidence.acceptance(self.workflow))
        return self._framed(
            self._quote_file(CONSTITUTION),
            self._quote_file(self._paths["plan"]),
            quote("acceptance", "\n".join(items)),
            self._diff(),
            self.advice(self._ticket_run.run.rework),
            self.say("rework", objections=self._ticket_run.run.rework),
        )

    def resolving(self, conflict: Conflict) -> str:
        subject = conflict.message.partition("\n")[0]
        paths = "\n".join(f"- {path}" for path in conflict.paths)
        return self._framed(self.say("conflict", subject=subject, paths=paths))

    def reviewing(self) -> str:
        reasons = quote("operator-requests", "\n\n".join(self._ticket_run.run.reasons))
        checks = self.workflow.marker.checks
        results = checks.results if checks else []
        return self.join(
            *self._given(),
            self._diff(),
            quote("checks", "\n".join(f"{result.outcome}: {result.run}" for result in results)),
            self.review(diff="<diff> above"),
            reasons and f"{reasons}\n\n{REQUESTS_OVERRIDE}",
            self._last_try(),
        )

    def custom(self, node: TemplateNode) -> str:
        marker = self.workflow.marker
        values = {"title": marker.title, "branch": marker.branch, "spec_dir": marker.spec_dir}
        return self._framed(self._diff(), Template(node.prompt).safe_substitute(values))

    def _framed(self, *parts: str) -> str:
        run = self._ticket_run.run
        reasons = quote("earlier-reasons-for-sending-back", "\n".join(run.reasons))
        answers = (
            quote("answer", json.dumps(given.answer, ensure_ascii=False), f' of="{name}"')
            for name, given in run.answers.items()
            if given.answer
        )
        kept_out = "\n".join(f"- {each}" for each in run.kept_out)
        return self.join(
            *self._given(),
            reasons,
            self._already_failing(),
            *answers,
            quote("summary-so-far", run.summary),
            *parts,
            self.say("unattended"),
            self._checks(),
            self._unfinished(),
            kept_out and f"These changes were taken back, and would be again:\n{kept_out}",
            self._last_try(),
        )

    def _given(self) -> list[str]:
        ticket = self._ticket_run.ticket
        attached = [f"- {folder} is a reference, to read." for folder in self._references]
        if attachments.target(ticket):
            attached.append(f"- {TARGET}/ is the asset that this ticket changes. Edit it in place.")
        run = self._ticket_run.run
        answered = (f"Asked: {each.question}\nThe author: {each.answer}" for each in run.answered)
        return [
            quote("ticket", brief(ticket)),
            quote("answers-that-override-the-ticket", "\n\n".join(answered)),
            quote("assets", "\n".join(attached)),
            quote("assumptions-so-far", "\n".join(f"- {each}" for each in run.assumptions)),
            quote("changes-to-the-plan", "\n".join(run.plan_changes)),
        ]

    def _check_commands(self) -> str:
        return ""  # each prompt of a run ends with the trunk's

    def _checks(self) -> str:
        settings = self._project.settings
        if not settings["checks"]:
            return "The project has no checks."
        if settings["worker.shell"]:  # the shell's own briefing lists them
            return ""
        lines = (f"    {shell_line(check)}" for check in settings["checks"])
        return "\n".join(["The project's checks are:\n", *lines])

    def _unfinished(self) -> str:
        run = self._ticket_run.run
        paths = list(self._workspace.edits()) if run.answered or run.plan_changes else []
        if not paths or not self._workspace.branch:
            return ""
        return f"Your earlier edits to {listed(paths)} are still here. Undo any that no longer fit."

    def _already_failing(self) -> str:
        known = dict(self._project.failing)  # other runs add to it
        lines = (
            f"- {check.run}: {listed(sorted(tests))}"
            for (base, check), tests in known.items()
            if tests and base in (self.workflow.marker.base, self._project.commit)
        )
        return quote("failing-before-your-work", "\n".join(dict.fromkeys(lines)))

    def _last_try(self) -> str:
        setback = self._ticket_run.run.setback
        return setback and f"The last try at this step failed:\n\n{setback}"

    def _diff(self) -> str:
        marker, tip = self.workflow.marker, self.workflow.tip
        assert marker.base and tip
        checkout = self._project.checkout
        # A lock file that the runner makes is long enough to push the code past MAX_DIFF.
        flagged = flags.between(checkout, marker.base, tip)
        locks = [flag for flag in flagged if matches(flag.path, LOCKS)]
        without = [marker.spec_dir, *(flag.path for flag in locks)]
        diff = patches.for_reading(checkout.git, marker.base, tip, "both", without=without)
        notes = "\n".join(f"Not shown: {flag.path}: {flag.text}" for flag in locks)
        diff = self.join(notes, diff, attachments.target_diff(checkout, self._ticket_run, "patch"))
        rest = f"\n[The rest is left out. Read the files, or run `{self._diff_command()}`.]"
        cut = rest if diff[MAX_DIFF:] else ""
        return quote("diff", diff[:MAX_DIFF].encode(errors="replace").decode() + cut)

    def _render(self, name: str, values: dict[str, str]) -> str:
        override = self._project.rules.get(f".smith/{name}")
        return texts.fill(name, None if override is None else _text(override), values)

    def _read(self, path: str) -> str:
        found = (
            self._project.rules.get(path) if path == CONSTITUTION else self._workspace.read(path)
        )
        return _text(found or b"")


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")
