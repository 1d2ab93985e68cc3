"""Joins a step's prompt with the context that this step needs, and no other.

The prompts say what good work is. Those under then/ say how to hand it in, which an unattended
run does for its agent.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator

from smithgit import config
from smithgit.artifacts import CONSTITUTION, PROGRESS, sections
from smithgit.artifacts.model import Task
from smithgit.git import lines, patches, sparse
from smithgit.git.checkout import Checkout
from smithgit.git.ids import EMPTY_TREE
from smithgit.proof import edited_tests, render
from smithgit.requirements import links, related, system_pages
from smithgit.secrets.redact import redact
from smithgit.steps import changes, epics, evidence, linking, suggested_files, texts
from smithgit.steps.learning import lessons
from smithgit.support import files
from smithgit.workflow import phases, task_commits
from smithgit.workflow.survey import Workflow

MAX_QUOTED = 12_000  # characters; a longer file is named instead, for the agent to read in part
MAX_TESTS = 50  # in each list of a proof
MAX_LEARNINGS = 4_000
TASK_SIZES = {
    "fine": "Make each task one small change of a file or two.",
    "coarse": "Make each task a whole slice that works end to end, tests included.",
    None: "Make each task one commit's worth of work.",
}
# The earlier artifacts that each step is shown.
READS = {
    "requirements": ("research.md",),
    "triage": ("research.md",),
    "clarify": ("spec", "plan"),
    "checklist": ("spec",),
    "design": ("spec", "research.md"),
    "tasks": ("spec", "plan"),
    "amend": ("spec", "plan", "tasks"),
}
DRAFTED_CONSTITUTION = texts.SHIPPED.parent / "setup/drafts/constitution.md"
# No chore: its words, such as "bump" or "format", rarely say which code it changes.
READS_CODE = ("research", "triage", "design", "bugfix", "debug", "prototype")
NAMES_CHECKS = ("tasks", "bugfix")  # which need a command to run a test
PLANS = ("requirements", "design")
MEETS_REQUIREMENTS = ("requirements", "triage", "amend", "bugfix", "chore")


class Briefs:
    patience = suggested_files.AT_ONCE

    def __init__(self, checkout: Checkout, workflow: Workflow, looping: bool = False) -> None:
        self.checkout = checkout
        self.workflow = workflow
        self._next = f"{phases.NEXT} --loop" if looping else phases.NEXT
        marker = workflow.marker
        self._paths = {
            str(stage): phases.artifact_path(marker, workflow.folder, stage)
            for stage in workflow.folder.names
        }

    @staticmethod
    def join(*parts: str) -> str:
        return "\n\n".join(filter(None, parts))

    @property
    def asking(self) -> str:
        return self.say("asking")

    def say(self, name: str, **values: str) -> str:
        """One prompt, with its variables filled in."""
        marker = self.workflow.marker
        common = {"size": TASK_SIZES.get(marker.tasks_size, ""), "next": self._next}
        common |= texts.variables(marker) | self._paths
        return self._render(f"prompts/{name}.md", common | values).strip()

    def commit(self, what: str) -> str:
        command = phases.commit_command(self.checkout, self.workflow.marker, what)
        return self.say("then/commit", commit=command)

    def work(self, step: str, **values: str) -> str:
        """A step's prompt, after the constitution and the artifacts that it builds on."""
        spec_dir = self.workflow.marker.spec_dir
        earlier = (self._paths.get(name, f"{spec_dir}/{name}") for name in READS.get(step, ()))
        rules = self._quote_file(CONSTITUTION) if step in PLANS else self._own_rules()
        quoted = (rules, *map(self._quote_file, earlier))
        files = self.files(self.asked_for) if step in READS_CODE else ""
        advice = self.advice(" ".join(each.text for each in self.workflow.folder.requirements))
        earlier_work = (*quoted, *self._inherited(), self.request)
        promised = self.in_force() if step in MEETS_REQUIREMENTS else ""
        checks = self._check_commands() if step in NAMES_CHECKS else ""
        return self.join(*earlier_work, promised, files, advice, checks, self.say(step, **values))

    def draft(self) -> str:
        """The three writing prompts as one. A plan that is already there is kept."""
        plan = self._quote_file(self._paths["plan"])
        return self.join(
            self._quote_file(CONSTITUTION),
            self._quote_file(f"{self.workflow.marker.spec_dir}/research.md"),
            *self._inherited(),
            self.request,
            plan,
            self.files(self.asked_for),
            self.advice(""),
            self.in_force(),
            self._check_commands(),
            self.say("requirements"),
            self.own_template,
            self.say("planned" if plan else "design"),
            self.say("tasks"),
        )

    @property
    def asked_for(self) -> str:
        return f"{self.workflow.marker.title}\n{self.workflow.marker.request or ''}"

    @property
    def request(self) -> str:
        workflow = self.workflow
        quoted = quote("request", workflow.marker.request or "")
        if quoted and workflow.folder.requirements and workflow.progress.stage != "spec":
            return f"{quoted}\nThe spec is newer than this request, and wins where they differ."
        return quoted

    @property
    def own_template(self) -> str:
        name = texts.template_of(self.workflow.marker)
        return self.say("template") if texts.override(self.checkout, name) else ""

    def advice(self, text: str, paths: Iterable[str] = ()) -> str:
        return lessons.advice(self.checkout, self.workflow.marker, text, paths)

    def in_force(self, text: str = "", paths: Iterable[str] = ()) -> str:
        """The earlier requirements that this work is most likely to meet."""
        checkout, tip = self.checkout, self.workflow.tip
        fork = changes.fork_point(checkout, self.workflow)
        if fork == EMPTY_TREE or not (earlier := related.at(checkout, fork)).lines:
            return ""
        touched: dict[str, set[str]] = {os.path.normpath(path): set() for path in paths}
        if tip and tip != fork and not self.workflow.progress.stage:
            patch = lines.patch(checkout, fork, tip, new_files=False)
            for path in {*patch.added, *patch.removed}:
                touched[path] = set(links.digests(patch.removed[path]))
        listing = related.listing(related.ranked(earlier, f"{self.asked_for} {text}", touched))
        return listing and self.join(quote("in-force", listing), self.say("in-force"))

    def _system_prose(self, task: Task) -> str:
        if not (system_pages.has_systems(self.checkout) and linking.is_last(self.workflow, task)):
            return ""
        changed = [*changes.committed(self.checkout, self.workflow), *task.files]
        specs = system_pages.specs_of(self.checkout, changed)
        return self.say("system-prose", specs=", ".join(specs)) if specs else ""

    def files(self, task: str) -> str:
        first = suggested_files.named(self.checkout, f"{task}\n{self._read(self._paths['plan'])}")
        return suggested_files.for_step(self.checkout, task, self.patience, first)

    def implement(self, task: Task) -> str:
        marker, folder = self.workflow.marker, self.workflow.folder
        cited = set(task_commits.requirements(folder, task))
        required = [f"- {each.id}: {each.text}" for each in folder.requirements if each.id in cited]
        required += [
            f"- {a.id}: {a.text}" for a in folder.acceptance if cited & {a.id, *a.requirements}
        ]
        learnings = self._read(f"{marker.spec_dir}/{PROGRESS}")[-MAX_LEARNINGS:]
        return self.join(
            self._own_rules(),
            self._quote_file(self._paths["plan"]),
            quote("learnings", learnings),
            quote("requirements", "\n".join(required)) or self._whole_spec(),
            self._bounds(),
            quote("task", task.text),
            self.in_force(task.title, task.files),
            self.files(_searchable(task)),
            self.advice("\n".join([task.text, *required]), task.files),
            self.say("implement", task=task.id),
            self._system_prose(task),
            self.say("checkpoint", task=task.id) if task.checkpoint else "",
            self.say("recheck", task=task.id) if task.id in marker.outdated else "",
        )

    def review(self, diff: str | None = None) -> str:
        """Build the review prompt. ``diff`` says where the change is, if no command shows it."""
        items = "\n".join(
            f"- {each.id}: {each.text}" for each in evidence.acceptance(self.workflow)
        )
        required = (f"- {each.id}: {each.text}" for each in self.workflow.folder.requirements)
        return self.join(
            self._quote_file(CONSTITUTION),
            self.request,
            quote("requirements", "\n".join(required)),
            self._bounds(),
            quote("acceptance", items),
            self.in_force(),
            "" if diff else self._short_diff(),
            self.proof(with_diffs=True),
            self._check_commands(),
            self.say("review", diff=diff or self._diff_command()),
        )

    def proof(self, with_diffs: bool = False) -> str:
        if not (proof := evidence.current_proof(self.checkout, self.workflow)):
            return quote("proof", "The tests have not been replayed on this code.")
        edited = edited_tests(self.checkout, proof) if with_diffs else []
        diffs = "\n\n".join(f"{each.file} {each.title}\n{each.diff}" for each in edited)
        if len(diffs) > MAX_QUOTED:
            names = ", ".join(dict.fromkeys(each.file for each in edited))
            diffs = f"{diffs[:MAX_QUOTED]}\n[Cut. Read the whole diff of: {names}]"
        found = render(proof, MAX_TESTS, kind=self.workflow.marker.kind)
        return self.join(quote("proof", found), quote("edited-tests", diffs))

    def _check_commands(self) -> str:
        commands = map(shell_line, config.load(self.checkout)["checks"])
        return quote("project-checks", "\n".join(commands))

    def _own_rules(self) -> str:
        """The constitution, unless it is `init`'s draft, which adds little to a step's prompt."""
        is_draft = (
            self._read(CONSTITUTION).split() == DRAFTED_CONSTITUTION.read_text("utf-8").split()
        )
        return "" if is_draft else self._quote_file(CONSTITUTION)

    def _bounds(self) -> str:
        """What the spec rules out, and what it takes for granted."""
        spec = self._read(self._paths["spec"])
        return self.join(
            quote("out-of-scope", sections.under(sections.OUT_OF_SCOPE, spec)[:MAX_QUOTED]),
            quote("assumptions", sections.under(sections.ASSUMPTIONS, spec)[:MAX_QUOTED]),
        )

    def _short_diff(self) -> str:
        """Quote the change if it is short, which saves the reviewer a call."""
        fork, spec_dir = (
            changes.fork_point(self.checkout, self.workflow),
            self.workflow.marker.spec_dir,
        )
        tip = self.workflow.tip or fork
        diff = patches.for_reading(self.checkout.git, fork, tip, "patch", without=[spec_dir])
        return "" if diff[MAX_QUOTED:] else quote("diff", redact(diff))

    def _whole_spec(self) -> str:
        """Point to the whole spec, for tasks in other formats, which rarely cite requirements."""
        has_spec = "spec" in self.workflow.folder.fingerprints
        return f"The requirements are in {self._paths['spec']}." if has_spec else ""

    def _diff_command(self) -> str:
        fork = changes.fork_point(self.checkout, self.workflow)
        code = f":(top,exclude){self.workflow.marker.spec_dir}"
        return shlex.join(["git", "diff", fork[:12], "HEAD", "--", code])

    def _inherited(self) -> Iterator[str]:
        """The debug report behind a bugfix, or the epic behind a child's spec."""
        marker = self.workflow.marker
        if self.workflow.progress.stage in (None, "spec") and (
            origin := epics.origin(self.checkout, marker)
        ):
            parent, commit = origin
            path = f"{parent.spec_dir}/{'spec.md' if marker.child else evidence.REPORT}"
            text = self.checkout.git.file(commit, path) or b""
            yield quote(parent.kind, text.decode("utf-8-sig", "replace")[:MAX_QUOTED])
            if marker.child:
                yield f"This workflow is the epic's child {marker.child}. Specify that part alone."

    def _quote_file(self, path: str) -> str:
        text = self._read(path)
        if len(text) > MAX_QUOTED:
            return f"Read what bears on this step in {path}."
        return quote("file", text, f' path="{path}"')

    def _render(self, name: str, values: dict[str, str]) -> str:
        return texts.render(self.checkout, name, **values)

    def _read(self, path: str) -> str:
        content = sparse.read(self.checkout, path)
        if path == CONSTITUTION and content is None:  # as `init` left it, not yet committed
            content = files.read(f"{self.checkout.worktrees()[0].root}/{path}")
        return texts.decoded(content or b"")


def shell_line(check: dict[str, str]) -> str:
    """A check as it would be typed at the project's root."""
    folder = check["cwd"]
    return check["run"] if folder == "." else f"cd {shlex.quote(folder)}; {check['run']}"


def quote(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>\n{text.strip()}\n</{tag}>" if text.strip() else ""


def _searchable(task: Task) -> str:
    """Return the task's text without its ids and its command, which would only add noise."""
    ids = "|".join(map(re.escape, (task.id, *task.requirements, *task.depends_on)))
    return re.sub(rf"\b(?:{ids})\b", "", task.text.replace(task.verify or "", ""))
